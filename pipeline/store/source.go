package store

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// MaxRanges is the maximum number of id ranges in one query.
const MaxRanges = 200

// Source is the read-only legacy database. Every ranges argument is ascending and non-overlapping.
type Source interface {
	// CheckReady returns an error if the database is unreachable.
	CheckReady(ctx context.Context) error
	// CheckTables returns an error for a table, column or id that the import of kind cannot read.
	CheckTables(ctx context.Context, kind model.Kind) error
	// GetCoverage names the tables and columns that look like results of kind, and are not copied.
	GetCoverage(ctx context.Context, kind model.Kind) (model.SourceCoverage, error)
	// GetDateColumnInfo describes the date columns of kind's table.
	GetDateColumnInfo(ctx context.Context, kind model.Kind) (model.DateColumnInfo, error)
	// SetTimestampMode makes GetIDBounds and CountRows select the same rows as ReadRows does in mode. They
	// could otherwise differ if a view compares an instant with a date.
	SetTimestampMode(kind model.Kind, mode model.TimestampMode)
	// IsBusy runs the operator's throttle query, and reports whether its result is greater than 0.
	IsBusy(ctx context.Context, query string) (bool, error)

	// GetIDBounds returns the table's lowest and highest id, or false if it is empty.
	GetIDBounds(ctx context.Context, kind model.Kind) (idrange.Range, bool, error)
	// CountRows returns the count and id range of the first limit rows in ranges, in id order.
	CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (idrange.Span, error)
	// ListBranchIDs returns, for each branch of a UNION ALL view, its first limit ids in ranges, ascending
	// and from one snapshot. It returns nil, without a query, if the table is not such a view.
	ListBranchIDs(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) ([][]int64, error)
	// ReadRows streams the rows in the ranges that the filter selects, ordered by (start second, id) unless
	// the filter has AnyOrder. The order may be non-monotonic where a column of instants crosses an offset
	// transition, and rows with an unreadable date may appear anywhere. emit must not retain the row, but may retain
	// its strings. A truncated stream is an error.
	ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error

	// ListGroups returns every update group and schedule, and the durations under the kind's tasks.
	ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error)
	// ListCPEs returns, in id order, the first limit devices whose id is at least from.
	ListCPEs(ctx context.Context, from, limit int64) ([]model.CPE, error)
	// ListDeviceModels returns every product class that belongs to a group.
	ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error)
}
