package archive

import (
	"context"
	"fmt"
	"maps"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// retireDamagedFiles adds a manifest that declares the damaged and missing files lost, if there are any. The rest
// of the archive then stays usable, and the update that follows archives their rows again if the source has them.
func (u *update) retireDamagedFiles(ctx context.Context) error {
	head, err := u.Archive.LoadHead()
	if err != nil {
		return err
	}
	files, err := u.Archive.ListDamagedFiles(ctx)
	if err != nil || len(files) == 0 {
		return err
	}
	// It keeps the snapshot, and thus its time.
	retirement := head.ArchiveUpdate
	retirement.Kinds = maps.Clone(head.Kinds)
	retirement.Accepted = &model.ArchiveAcceptance{By: u.Audit.By, Reason: u.Audit.Reason}
	retirement.LostFiles = nil
	for _, file := range files {
		retirement.LostFiles = append(retirement.LostFiles, file.Path)
		retirement.Accepted.Findings = append(retirement.Accepted.Findings, fmt.Sprintf("the file %s, with %d row(s), is lost", file.Path, file.Rows))
		for kind, coverage := range retirement.Kinds {
			if kind.SourceTable() == file.Table {
				coverage.StaleIDs = idrange.Union(coverage.StaleIDs, file.IDs)
				retirement.Kinds[kind] = coverage
			}
		}
	}
	if _, err := u.writer.Commit(retirement); err != nil {
		return fmt.Errorf("record %d lost file(s): %w", len(files), err)
	}
	if err := u.writer.Close(); err != nil {
		return err
	}
	u.writer, err = u.Archive.BeginUpdate()
	return err
}
