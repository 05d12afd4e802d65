package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

const (
	quarterDays = 91
	decadeDays  = 3650
)

// archiveSteps follow the full import. Each makes the first update itself if it is selected without that step.
var archiveSteps = []step{
	{"archive", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measureCommand(ctx, t.withArchive(r), "archive", "update")
		if err != nil {
			return measurement, err
		}
		byteCount, err := sumFileSizes(t.getArchiveDirectory(r))
		measurement.note = fmt.Sprintf("%.1f bytes archived a row", float64(byteCount)/float64(t.rowCount()))
		return measurement, err
	}},
	newArchiveStep("archive-verify", func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measureCommand(ctx, withSettings(r, rig.Settings{"FCC_SOURCE_URL": ""}), "verify")
		measurement.note = "verify from the archive alone"
		return measurement, err
	}),
	newArchiveStep("archive-export", func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		var serial string
		if err := t.source.DB.QueryRowContext(ctx, "SELECT serial FROM "+t.kind.SourceTable()+" ORDER BY id LIMIT 1").Scan(&serial); err != nil {
			return result{}, fmt.Errorf("select a serial: %w", err)
		}
		measurement, err := t.measureCommand(ctx, r, "archive", "export", "--serial", serial, "--from", t.formatDay(0), "--before", t.formatDay(quarterDays))
		measurement.note = fmt.Sprintf("one device, %d days", min(quarterDays, t.shape.Days))
		return measurement, err
	}),
}

var archiveDecadeStep = newArchiveStep("archive-decade", measureDecade)

// archiveDayStep archives the day that incrementalRunStep has imported, or imports it itself. It must be the last.
var archiveDayStep = step{"archive-day", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (measurement result, err error) {
	if err := t.ensureArchive(ctx, r); err != nil {
		return result{}, err
	}
	err = t.withExtraDay(ctx, func() error {
		if _, err := t.measureCommand(ctx, r, "run", "--before", t.formatDay(t.shape.Days+1)); err != nil {
			return err
		}
		measurement, err = t.measureCommand(ctx, t.withArchive(r), "archive", "update")
		return err
	})
	return measurement, err
}}

func newArchiveStep(name string, run func(context.Context, *benchmark, *rig.Rig) (result, error)) step {
	return step{name, true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		if err := t.ensureArchive(ctx, r); err != nil {
			return result{}, err
		}
		return run(ctx, t, t.withArchive(r))
	}}
}

// getArchiveDirectory returns a directory that is deleted with the lab.
func (t *benchmark) getArchiveDirectory(r *rig.Rig) string {
	return filepath.Join(filepath.Dir(string(t.lab.Binary)), "archive-"+r.Control.Name)
}

func withSettings(r *rig.Rig, settings rig.Settings) *rig.Rig {
	changed := *r
	changed.Client = r.With(settings)
	return &changed
}

func (t *benchmark) withArchive(r *rig.Rig) *rig.Rig {
	return withSettings(r, rig.Settings{"FCC_ARCHIVE_DIR": t.getArchiveDirectory(r)})
}

func (t *benchmark) ensureArchive(ctx context.Context, r *rig.Rig) error {
	if _, err := os.Stat(t.getArchiveDirectory(r)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := t.measureCommand(ctx, t.withArchive(r), "archive", "update")
	return err
}

func sumFileSizes(directory string) (byteCount int64, err error) {
	err = filepath.Walk(directory, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			byteCount += info.Size()
		}
		return err
	})
	return byteCount, err
}

// measureDecade measures `plan`, which loads every manifest, on a copy of the archive with ten years of further updates.
func measureDecade(ctx context.Context, t *benchmark, r *rig.Rig) (measurement result, err error) {
	directory := t.getArchiveDirectory(r) + "-decade"
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	if err := os.CopyFS(directory, os.DirFS(t.getArchiveDirectory(r))); err != nil {
		return result{}, fmt.Errorf("copy the archive: %w", err)
	}
	if err := appendUpdates(ctx, archivestore.Open(directory), t.kind.SourceTable()); err != nil {
		return result{}, fmt.Errorf("append %d updates: %w", decadeDays, err)
	}
	measurement, err = t.measureCommand(ctx, withSettings(r, rig.Settings{"FCC_ARCHIVE_DIR": directory}), "plan", "--before", t.formatDay(t.shape.Days))
	measurement.note = fmt.Sprintf("plan after %d updates", decadeDays)
	return measurement, err
}

// appendUpdates adds updates that each archive one row again.
func appendUpdates(ctx context.Context, archive *archivestore.Archive, tableName string) error {
	head, err := archive.LoadHead()
	if err != nil {
		return err
	}
	rows, err := archive.ReadRecords(ctx, tableName, []idrange.Range{{First: 1, Last: decadeDays}})
	for day := 0; day < decadeDays && err == nil; day++ {
		err = appendUpdate(archive, head.ArchiveUpdate, tableName, rows[day%len(rows)])
	}
	return err
}

func appendUpdate(archive *archivestore.Archive, update model.ArchiveUpdate, tableName string, row table.Row) error {
	writer, err := archive.BeginUpdate()
	if err != nil {
		return err
	}
	err = writer.AddRecords(tableName, row.Batch.Select([]int{row.Index}))
	if err == nil {
		_, err = writer.Commit(update)
	}
	return errors.Join(err, writer.Close())
}
