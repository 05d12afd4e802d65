package rank

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

const firstDay = model.UnixEpoch + 19_000*model.Day

var serials = []spool.GroupSerial{{GroupID: 1, Serial: "a"}, {GroupID: 1, Serial: "A"}, {GroupID: 2, Serial: "a"}}

// windowTimes is the time of day at which each campaign's windows start.
var windowTimes = map[int64]model.LocalTime{1: 18 * model.Hour, 2: 0}

type recordList []spool.Record

func (l *recordList) Next(record *spool.Record) (bool, error) {
	if len(*l) == 0 {
		return false, nil
	}
	*record = (*l)[0]
	*l = (*l)[1:]
	return true, nil
}

func newRecord(id int64, serialIndex int, start model.LocalTime, direction model.Direction) spool.Record {
	serial := serials[serialIndex]
	return spool.Record{ID: id, Campaign: model.NewNullInt64(serial.GroupID), Serial: serial.Serial, Start: start, Direction: direction, SerialIndex: uint32(serialIndex)}
}

func newRanker(stores Stores, scope model.Scope, records ...spool.Record) *Ranker {
	campaigns := model.NewCampaigns(model.Speed, model.Groups{})
	campaigns.SetAnchors([]model.Anchor{{ID: 11, GroupID: 1, WindowTime: windowTimes[1]}, {ID: 12, GroupID: 2, WindowTime: windowTimes[2]}})
	return New(model.Speed, stores, new(recordList(records)), len(serials), scope, campaigns, time.UTC)
}

func rankAll(t *testing.T, ranker *Ranker) (rows []RankedRow) {
	for page := make([]RankedRow, 7); ; {
		rowCount, err := ranker.Fill(page)
		require.NoError(t, err)
		rows = append(rows, page[:rowCount]...)
		if rowCount < len(page) {
			return rows
		}
	}
}

func TestRankCountsEarlierRowsOfSeriesInWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var records []spool.Record
	for id := range int64(400) {
		start := firstDay + model.LocalTime(random.IntN(16))*6*model.Hour - model.LocalTime(random.IntN(2))
		records = append(records, newRecord(id, random.IntN(len(serials)), start, []model.Direction{model.Download, model.Upload}[random.IntN(2)]))
	}
	slices.SortFunc(records, func(a, b spool.Record) int { return a.Cursor().Compare(b.Cursor()) })
	scope := model.Scope{From: firstDay + model.Day, Cutoff: firstDay + 3*model.Day, MaxID: model.NewNullInt64(349)}
	selected := slices.DeleteFunc(slices.Clone(records), func(r spool.Record) bool { return r.Start < scope.From || r.Start >= scope.Cutoff || r.ID > 349 })
	getDay := func(r *spool.Record) model.LocalTime { return (r.Start - windowTimes[r.Campaign.Int64]) / model.Day }

	rows := rankAll(t, newRanker(Stores{}, scope, records...))
	require.Len(t, rows, len(selected))
	for i, row := range rows {
		var expectedRank uint32
		for _, earlier := range selected[:i+1] {
			if earlier.SerialIndex == row.SerialIndex && earlier.Direction == row.Direction && getDay(&earlier) == getDay(&row.Record) {
				expectedRank++
			}
		}
		require.Equal(t, selected[i], row.Record)
		require.Equal(t, expectedRank, row.Rank, "id %d", row.ID)
		require.Equal(t, getDay(&row.Record)*model.Day+windowTimes[row.Campaign.Int64], row.Window.Window, "id %d", row.ID)
	}
}

// storedWindows has the activations 100 to 102 of campaign 1, in which device "a" has as many downloads as the activation's id.
type storedWindows struct{}

func (storedWindows) ListActivationKeys(context.Context, model.Kind, model.LocalTime, model.LocalTime) (keys []model.ActivationKey, _ error) {
	for day := range int64(3) {
		keys = append(keys, model.ActivationKey{ID: 100 + day, AnchorID: 11, Window: firstDay + model.LocalTime(day)*model.Day + windowTimes[1]})
	}
	return keys, nil
}

func (storedWindows) ListMaxIterations(_ context.Context, _ model.Kind, activationIDs []int64) (iterations []model.MaxIteration, _ error) {
	for _, id := range activationIDs {
		iterations = append(iterations, model.MaxIteration{ActivationID: id, Serial: "a", Direction: model.Download, Iteration: uint32(id)})
	}
	return iterations, nil
}

func TestStoredIterationsAreLoadedOnlyWhereRowsCanBeStored(t *testing.T) {
	var records []spool.Record
	for day := range int64(3) {
		records = append(records, newRecord(day, 0, firstDay+model.LocalTime(day+1)*model.Day+model.Hour, model.Download))
	}
	for name, test := range map[string]struct {
		scope    model.Scope
		expected []uint32
	}{
		"a pass continues the open window":        {model.Scope{From: firstDay + model.Day, Cutoff: firstDay + 4*model.Day}, []uint32{100, 0, 0}},
		"a resumed pass continues at its cursor":  {model.Scope{Cutoff: firstDay + 4*model.Day, After: model.Cursor{Second: firstDay + 2*model.Day}}, []uint32{101, 0}},
		"a backfill continues each closed window": {model.Scope{Backfill: true, Cutoff: firstDay + 3*model.Day + 2*model.Hour}, []uint32{100, 101}},
	} {
		ranker := newRanker(Stores{storedWindows{}, storedWindows{}}, test.scope, records...)
		rows := rankAll(t, ranker)
		require.NoError(t, ranker.LoadStoredIterations(t.Context()))
		var actual []uint32
		for _, row := range rows {
			actual = append(actual, row.Window.MaxIterations[model.Series{Serial: "a", Direction: model.Download}])
		}
		assert.Equal(t, test.expected, actual, name)
	}
}
