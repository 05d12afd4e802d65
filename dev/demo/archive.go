package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

const exportedLinesShown = 6

// showArchive purges the older half of the source, verifies, and exports one device's purged speed tests.
func showArchive(ctx context.Context, r *rig.Rig, source rig.Source, purgeBefore model.LocalTime) error {
	day := *model.OptionalDay(purgeBefore)
	var serial string
	if err := source.DB.QueryRowContext(ctx, "SELECT serial FROM ug_fcc_speed_result ORDER BY id LIMIT 1").Scan(&serial); err != nil {
		return fmt.Errorf("select a serial: %w", err)
	}
	if err := echoAndRun(ctx, r.Client, "archive verify"); err != nil {
		return err
	}
	fmt.Printf("\nDeleting the results before %s from the legacy database.\n", day)
	for _, kind := range model.Kinds() {
		if _, err := source.DB.ExecContext(ctx, "DELETE FROM "+kind.SourceTable()+" WHERE start_date < ?", day); err != nil {
			return fmt.Errorf("purge %s: %w", kind.SourceTable(), err)
		}
	}
	if err := echoAndRun(ctx, r.Client, "verify"); err != nil {
		return err
	}
	args := []string{"archive", "export", "--kind", "speed", "--serial", serial, "--before", day}
	fmt.Printf("\n$ fccimport %s\n", strings.Join(args, " "))
	result := r.Run(ctx, args...)
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	if result.Code != 0 || len(lines) < exportedLinesShown {
		return fmt.Errorf("fccimport archive export: %s", result)
	}
	fmt.Printf("%s\n... and %d more lines\n", strings.Join(lines[:exportedLinesShown], "\n"), len(lines)-exportedLinesShown)
	return nil
}
