// Package bench measures the real binary against alternative import methods. The steps of a
// workload are interleaved on the same data, so their ratios are stable on a noisy machine.
package bench

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

// Options selects what is measured. The zero value runs the default cases.
type Options struct {
	Cases, Steps []string
	Rounds       int
	// Percent scales the number of days in each case, for a shorter run.
	Percent int
	// Keep rebuilds the binary and reruns the case for each line of standard input.
	Keep bool
}

// benchmark is a workload whose data is loaded into a source database.
type benchmark struct {
	workload
	lab      *rig.Lab
	source   rig.Source
	settings rig.Settings
}

// step is one measured operation. It runs on empty databases, or after the full import if afterImport is set.
type step struct {
	name        string
	afterImport bool
	run         func(context.Context, *benchmark, *rig.Rig) (result, error)
}

// Run measures the selected cases and prints a table for each.
func Run(ctx context.Context, options Options) error {
	if err := errors.Join(validateNames("case", options.Cases, CaseNames()), validateNames("step", options.Steps, StepNames())); err != nil {
		return err
	}
	for _, w := range buildWorkloads(cmp.Or(options.Percent, 100)) {
		if slices.Contains(options.Cases, w.name) || len(options.Cases) == 0 && !w.optIn {
			if err := (&benchmark{workload: w}).runWorkload(ctx, options); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func validateNames(category string, names, validNames []string) error {
	for _, name := range names {
		if !slices.Contains(validNames, name) {
			return fmt.Errorf("unknown %s %q; valid values: %s", category, name, strings.Join(validNames, ", "))
		}
	}
	return nil
}

func (t *benchmark) runWorkload(ctx context.Context, options Options) (err error) {
	// The default buffer pool holds the whole table, as it holds the recent rows in production.
	mysql := servers.MySQLOptions{BufferPoolMB: cmp.Or(t.bufferPoolMB, 2048)}
	t.lab, err = rig.StartLab(ctx, mysql)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.lab.Stop()) }()
	if err := t.loadSource(ctx, mysql.BufferPoolMB); err != nil {
		return err
	}
	rounds := cmp.Or(options.Rounds, t.rounds, 3)
	err = t.measureSteps(ctx, t.selectSteps(options.Steps), rounds, nil)
	if !options.Keep {
		return err
	}
	scanner := bufio.NewScanner(os.Stdin)
	for ctx.Err() == nil {
		if err != nil {
			log.Print(err)
		}
		log.Printf("Source URL: %s\nEnter step names and NAME=VALUE settings to rebuild and rerun, or EOF to continue.", t.source.Reader.URL())
		if !scanner.Scan() {
			break
		}
		err = t.rebuildAndRerun(ctx, strings.Fields(scanner.Text()), rounds)
	}
	return errors.Join(ctx.Err(), scanner.Err())
}

func (t *benchmark) rebuildAndRerun(ctx context.Context, words []string, rounds int) error {
	var names []string
	settings := rig.Settings{}
	for _, word := range words {
		if name, value, found := strings.Cut(word, "="); found {
			settings[name] = value
		} else {
			names = append(names, word)
		}
	}
	_, err := rig.Build(ctx, filepath.Dir(string(t.lab.Binary)))
	if err := errors.Join(err, validateNames("step", names, StepNames())); err != nil {
		return err
	}
	return t.measureSteps(ctx, t.selectSteps(names), rounds, settings)
}

// selectSteps returns the steps in names (all if names is empty), plus the full import if one of them requires it.
func (t *benchmark) selectSteps(names []string) []step {
	isSelected := func(s step) bool { return len(names) == 0 || slices.Contains(names, s.name) }
	needsImport := slices.ContainsFunc(t.steps, func(s step) bool { return isSelected(s) && s.afterImport })
	return slices.DeleteFunc(slices.Clone(t.steps), func(s step) bool { return !isSelected(s) && (s.name != fullImportStep.name || !needsImport) })
}

func (t *benchmark) measureSteps(ctx context.Context, steps []step, rounds int, settings rig.Settings) error {
	results := make([][]result, len(steps))
	for range rounds {
		if err := t.runRound(ctx, steps, settings, results); err != nil {
			return err
		}
	}
	log.Printf("Two-thread speedup: %.1fx.", measureTwoThreadSpeedup())
	return printTable(steps, results, t.rowCount())
}

// runRound runs each step once and appends its result to results.
func (t *benchmark) runRound(ctx context.Context, steps []step, settings rig.Settings, results [][]result) (err error) {
	var r *rig.Rig
	dropDatabases := func() error {
		if r == nil {
			return nil
		}
		return r.Drop(ctx)
	}
	defer func() { err = errors.Join(err, dropDatabases()) }()
	for i, s := range steps {
		if !s.afterImport {
			if err := dropDatabases(); err != nil {
				return err
			}
			r, err = t.lab.NewMigratedRig(ctx, t.source.Reader)
			if err != nil {
				return err
			}
			r.Client = r.With(t.settings).With(settings)
		}
		measurement, err := s.run(ctx, t, r)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		results[i] = append(results[i], measurement)
	}
	return nil
}
