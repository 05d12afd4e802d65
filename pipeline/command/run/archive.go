package run

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/command/archive"
)

// prepareArchive makes the directory of a first archive, since the passes read it. It refuses another
// installation's archive before a pass is recorded, since a restore needs a control database without passes.
func (j *job) prepareArchive(ctx context.Context) error {
	if j.Archive == nil {
		return nil
	}
	if err := j.Archive.CreateIfNew(ctx); err != nil {
		return err
	}
	return archive.CheckOwner(ctx, j.Archive.Archive, j.control)
}

func (j *job) markImported(_ context.Context, kind *KindReport) error {
	j.importedKinds = append(j.importedKinds, kind.Kind)
	return nil
}

// updateArchive adds the results of the kinds whose passes have completed, and a snapshot.
func (j *job) updateArchive(ctx context.Context) (err error) {
	if j.Archive == nil || len(j.importedKinds) == 0 {
		return nil
	}
	j.report.Archive, err = archive.Update(ctx, *j.Archive, archive.Options{Kinds: j.importedKinds, Progress: j.ArchiveProgress})
	if err != nil {
		return err
	}
	return j.report.Archive.Err()
}
