package store

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// RecordSource reads whole rows of the live source, with every column of the table or view. The records of
// one call have the same columns, of which one is called id.
type RecordSource interface {
	// ReadResultRecords is [Source.ReadRows] in any order, with each row's record.
	ReadResultRecords(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
		emit func(*model.Row, table.Record) error) error
	// ReadRecords streams, in id order, the first limit rows of a campaign or device table whose id is at least
	// firstID. An absent table has no rows.
	ReadRecords(ctx context.Context, tableName string, firstID, limit int64, emit func(table.Record)) error
}

// SnapshotTimeLayout is the format of the dates in a snapshot, for every vendor.
const SnapshotTimeLayout = "2006-01-02 15:04:05.000"

// ControlTable describes a table of the control database.
type ControlTable struct {
	Name string
	Key  []string
	// Columns lists the import's columns of a table that the platform may extend. Nil selects every column.
	Columns []string
	// IsSeeded is set if a migration creates the rows, and HasIdentity if the database generates the column id.
	IsSeeded, HasIdentity bool
}

// TableSnapshot is the rows of one control table.
type TableSnapshot struct {
	ControlTable
	Batches []*table.Batch
}

// SnapshotReader reads whole rows of the control database.
type SnapshotReader interface {
	// ReadControlTable returns the import's rows of a table in any order, never the platform's live ones.
	ReadControlTable(ctx context.Context, spec ControlTable) (*table.Batch, error)
}

// SnapshotStore also fills an empty control database.
type SnapshotStore interface {
	SnapshotReader
	// RestoreControlTables writes tables in one transaction, with their ids.
	RestoreControlTables(ctx context.Context, tables []TableSnapshot) error
}

// ArchiveWriter adds one update to the archive. Nothing is visible before Commit.
type ArchiveWriter interface {
	// AddRecords stores rows of a source table as the newest version of their ids. All rows with one id must be in
	// one batch, which the writer takes over. It is safe for concurrent use.
	AddRecords(tableName string, batch *table.Batch) error
	// PutSnapshot replaces the snapshot of a control table. Rows with the same part share a file, which is
	// written only if it has changed.
	PutSnapshot(tableName string, batch *table.Batch, getPart func(table.Row) int64) error
	Commit(update model.ArchiveUpdate) (model.ArchiveHead, error)
	// Close discards an update that was not committed, and releases the lock.
	Close() error
}

// ArchivedSource is a [Source] that also supplies the archived rows whose ids the live source lacks. Its CountRows
// is an estimate, and the order of its ReadRows restarts at the first archived row.
type ArchivedSource interface {
	Source
	// GetLiveSource returns the live source alone, or nil if there is none.
	GetLiveSource() Source
	// GetArchiveSource returns the archive alone.
	GetArchiveSource() Source
}

// GetLiveSource returns source without the archive, or nil if there is no live source.
func GetLiveSource(source Source) Source {
	if archived, isArchived := source.(ArchivedSource); isArchived {
		return archived.GetLiveSource()
	}
	return source
}

// ResultSelection selects archived results.
type ResultSelection struct {
	Kind         model.Kind
	Serial       *string
	Campaign     *int64          // update_group.id
	From, Before model.LocalTime // of start_date; zero for no bound
}

// ResultPart is the selected rows of one file of the archive.
type ResultPart interface {
	// GetFirstStart returns a lower bound of the rows' starts, without reading them.
	GetFirstStart() model.LocalTime
	// ReadColumns returns the part's columns.
	ReadColumns(ctx context.Context) ([]table.Column, error)
	// ReadRows returns the rows, or nil if there are none, and for each its start in local time and its id.
	ReadRows(ctx context.Context) (batch *table.Batch, starts []model.LocalTime, ids []int64, err error)
}

// ArchiveAuditor is what a verification needs of the archive, apart from its rows.
type ArchiveAuditor interface {
	// LoadHead returns the newest manifest.
	LoadHead() (model.ArchiveHead, error)
	// ListUnexplainedChanges returns the control records that differ from the last snapshot in a way that no recorded
	// pass, exception or undo explains.
	ListUnexplainedChanges(ctx context.Context) ([]model.ControlChange, error)
}
