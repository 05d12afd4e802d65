package archive

import (
	"cmp"
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Source is the live source together with the archived rows whose ids it lacks. Every error of the live
// source is returned, so the archive never stands in for one that is down.
type Source struct {
	// The live source, or a source without rows.
	store.Source
	archive *Archive
	hasLive bool
	// checkOwner returns an error unless the archive belongs to the control database.
	checkOwner func(context.Context) error
}

// NewSource returns live and archive as one source. live is nil if it is switched off. checkOwner is called by CheckTables.
func NewSource(archive *Archive, live store.Source, checkOwner func(context.Context) error) *Source {
	if live == nil {
		return &Source{Source: emptySource{}, archive: archive, checkOwner: checkOwner}
	}
	return &Source{Source: live, archive: archive, hasLive: true, checkOwner: checkOwner}
}

// GetLiveSource implements [store.ArchivedSource].
func (s *Source) GetLiveSource() store.Source {
	if !s.hasLive {
		return nil
	}
	return s.Source
}

// GetArchiveSource implements [store.ArchivedSource].
func (s *Source) GetArchiveSource() store.Source { return NewSource(s.archive, nil, s.checkOwner) }

// CheckReady implements store.Source. It also loads the updates that other processes have added.
func (s *Source) CheckReady(ctx context.Context) error {
	if err := s.loadArchive(); err != nil {
		return err
	}
	return s.Source.CheckReady(ctx)
}

func (s *Source) loadArchive() (err error) {
	if s.hasLive {
		_, err = s.archive.LoadHead()
	} else {
		_, err = s.archive.RequireHead()
	}
	return err
}

// CheckTables implements store.Source.
func (s *Source) CheckTables(ctx context.Context, kind model.Kind) error {
	if err := s.loadArchive(); err != nil {
		return err
	}
	if err := s.checkOwner(ctx); err != nil {
		return err
	}
	return s.Source.CheckTables(ctx, kind)
}

// GetDateColumnInfo implements store.Source.
func (s *Source) GetDateColumnInfo(ctx context.Context, kind model.Kind) (model.DateColumnInfo, error) {
	if s.hasLive {
		return s.Source.GetDateColumnInfo(ctx, kind)
	}
	return s.archive.getDateColumnInfo(ctx, kind)
}

// GetCoverage implements store.Source.
func (s *Source) GetCoverage(ctx context.Context, kind model.Kind) (model.SourceCoverage, error) {
	if s.hasLive {
		return s.Source.GetCoverage(ctx, kind)
	}
	head, err := s.archive.RequireHead()
	return head.Kinds[kind].Source, err
}

// GetIDBounds implements store.Source.
func (s *Source) GetIDBounds(ctx context.Context, kind model.Kind) (idrange.Range, bool, error) {
	liveIDs, hasLiveRows, err := s.Source.GetIDBounds(ctx, kind)
	if err != nil {
		return liveIDs, false, err
	}
	archivedIDs, hasArchivedRows, err := s.archive.getIDBounds(kind)
	switch {
	case !hasArchivedRows:
		return liveIDs, hasLiveRows, err
	case !hasLiveRows:
		return archivedIDs, true, nil
	}
	return liveIDs.Cover(archivedIDs), true, nil
}

// CountRows implements store.Source. Where both sides have rows, the span may hold up to twice the rows that it states,
// since an exact count would have to list the live ids.
func (s *Source) CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (idrange.Span, error) {
	live, err := s.Source.CountRows(ctx, kind, ranges, limit)
	if err != nil {
		return live, err
	}
	archived, err := s.archive.countRows(ctx, kind, ranges, limit)
	span := live.Merge(archived)
	if live.Rows > 0 && archived.Rows > 0 && !live.Intersect(archived.Range).IsEmpty() {
		span.Rows = max(live.Rows, archived.Rows)
	}
	span.Rows = min(span.Rows, limit)
	for _, side := range []idrange.Span{live, archived} {
		if side.Rows == limit {
			span.Last = min(span.Last, side.Last) // That side may have further rows.
		}
	}
	return span, err
}

// ReadRows implements store.Source. The live rows come first, and then the archived ones, each in order.
func (s *Source) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error {
	archived, err := s.archive.countRows(ctx, kind, ranges, 1)
	if err != nil {
		return err
	}
	if archived.Rows == 0 {
		return s.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, emit)
	}
	// A live row hides its archived version even if the filter rejects its date.
	var liveIDs []int64
	liveFilter := model.AllRowsFilter
	liveFilter.AnyOrder = filter.AnyOrder
	err = s.Source.ReadRows(ctx, kind, timeConfig, ranges, liveFilter, func(row *model.Row) error {
		liveIDs = append(liveIDs, row.ID)
		if !filter.Matches(row.Start) {
			return nil
		}
		return emit(row)
	})
	if err != nil {
		return err
	}
	slices.Sort(liveIDs)
	return s.archive.readRows(ctx, kind, timeConfig, idrange.Subtract(ranges, idrange.Coalesce(liveIDs)), filter, emit)
}

// appendMissing appends those of archived whose key is not in live.
func appendMissing[T any](live, archived []T, getKey func(T) int64) []T {
	liveByKey := model.IndexBy(live, getKey)
	for _, item := range archived {
		if _, isLive := liveByKey[getKey(item)]; !isLive {
			live = append(live, item)
		}
	}
	return live
}

// ListGroups implements store.Source.
func (s *Source) ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error) {
	live, err := s.Source.ListGroups(ctx, kind)
	if err != nil {
		return live, err
	}
	archived, err := s.archive.listGroups(ctx, kind)
	return model.Groups{
		Groups:    appendMissing(live.Groups, archived.Groups, func(group model.Group) int64 { return group.ID }),
		Durations: appendMissing(live.Durations, archived.Durations, func(duration model.GroupDuration) int64 { return duration.GroupID }),
		Schedules: appendMissing(live.Schedules, archived.Schedules, func(schedule model.GroupSchedule) int64 { return schedule.GroupID }),
	}, err
}

// ListCPEs implements store.Source.
func (s *Source) ListCPEs(ctx context.Context, firstID, limit int64) ([]model.CPE, error) {
	live, err := s.Source.ListCPEs(ctx, firstID, limit)
	if err != nil {
		return nil, err
	}
	archived, err := s.archive.listCPEs(ctx)
	archived = slices.DeleteFunc(archived, func(cpe model.CPE) bool { return cpe.ID < firstID })
	cpes := appendMissing(live, archived, func(cpe model.CPE) int64 { return cpe.ID })
	slices.SortStableFunc(cpes, func(a, b model.CPE) int { return cmp.Compare(a.ID, b.ID) })
	return cpes[:min(int64(len(cpes)), limit)], err
}

// ListDeviceModels implements store.Source.
func (s *Source) ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error) {
	live, err := s.Source.ListDeviceModels(ctx)
	if err != nil {
		return nil, err
	}
	archived, err := s.archive.listDeviceModels(ctx)
	return appendMissing(live, archived, func(deviceModel model.DeviceModel) int64 { return deviceModel.ProductClass }), err
}
