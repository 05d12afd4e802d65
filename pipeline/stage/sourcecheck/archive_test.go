package sourcecheck_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// archivedSource embeds the union of live and archive.
type archivedSource struct {
	store.Source
	live, archive *memstore.Source
}

func (s archivedSource) GetLiveSource() store.Source    { return s.live }
func (s archivedSource) GetArchiveSource() store.Source { return s.archive }

func (s archivedSource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	liveRows := model.IndexBy(s.live.Rows(kind), func(row model.Row) int64 { return row.ID })
	return s.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, func(row *model.Row) error {
		_, isLive := liveRows[row.ID]
		row.FromArchive = !isLive
		return emit(row)
	})
}

func TestRenumberedRowsAreRefusedWhenRefillingFromArchive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows := newTests(1, 10, 0)
		rows[1] = rows[0] // The ids 1 and 2 are identical tests, of which the first is purged.
		rows[1].ID = 2
		e := memenv.New(t, rows)
		source := archivedSource{e.Source, memstore.NewSource(), memstore.NewSource()}
		source.archive.PutRows(model.Latency, rows...)
		rows[8].ID = 1009
		rows[9].ID = 1010
		source.live.PutRows(model.Latency, rows[1:]...)
		e.PutRows(rows...)
		e.Config.Source = source
		assert.Equal(t, []int64{1009, 1010}, requireRefusal(t, e, errcode.RowsRenumbered).IDs)
		e.AddExceptions(1009, 1010)
		e.CompletePass()
		assert.Equal(t, listIDs(1, 10), e.ListStoredIDs())
	})
}
