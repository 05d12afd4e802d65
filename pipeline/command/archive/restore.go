package archive

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

// RestoreReport is the result of a restore.
type RestoreReport struct {
	Manifest int    `json:"manifest"`
	Hash     string `json:"hash"`
	Zone     string `json:"zone"`
	// Rows counts the restored rows of each table.
	Rows map[string]int `json:"rows"`
}

// Restore puts the snapshot of head, the archive's newest manifest, into an empty, migrated control database.
func Restore(ctx context.Context, archive Store, head model.ArchiveHead, control store.SnapshotStore) (*RestoreReport, error) {
	names, err := archive.ListSnapshotTables()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(controlTables, func(spec controlTable) bool { return spec.Name == name }) {
			return nil, errcode.SnapshotTooNew.Errorf(errcode.Values{Name: name}, "the snapshot has the table %s, which this release does not know", name)
		}
	}
	report := &RestoreReport{Manifest: head.Number, Hash: head.Hash, Zone: head.Zone, Rows: map[string]int{}}
	var tables []store.TableSnapshot
	// In reverse, a record follows those that it refers to.
	for _, spec := range slices.Backward(controlTables) {
		if err := checkEmpty(ctx, control, spec.ControlTable); err != nil {
			return nil, err
		}
		batches, err := archive.ReadSnapshot(ctx, spec.Name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, store.TableSnapshot{ControlTable: spec.ControlTable, Batches: batches})
		for _, batch := range batches {
			report.Rows[spec.Name] += batch.Len()
		}
	}
	if report.Rows[importTable] != len(model.Kinds()) {
		return nil, errcode.ArchiveDamaged.Errorf(errcode.Values{Name: importTable}, "the snapshot has lost the rows of %s", importTable)
	}
	return report, control.RestoreControlTables(ctx, tables)
}

func checkEmpty(ctx context.Context, control store.SnapshotReader, spec store.ControlTable) error {
	batch, err := control.ReadControlTable(ctx, spec)
	if err != nil {
		return err
	}
	// A task is only a log entry, which a failed command can have left in a new database.
	isRecord := func(row table.Row) bool {
		return !spec.IsSeeded && spec.Name != taskTable || row.GetInt64("pass_id") != 0
	}
	if slices.ContainsFunc(batch.ListRows(), isRecord) {
		return errcode.ControlNotEmpty.Conflictf(errcode.Values{Name: spec.Name}, "the control database is not empty: %s has records of an import", spec.Name)
	}
	return nil
}
