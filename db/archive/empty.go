package archive

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// emptySource is a live source that has been switched off for good.
type emptySource struct{}

func (emptySource) CheckReady(ctx context.Context) error                { return ctx.Err() }
func (emptySource) CheckTables(ctx context.Context, _ model.Kind) error { return ctx.Err() }
func (emptySource) SetTimestampMode(model.Kind, model.TimestampMode)    {}
func (emptySource) IsBusy(ctx context.Context, _ string) (bool, error)  { return false, ctx.Err() }

func (emptySource) GetDateColumnInfo(ctx context.Context, _ model.Kind) (model.DateColumnInfo, error) {
	return model.DateColumnInfo{}, ctx.Err()
}

func (emptySource) GetCoverage(ctx context.Context, _ model.Kind) (model.SourceCoverage, error) {
	return model.SourceCoverage{}, ctx.Err()
}

func (emptySource) GetIDBounds(ctx context.Context, _ model.Kind) (idrange.Range, bool, error) {
	return idrange.Range{}, false, ctx.Err()
}

func (emptySource) CountRows(ctx context.Context, _ model.Kind, _ []idrange.Range, _ int64) (idrange.Span, error) {
	return idrange.Span{}, ctx.Err()
}

func (emptySource) ReadRows(ctx context.Context, _ model.Kind, _ model.TimeConfig, _ []idrange.Range, _ model.Filter, _ func(*model.Row) error) error {
	return ctx.Err()
}

func (emptySource) ListGroups(ctx context.Context, _ model.Kind) (model.Groups, error) {
	return model.Groups{}, ctx.Err()
}

func (emptySource) ListCPEs(ctx context.Context, _, _ int64) ([]model.CPE, error) {
	return nil, ctx.Err()
}

func (emptySource) ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error) {
	return nil, ctx.Err()
}

func (emptySource) ListBranchIDs(ctx context.Context, _ model.Kind, _ []idrange.Range, _ int64) ([][]int64, error) {
	return nil, ctx.Err()
}
