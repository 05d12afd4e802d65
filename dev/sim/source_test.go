package sim

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// faultySource injects faults into one process's source calls.
type faultySource struct {
	*process
	store.Source
}

type emitFunc = func(*model.Row) error

func (s faultySource) CheckReady(ctx context.Context) error {
	return s.callForError(ctx, call{method: "Source.CheckReady"}, s.legacy.CheckReady)
}

func (s faultySource) CheckTables(ctx context.Context, kind model.Kind) error {
	return s.callForError(ctx, call{method: "Source.CheckTables", kind: kind}, func(ctx context.Context) error { return s.legacy.CheckTables(ctx, kind) })
}

func (s faultySource) GetDateColumnInfo(ctx context.Context, kind model.Kind) (model.DateColumnInfo, error) {
	return callForResult(ctx, s.process, call{method: "Source.GetDateColumnInfo", kind: kind}, func(ctx context.Context) (model.DateColumnInfo, error) { return s.legacy.GetDateColumnInfo(ctx, kind) })
}

func (s faultySource) GetIDBounds(ctx context.Context, kind model.Kind) (ids idrange.Range, found bool, err error) {
	found, err = callForResult(ctx, s.process, call{method: "Source.GetIDBounds", kind: kind}, func(ctx context.Context) (found bool, err error) {
		ids, found, err = s.legacy.GetIDBounds(ctx, kind)
		return found, err
	})
	return ids, found, err
}

func (s faultySource) CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (idrange.Span, error) {
	return callForResult(ctx, s.process, call{method: "Source.CountRows", kind: kind, detail: ranges[0].First}, func(ctx context.Context) (idrange.Span, error) {
		return s.legacy.CountRows(ctx, kind, ranges, limit)
	})
}

func (s faultySource) ReadRows(ctx context.Context, kind model.Kind, clock model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit emitFunc) error {
	return s.invoke(ctx, call{"Source.ReadRows", kind, ranges[0].First, streamFaults}, func(ctx context.Context, special fault, delay time.Duration) error {
		rowsLeft := 1 + delay%4
		return s.legacy.ReadRows(ctx, kind, clock, ranges, filter, func(row *model.Row) error {
			rowsLeft--
			if rowsLeft < 0 && special == interruptedStream {
				return errNetwork
			}
			return emit(row)
		})
	})
}

func (s faultySource) IsBusy(ctx context.Context, _ string) (bool, error) {
	return callForResult(ctx, s.process, call{method: "Source.IsBusy"}, func(context.Context) (bool, error) { return time.Now().UnixMilli()%16 == 0, nil })
}

func (s faultySource) ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error) {
	return callForResult(ctx, s.process, call{method: "Source.ListGroups", kind: kind}, func(ctx context.Context) (model.Groups, error) {
		return s.legacy.ListGroups(ctx, kind)
	})
}

func (s faultySource) ListCPEs(ctx context.Context, from, limit int64) ([]model.CPE, error) {
	return callForResult(ctx, s.process, call{method: "Source.ListCPEs", detail: from}, func(ctx context.Context) ([]model.CPE, error) {
		return s.legacy.ListCPEs(ctx, from, limit)
	})
}

func (s faultySource) ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error) {
	return callForResult(ctx, s.process, call{method: "Source.ListDeviceModels"}, s.legacy.ListDeviceModels)
}

func (s faultySource) ListBranchIDs(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) ([][]int64, error) {
	return callForResult(ctx, s.process, call{method: "Source.ListBranchIDs", kind: kind}, func(ctx context.Context) ([][]int64, error) {
		return s.legacy.ListBranchIDs(ctx, kind, ranges, limit)
	})
}
