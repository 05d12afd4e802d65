package verify

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/sourcecheck"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ArchiveID identifies the newest update of the archive that was read as part of the source.
type ArchiveID struct {
	Manifest     int    `json:"manifest"`
	ManifestHash string `json:"manifestHash"`
}

// loadArchiveID returns nil if there is no archive, or it has no update.
func loadArchiveID(archive store.ArchiveAuditor) (*ArchiveID, error) {
	if archive == nil {
		return nil, nil
	}
	head, err := archive.LoadHead()
	return model.PointerIf(ArchiveID{head.Number, head.Hash}, head.Number > 0), err
}

// newSnapshotCheck returns the check of the control records against the archive's last snapshot.
func newSnapshotCheck(archive store.ArchiveAuditor) ControlCheck {
	return func(ctx context.Context, kind model.Kind) (findings []Finding, err error) {
		changes, err := archive.ListUnexplainedChanges(ctx)
		for _, change := range changes {
			if change.Kind == kind || change.Kind == "" {
				findings = append(findings, Finding{ID: change.ID, Detail: change.String()})
			}
		}
		return findings, err
	}
}

// findHiddenTests reports the archived tests that the comparison cannot see, because live rows have their ids.
func findHiddenTests(ctx context.Context, in *input) (*Report, error) {
	part := new(Report)
	if !in.hasSource() || in.archiveCoverage.NextPassID == 0 {
		return part, nil
	}
	checker := sourcecheck.New(in.engine.Reader, in.control, in.target, in.records.anchorList)
	hiddenIDs, err := checker.FindHiddenTests(ctx, in.records.history.ListPassIDsFrom(in.archiveCoverage.NextPassID))
	if err != nil {
		return nil, err
	}
	for id := range hiddenIDs.All() {
		part.HiddenInArchive.addFinding(id, "")
	}
	return part, nil
}

// listArchiveNotes states the limits of the archive as evidence.
func listArchiveNotes(archive store.ArchiveAuditor) (notes []string, err error) {
	if archive == nil {
		return nil, nil
	}
	head, err := archive.LoadHead()
	if head.Number == 0 {
		notes = append(notes, "the archive has no update yet, so it supplied no row, and the control records were compared with no snapshot")
	}
	for _, accepted := range head.Acceptances {
		notes = append(notes, fmt.Sprintf("in an archive update, %s accepted %d finding(s), such as %q, because: %s",
			accepted.By, len(accepted.Findings), accepted.Findings[0], accepted.Reason))
	}
	return notes, err
}
