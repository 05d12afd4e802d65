package sim

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fccimport/fccimport/dev/literal"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Virtual time begins in 2000. The results' date range includes the end of daylight saving time.
const (
	sourceZone = "America/Chicago"
	dayCount   = 4
)

var firstDay = time.Date(1999, 10, 29, 0, 0, 0, 0, time.UTC)

var (
	newNullInt64  = model.NewNullInt64
	newNullString = literal.Text
)

// legacy simulates the source database, and the application that writes to it.
type legacy struct {
	*memstore.Source
	random *rand.Rand
	idStep int64
	tables map[model.Kind]*table
}

type table struct {
	lastID         int64
	uncommittedIDs []int64               // allocated ids that have no row yet
	rowVersions    map[int64][]model.Row // every version of each row, including deleted rows
	pinnedIDs      map[int64]bool        // never to be deleted or redated
	redatedCount   int
	scan, lastScan scanSnapshot // lastScan is scan at the end of the latest attempt's reading
	isScanning     bool
	storedRows     []memstore.StoredRow // in ClickHouse when the latest attempt began to scan
}

func newLegacy(random *rand.Rand) *legacy {
	l := &legacy{Source: memstore.NewSource(), random: random, idStep: pickRandom[int64](random, 1, 1, 3, 1000), tables: map[model.Kind]*table{}}
	for _, kind := range model.Kinds() {
		l.tables[kind] = &table{
			lastID:      pickRandom[int64](random, 0, 0, -20, math.MinInt64, math.MaxInt64-300*l.idStep),
			rowVersions: map[int64][]model.Row{}, pinnedIDs: map[int64]bool{},
		}
		l.SetGroups(kind, model.Groups{
			Groups:    []model.Group{{ID: 1, Name: newNullString("Evening"), LocationID: newNullInt64(7)}, {ID: 2, Name: newNullString("Night"), LocationID: newNullInt64(-1)}},
			Durations: []model.GroupDuration{{GroupID: 1, Seconds: newNullInt64(40)}, {GroupID: 1, Seconds: newNullInt64(99)}},
			Schedules: []model.GroupSchedule{
				{GroupID: 1, Expression: newNullString("0 0 18-23 * * ?")}, {GroupID: 2, Expression: newNullString("15 30 1 * * ?")}, {GroupID: 1, Expression: newNullString("0 0 6 * * ?")},
			},
		})
	}
	l.SetDevices(
		[]model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "A"}, {ID: 3, Serial: "unmeasured"}, {ID: 4, Serial: "b"}, {ID: 5, Serial: "c"}, {ID: 6, Serial: "a", ProductClass: newNullInt64(9)}},
		[]model.DeviceModel{{ProductClass: 9, Manufacturer: newNullString("Maker"), Name: newNullString("Router")}})
	return l
}

// insertInitialRows inserts the initial results, mostly in chronological order.
func (l *legacy) insertInitialRows(kind model.Kind) {
	count := l.random.IntN(32)
	for i := range count {
		l.insertRandomRow(kind, l.allocateID(kind), pickRandom(l.random, i*dayCount/count, i*dayCount/count, i*dayCount/count, l.random.IntN(dayCount)))
	}
}

func (l *legacy) allocateID(kind model.Kind) int64 {
	t := l.tables[kind]
	t.lastID += l.idStep
	if l.random.IntN(5) == 0 {
		t.uncommittedIDs = append(t.uncommittedIDs, t.lastID)
		t.lastID += l.idStep
	}
	return t.lastID
}

