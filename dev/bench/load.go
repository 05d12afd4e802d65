package bench

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
)

// columnEdit modifies one column of the generated results. Row numbers start at 1.
type columnEdit struct {
	column string
	change func(row int64, value *sql.NullString)
}

func (e columnEdit) applyTo(table legacy.Table) legacy.Table {
	column := slices.Index(table.Columns, e.column)
	rows := table.Rows
	table.Rows = func(yield func([]sql.NullString) bool) {
		var n int64
		for row := range rows {
			n++
			e.change(n, &row[column])
			if !yield(row) {
				return
			}
		}
	}
	return table
}

// loadSource populates the source and leaves no pending writes that could delay the steps.
func (t *benchmark) loadSource(ctx context.Context, bufferPoolMB int) (err error) {
	log.Printf("\n%s: %s %s rows, %s", t.name, humanize.Comma(t.rowCount()), strings.ToLower(string(t.kind)), t.description)
	startTime := time.Now()
	name := t.kind.SourceTable()
	tables := t.shape.Tables()
	if t.edit.change != nil {
		i := slices.IndexFunc(tables, func(table legacy.Table) bool { return table.Name == name })
		tables[i] = t.edit.applyTo(tables[i])
	}
	// Only MySQL 8 executes these versioned comments. Disabling the redo log makes loading much faster.
	t.source, err = t.lab.NewSource(ctx, "/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */;\n"+cmp.Or(t.schema, legacy.Schema), tables...)
	if err != nil {
		return err
	}
	for _, statement := range []string{cmp.Or(t.alteration, "DO 0"), "/*!80021 ALTER INSTANCE ENABLE INNODB REDO_LOG */; ANALYZE TABLE " + name} {
		if _, err := t.source.DB.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("execute %q: %w", statement, err)
		}
	}
	var tableBytes int64
	if err := t.source.DB.QueryRowContext(ctx, "SELECT data_length FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?", name).Scan(&tableBytes); err != nil {
		return fmt.Errorf("query data_length of %s: %w", name, err)
	}
	log.Printf("Loaded in %s. Table size: %d MB, buffer pool: %d MB.", time.Since(startTime).Round(time.Second), tableBytes>>20, bufferPoolMB)
	if t.views == "" {
		return nil
	}
	path := filepath.Join(filepath.Dir(string(t.lab.Binary)), "views.sql")
	t.settings = rig.Settings{"FCC_SOURCE_VIEWS_FILE": path}
	return os.WriteFile(path, []byte(t.views), 0o600)
}
