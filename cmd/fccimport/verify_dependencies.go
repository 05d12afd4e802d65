package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// newVerifyDependencies is newDependencies, except that the source is optional when --against is set.
func newVerifyDependencies(cmd *cli.Command, baseline *verify.Baseline) (*dependencies, error) {
	if !cmd.IsSet("against") || sourceURL.isSet(cmd) || archiveDir.isSet(cmd) {
		return newDependencies(cmd)
	}
	w, err := openStores(cmd)
	var zoneErr error
	if sourceTimezone.getOptional(cmd) != "" {
		w.config.Zone, zoneErr = sourceTimezone.openValue(cmd, model.LoadZone)
	} else if baseline != nil {
		w.config.Zone = baseline.Zone
	}
	return w, errors.Join(err, zoneErr)
}

func (w *dependencies) checkVerifyReady(ctx context.Context, baseline *verify.Baseline) error {
	if w.config.Source != nil {
		err := w.checkReady(ctx)
		if err != nil && baseline != nil && w.archive == nil {
			return fmt.Errorf("%w; if the source is decommissioned, unset %s to compare ClickHouse only with the baseline report", err, sourceURL.envName())
		}
		return err
	}
	policy := w.config.NewPolicy(model.Latency)
	_, controlErr := retry.CallWithTimeout(ctx, policy.CallTimeout(), retry.WithEmptyResult(w.control.CheckReady))
	_, targetErr := retry.CallWithTimeout(ctx, policy.CallTimeout(), retry.WithEmptyResult(w.target.CheckReady))
	return errors.Join(controlErr, targetErr)
}

// describeDatabases sets the document's database addresses.
func (w *dependencies) describeDatabases(cmd *cli.Command, document *verify.Document) error {
	var errs [2]error
	document.Control, errs[0] = controlURL.openValue(cmd, db.DescribeURL)
	document.Target, errs[1] = clickhouseURL.openValue(cmd, db.DescribeURL)
	document.Source = model.PointerIf(w.sourceAddress, w.source != nil)
	return errors.Join(errs[:]...)
}