// insertRandomRow inserts a row drawn from few values, so that rows share a series, a second or a window boundary.
// Its status is unique, because a copy of a deleted row counts as renumbered.
func (l *legacy) insertRandomRow(kind model.Kind, id int64, day int) {
	secondOfDay := pickRandom(l.random, 0, 5414, 5415, 43200, 64799, 64800, 64800, 70000+l.random.IntN(3), 86399)
	start := firstDay.Add(time.Duration(day*86400+secondOfDay)*time.Second + pickRandom[time.Duration](l.random, 0, 400, 999)*time.Millisecond)
	row := model.Row{
		ID: id, Campaign: newNullInt64(pickRandom[int64](l.random, 1, 1, 1, 1, 2, 3)), Serial: pickRandom(l.random, "a", "a", "a", "a", "A", "a "),
		Start: model.NewLocalTime(start), Target: newNullString("host"), Status: newNullInt64(id),
	}
	if kind == model.Latency {
		row.LatencyMs = newNullInt64(id % 100)
		row.LatencyTier = pickRandom(l.random, newNullInt64(25_000), sql.NullInt64{})
	} else {
		row.Direction = pickRandom(l.random, model.Download, model.Download, model.Upload)
		row.SpeedTier = newNullString(pickRandom(l.random, "9.765/0.976", "12/"))
		row.End = pickRandom(l.random, row.Start+40*model.Second, 0)
		row.SpeedKbps = newNullInt64(1_000_000)
		row.Bytes = pickRandom(l.random, newNullInt64(2_000_000_000), newNullInt64(wrappedBytes), newNullInt64(-5), sql.NullInt64{})
	}
	l.writeRow(kind, row)
}

func (l *legacy) writeRow(kind model.Kind, row model.Row) {
	t := l.tables[kind]
	t.rowVersions[row.ID] = append(t.rowVersions[row.ID], row)
	t.scan.removeRows(row.ID)
	t.scan.addRow(row)
	l.PutRows(kind, row)
}

// shiftRowDate shifts row by whole days. The limit of two edits stays below the threshold for detecting reused ids.
func (l *legacy) shiftRowDate(kind model.Kind, row model.Row) string {
	t := l.tables[kind]
	if t.pinnedIDs[row.ID] || t.redatedCount == 2 {
		return "no change"
	}
	t.redatedCount++
	offset := model.NewLocalTime(firstDay) + model.LocalTime(l.random.IntN(dayCount))*model.Day - row.Start.Truncate(model.Day)
	row.Start += offset
	if row.End != 0 {
		row.End += offset
	}
	l.writeRow(kind, row)
	return fmt.Sprint("redated ", row.ID, " to ", row.Start)
}

// applyRandomMutation applies one random mutation, and returns its description. It may delete the rows of a pending batch.
func (l *legacy) applyRandomMutation(kind model.Kind, imports []model.ImportState) string {
	t := l.tables[kind]
	rows := l.Rows(kind)
	var idsToDelete []int64
	switch choice := l.random.IntN(7); {
	case choice < 2 && len(t.uncommittedIDs) > 0:
		index := l.random.IntN(len(t.uncommittedIDs))
		id := t.uncommittedIDs[index]
		t.uncommittedIDs = slices.Delete(t.uncommittedIDs, index, index+1)
		l.insertRandomRow(kind, id, l.random.IntN(dayCount))
		return fmt.Sprint("committed out of order ", id)
	case choice == 2 && len(rows) > 0:
		idsToDelete = append(idsToDelete, pickRandom(l.random, rows...).ID)
	case choice == 6 && len(rows) > 0:
		return l.shiftRowDate(kind, pickRandom(l.random, rows...))
	case choice == 3 && imports != nil:
		pass := imports[slices.Index(model.Kinds(), kind)]
		for _, row := range rows {
			if row.Start >= pass.From && row.Cursor().After(pass.Cursor) && !row.Cursor().After(pass.Pending.End) {
				idsToDelete = append(idsToDelete, row.ID)
			}
		}
	default:
		l.insertRandomRow(kind, l.allocateID(kind), l.random.IntN(dayCount))
		return fmt.Sprint("added ", t.lastID)
	}
	idsToDelete = slices.DeleteFunc(idsToDelete, func(id int64) bool { return t.pinnedIDs[id] })
	l.Delete(kind, idsToDelete...)
	t.scan.removeRows(idsToDelete...)
	return fmt.Sprint("deleted ", idsToDelete)
}

// pinOneRow protects one row of block from deletion and redating. It returns false if the source has none of them.
func (l *legacy) pinOneRow(block memstore.Block) bool {
	for _, row := range l.Rows(block.Kind) {
		if slices.ContainsFunc(block.Rows, func(sent memstore.StoredRow) bool { return sent.ID == row.ID && sent.Start == row.Start }) {
			l.tables[block.Kind].pinnedIDs[row.ID] = true
			return true
		}
	}
	return false
}
