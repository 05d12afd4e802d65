package legacy

import (
	"cmp"
	"database/sql"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

var plans = []struct {
	downloadKbps, uploadKbps int64 // Kbps
	legacyTier               string
}{
	{10_000, 1_000, "9.765/0.976"},
	{25_000, 3_000, "24.414/2.929"},
	{100_000, 20_000, "97.656/19.531"},
	{1_000_000, 500_000, "976.562/488.281"},
	{4_000_000, 2_000_000, "3906.25/1953.125"},
}

var (
	badTiers = []sql.NullString{{}, newNullString("12"), newNullString("abc/34"), newNullString("24.414/"), newNullString("-1/-1")}
	targets  = []string{"chi.speed.example.net", "dfw.speed.example.net", "den.speed.example.net"}
)

// Results yields the rows of kind in id order, starting at id 1.
func (s Spec) Results(kind model.Kind) iter.Seq[model.Row] {
	return func(yield func(model.Row) bool) {
		source := rand.NewPCG(s.Seed, uint64(kind.TaskType()))
		g := &generator{Spec: s, kind: kind, campaigns: s.listCampaigns(kind), random: rand.New(source)}
		for device := range s.firstDevice(s.Campaigns-1) + s.Devices {
			g.serials = append(g.serials, formatSerial(device))
		}
		rows := g.yieldInArrivalOrder
		if s.Shuffled {
			rows = g.yieldShuffled
		}
		var id int64
		for row := range rows {
			id++
			row.ID = id
			if !yield(row) {
				return
			}
		}
	}
}

type generator struct {
	Spec
	kind      model.Kind
	campaigns []int
	serials   []string
	random    *rand.Rand
}

func (g *generator) yieldShuffled(yield func(model.Row) bool) {
	perDay := g.RowsPerDay(g.kind)
	for _, n := range g.random.Perm(g.Days * perDay) {
		if !yield(g.generateRow(n/perDay, n%perDay)) {
			return
		}
	}
}

// yieldInArrivalOrder yields rows by insertion time, which is up to 30 seconds after Start unless the row is late.
func (g *generator) yieldInArrivalOrder(yield func(model.Row) bool) {
	type arrival struct {
		insertedAt model.LocalTime
		row        *model.Row
	}
	var pendingRows []arrival
	for day := range g.Days {
		for n := range g.RowsPerDay(g.kind) {
			row := g.generateRow(day, n)
			delay := model.LocalTime(g.random.Int64N(30_000))
			if g.random.Float64() < g.LateFraction {
				delay = 14*model.Day + model.LocalTime(g.random.Int64N(int64(7*model.Day)))
			}
			pendingRows = append(pendingRows, arrival{row.Start + delay, &row})
		}
		slices.SortFunc(pendingRows, func(a, b arrival) int { return cmp.Compare(a.insertedAt, b.insertedAt) })
		midnight := g.FirstDay + model.LocalTime(day+1)*model.Day
		for ; len(pendingRows) > 0 && (pendingRows[0].insertedAt < midnight || day == g.Days-1); pendingRows = pendingRows[1:] {
			if !yield(*pendingRows[0].row) {
				return
			}
		}
	}
}

// generateRow generates result n of day.
func (g *generator) generateRow(day, n int) model.Row {
	tests := g.testsPerDay(g.kind)
	test := n % tests
	campaign := g.campaigns[n/tests/g.Devices]
	device := g.firstDevice(campaign) + n/tests%g.Devices
	slot := 6 * model.Hour / model.LocalTime(tests)
	timeOfDay := schedules[campaign%len(schedules)].startTime + model.LocalTime(test)*slot + model.LocalTime(g.random.Int64N(int64(slot)))
	row := model.Row{
		Campaign: newNullInt64(groupID(campaign)), Serial: g.serials[device], Status: newNullInt64(0),
		Start:  g.FirstDay + model.LocalTime(day)*model.Day + timeOfDay%model.Day,
		Target: newNullString(targets[campaign%len(targets)]),
	}
	failed := g.drawOneIn(200)
	if failed {
		row.Status = newNullInt64(1 + g.random.Int64N(3))
	}
	if g.kind == model.Speed {
		g.measureSpeed(&row, device, model.Direction(1+test%2), failed)
	} else {
		g.measureLatency(&row, device, failed)
	}
	return row
}

func (g *generator) drawOneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) measureSpeed(row *model.Row, device int, direction model.Direction, failed bool) {
	plan := plans[device%len(plans)]
	row.Direction = direction
	row.SpeedTier = newNullString(plan.legacyTier)
	if g.drawOneIn(150) {
		row.SpeedTier = badTiers[g.random.IntN(len(badTiers))]
	}
	if failed {
		return
	}
	tier := plan.downloadKbps
	if direction == model.Upload {
		tier = plan.uploadKbps
	}
	kbps := int64(float64(tier) * max(1.05-g.random.ExpFloat64()/9, 0.05))
	millis := 9_500 + g.random.Int64N(1_000)
	bytes := kbps * millis / 8
	if device%2 == 0 {
		bytes = min(bytes, math.MaxInt32) // Some firmware saturates the 32-bit counter; other firmware overflows it.
	}
	row.End = row.Start + model.LocalTime(millis)
	row.SpeedKbps = newNullInt64(kbps)
	row.Bytes = newNullInt64(int64(int32(bytes)))
}

func (g *generator) measureLatency(row *model.Row, device int, failed bool) {
	row.PacketsSent = newNullInt64(3)
	row.PacketsReceived = newNullInt64(0)
	if !g.drawOneIn(500) {
		row.LatencyTier = newNullInt64(plans[device%len(plans)].downloadKbps)
	}
	if !failed {
		row.LatencyMs = newNullInt64(int64(8+device%40) + int64(g.random.ExpFloat64()*18))
		row.PacketsReceived = newNullInt64(3)
	}
}
