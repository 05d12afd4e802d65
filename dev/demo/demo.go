// Package demo runs a complete import of generated data.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/model"
)

const dayCount = 28

const reportQuery = `SELECT test_id, direction, count(), uniqExact(serial), uniqExact(activation_id),
       round(100 * countIf(speed_kbps >= 0.8 * tier_kbps) / count(), 1)
FROM fcc_result_speed
WHERE source = 'LEGACY_ETL' AND status = 0 AND NOT tier_unreadable AND speed_kbps IS NOT NULL
GROUP BY test_id, direction ORDER BY test_id, direction`

// Run runs the demo. If keep is set, it then serves the API until ctx is canceled.
func Run(ctx context.Context, keep bool) (err error) {
	log.Println("Building fccimport and starting MySQL and ClickHouse. The first time, they are downloaded.")
	lab, err := rig.StartLab(ctx, servers.MySQLOptions{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lab.Stop()) }()

	shape := legacy.Spec{
		Seed: 1, FirstDay: model.NewLocalTime(time.Now()).Truncate(model.Day) - (dayCount+2)*model.Day, Days: dayCount,
		Campaigns: 8, Devices: 16, SpeedTests: 12, LatencyTests: 360,
	}
	log.Printf("Filling a legacy database with %d results.", dayCount*(shape.RowsPerDay(model.Speed)+shape.RowsPerDay(model.Latency)))
	source, err := lab.NewSource(ctx, legacy.Schema, shape.Tables()...)
	if err != nil {
		return err
	}
	r, err := lab.NewRig(ctx, source.Reader)
	if err != nil {
		return err
	}
	// The binary's directory is deleted with the lab.
	archiveDirectory := filepath.Join(filepath.Dir(string(lab.Binary)), "archive")
	if err := os.Mkdir(archiveDirectory, 0o700); err != nil {
		return err
	}
	r.Client = r.With(rig.Settings{"FCC_ARCHIVE_DIR": archiveDirectory})
	return runCommands(ctx, r, source, shape.FirstDay+dayCount/2*model.Day, keep)
}

func runCommands(ctx context.Context, r *rig.Rig, source rig.Source, purgeBefore model.LocalTime, keep bool) error {
	if err := echoAndRun(ctx, r.Migrator, "migrate"); err != nil {
		return err
	}
	for _, command := range []string{"check", "run", "verify"} {
		if err := echoAndRun(ctx, r.Client, command); err != nil {
			return err
		}
	}
	if err := showArchive(ctx, r, source, purgeBefore); err != nil {
		return err
	}
	if err := printReport(ctx, r); err != nil || !keep {
		return err
	}
	server, err := r.Serve(ctx)
	if err != nil {
		return err
	}
	defer server.Stop(syscall.SIGTERM)
	fmt.Printf("\nOpen %s and enter the token %s. For the command line:\n\n", server.URL, server.Settings["FCC_ADMIN_TOKEN"])
	for _, name := range slices.Sorted(maps.Keys(server.Settings)) {
		fmt.Printf("export %s='%s'\n", name, server.Settings[name])
	}
	fmt.Printf("%s status\n\nCtrl-C stops and deletes it all.\n", server.Binary)
	<-ctx.Done()
	return nil
}

func echoAndRun(ctx context.Context, client rig.Client, line string) error {
	fmt.Printf("\n$ fccimport %s\n", line)
	command := client.Command(ctx, strings.Fields(line)...)
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command.Run()
}

func printReport(ctx context.Context, r *rig.Rig) error {
	rows, err := rig.QueryRows(ctx, r.Target.DB, reportQuery)
	if err != nil {
		return err
	}
	fmt.Print("\nFrom ClickHouse: the share of completed speed tests that reached 80% of their tier\n\n")
	lines := []string{"CAMPAIGN\tDIRECTION\tTESTS\tDEVICES\tACTIVATIONS\tSHARE %"}
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "\t"))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err = fmt.Fprintln(table, strings.Join(lines, "\n"))
	return errors.Join(err, table.Flush())
}
