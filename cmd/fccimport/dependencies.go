package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/db"
	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/clock"
	"github.com/fccimport/fccimport/pipeline/model"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

const maxReaders = 64

// Setting groups: for commands that use all three databases, for those that read rows, and for run and serve.
var (
	databaseSettings = []setting{sourceURL, sourceSchema, sourceViewsFile, sourceTimezone, sourceTimestamps, archiveDir, controlURL, clickhouseURL}
	readSettings     = []setting{readerCount, maxRowsPerSecond, retryTimeout, throttleQuery, spoolDir}
	importSettings   = []setting{importEnabled, staleAfter, batchRows}
)

// dependencies holds the database handles, which connect lazily, and the pipeline configuration.
type dependencies struct {
	source db.Source // nil if the archive is the only source
	// sourceAddress names the live source, or the one that the archive was read from.
	sourceAddress string
	archive       *archivestore.Archive // nil if there is none
	control       db.Control
	target        db.Target
	config        pipeline.Config
}

// newDependencies opens the databases and builds the configuration. Its error joins all invalid settings.
func newDependencies(cmd *cli.Command) (*dependencies, error) { return openDependencies(cmd, true) }

// openStores opens the control database and ClickHouse, and builds the configuration that needs no source.
func openStores(cmd *cli.Command) (*dependencies, error) {
	w := new(dependencies)
	var errs [3]error
	w.control, errs[0] = controlURL.openValue(cmd, db.OpenControl)
	w.target, errs[1] = clickhouseURL.openValue(cmd, db.OpenTarget)
	w.config = pipeline.Config{
		Control: w.control, Target: w.target, ToolVersion: getToolVersion(), SQLHash: sqlfiles.Hash(),
		SpoolDir: spoolDir.getOptional(cmd), Log: newLogger(cmd),
	}
	w.config.RetryTimeout, errs[2] = retryTimeout.parseDuration(cmd, 0)
	return w, errors.Join(errs[:]...)
}

// openDependencies is newDependencies. It leaves the source nil if it is neither required nor set.
func openDependencies(cmd *cli.Command, requiresSource bool) (w *dependencies, err error) {
	var errs [6]error
	w, errs[1] = openStores(cmd)
	if requiresSource || sourceURL.isSet(cmd) || archiveDir.isSet(cmd) {
		errs[0] = w.openSources(cmd)
	}
	w.config.ThrottleQuery = throttleQuery.getOptional(cmd)
	w.config.SourceID = fmt.Sprintf("%s %t %s", w.sourceAddress, w.source != nil, archiveDir.getOptional(cmd))
	w.config.Zone, errs[2] = sourceTimezone.openValue(cmd, model.LoadZone)
	w.config.Readers, errs[3] = readerCount.parseInt(cmd, 1, maxReaders)
	if !strings.EqualFold(maxRowsPerSecond.getOptional(cmd), maxRowsPerSecond.defaultValue) {
		w.config.MaxRowsPerSecond, errs[4] = maxRowsPerSecond.parseInt(cmd, 0, math.MaxInt32)
	}
	w.config.TimestampMode, err = clock.ParseTimestampMode(sourceTimestamps.getOptional(cmd))
	if err != nil {
		errs[5] = sourceTimestamps.errorf("%v", err)
	}
	return w, errors.Join(errs[:]...)
}

// newImportDependencies is newDependencies plus the importSettings.
func newImportDependencies(cmd *cli.Command) (w *dependencies, enabled bool, err error) {
	var errs [4]error
	w, errs[0] = newDependencies(cmd)
	enabled, errs[1] = importEnabled.parseBool(cmd)
	w.config.StaleAfter, errs[2] = staleAfter.parseDuration(cmd, pipeline.MinStaleAfter)
	w.config.BatchRows, errs[3] = batchRows.parseInt(cmd, 1, pipeline.MaxBatchRows)
	return w, enabled, errors.Join(errs[:]...)
}

// openValue passes the value of a required setting to openFunc, and adds the setting's name to any error.
func (s setting) openValue[T any](cmd *cli.Command, openFunc func(string) (T, error)) (resource T, err error) {
	text, err := s.getRequired(cmd)
	if err != nil {
		return resource, err
	}
	resource, err = openFunc(text)
	if err != nil {
		return resource, s.errorf("%w", err)
	}
	return resource, nil
}

// checkReady returns an error that names a database that is unavailable or not migrated.
func (w *dependencies) checkReady(ctx context.Context) error {
	return pipeline.NewService(w.config).CheckReady(ctx)
}

func (w *dependencies) close() {
	closeAll(w.control, w.target)
	if w.source != nil {
		closeAll(w.source)
	}
}

func closeAll(databases ...io.Closer) {
	for _, database := range databases {
		_ = database.Close() // A close error does not affect the command's result.
	}
}
