package archive

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/task"
)

// Store is the archive. It returns no data of a file that differs from its hash.
type Store interface {
	// Create makes the archive's directory, unless it exists.
	Create() error
	// LoadHead returns the newest manifest.
	LoadHead() (model.ArchiveHead, error)
	// CheckOwner returns an error if the archive is another installation's, or lacks the manifest with recordedHash, if that is set.
	CheckOwner(installationID, recordedHash string) error
	// ListDamagedFiles reads every file, and returns those that are missing or differ from their hash.
	ListDamagedFiles(ctx context.Context) ([]model.ArchiveFile, error)
	// BeginUpdate returns an error if another update is running.
	BeginUpdate() (store.ArchiveWriter, error)
	// ScanIDs calls visit with the archived ids within ids, in ascending order, until it returns false.
	ScanIDs(ctx context.Context, tableName string, ids []idrange.Range, visit func([]idrange.Range) bool) error
	// ReadRecords returns the newest version of the rows of a source table that have these ids.
	ReadRecords(ctx context.Context, tableName string, ids []idrange.Range) ([]table.Row, error)
	ListSnapshotTables() ([]string, error)
	// ReadSnapshot returns the rows of a control table in the last snapshot.
	ReadSnapshot(ctx context.Context, tableName string) ([]*table.Batch, error)
}

// Config has the stores of an import, and those of its archive.
type Config struct {
	pipeline.Config
	Archive Store
	// Records is the live source, or nil if it is switched off.
	Records   store.RecordSource
	Snapshots store.SnapshotReader
	// SourceAddress is recorded in the manifest.
	SourceAddress string
}

func (c Config) getLog() *slog.Logger { return cmp.Or(c.Log, slog.New(slog.DiscardHandler)) }

// newControlPolicy returns the retry policy for the reads that concern both kinds.
func (c Config) newControlPolicy() *retry.Policy {
	policy := c.NewPolicy(model.Speed)
	policy.Log = c.getLog()
	return policy
}

// CheckOwner returns an error unless the archive is the one that control records, with its last recorded update.
// So a wrong path, or a disk that is not mounted, is never taken for an empty archive.
func CheckOwner(ctx context.Context, archive Store, control store.Control) error {
	states, err := control.ListImportStates(ctx)
	if err != nil {
		return err
	}
	recordedHash, err := findRecordedHash(ctx, control)
	if err != nil {
		return err
	}
	return archive.CheckOwner(states[0].InstallationID, recordedHash)
}

// findRecordedHash returns the manifest hash of the last successful update, or "".
func findRecordedHash(ctx context.Context, control store.TaskStore) (string, error) {
	tasks, err := control.ListCurrentTasks(ctx)
	var last *task.Status
	for _, kind := range model.Kinds() {
		success := task.Summarize(tasks, kind, model.ArchiveTask).LastSuccess
		if success != nil && success.Detail != nil && (last == nil || success.StartedAt.After(last.StartedAt)) {
			last = success
		}
	}
	if last == nil {
		return "", err
	}
	return *last.Detail, err
}

// CreateIfNew makes the archive's directory, unless an update is recorded or there is no live source to begin it from.
func (c Config) CreateIfNew(ctx context.Context) error {
	recordedHash, err := findRecordedHash(ctx, store.NewRetryingControl(c.Control, c.newControlPolicy()))
	if err != nil || recordedHash != "" || c.Records == nil {
		return err
	}
	return c.Archive.Create()
}

// ReadViews returns the views file that the source of head, the archive's newest manifest, was read through.
func ReadViews(ctx context.Context, archive Store, head model.ArchiveHead) (model.Views, error) {
	if head.ViewsHash == "" {
		return model.Views{}, nil
	}
	batches, err := archive.ReadSnapshot(ctx, viewsTable)
	for _, batch := range batches {
		for _, row := range batch.ListRows() {
			if row.GetText("views_hash") == head.ViewsHash {
				return model.Views{Hash: head.ViewsHash, Text: row.GetText("views_text")}, nil
			}
		}
	}
	return model.Views{}, err
}
