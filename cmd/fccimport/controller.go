package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// importController monitors and controls imports, through the API or directly in the control database.
// Direct access also works for `fccimport run`, which has no server.
type importController interface {
	getStatus(ctx context.Context) (admin.Status, error)
	stopImport(ctx context.Context) (admin.Status, error)
	updateThrottle(ctx context.Context, change admin.ThrottleChange) (admin.Status, error)
	listPasses(ctx context.Context, page store.Page) ([]pipeline.PassRecord, error)
	close()
}

func newControllerFlags(commandFlags ...cli.Flag) []cli.Flag {
	return append(append(commandFlags, newJSONFlag()), newSettingFlags(serverURL, adminToken, controlURL, staleAfter, importEnabled)...)
}

func isServerConfigured(cmd *cli.Command) bool { return adminToken.isSet(cmd) && serverURL.isSet(cmd) }

func newController(cmd *cli.Command, preferServer bool) (importController, error) {
	switch {
	case !preferServer && controlURL.isSet(cmd):
		return newDirectController(cmd)
	case !adminToken.isSet(cmd):
		return nil, usageErrorf("set %s to ask a server, or %s to use the control database", adminToken.envName(), controlURL.envName())
	}
	return newClient(cmd)
}

// directController is an importController that needs only the control database.
type directController struct {
	control db.Control
	service *pipeline.Service
	kinds   []model.Kind
	enabled bool
}

func newDirectController(cmd *cli.Command) (*directController, error) {
	d := new(directController)
	// Each pass records its own time zone, so UTC is displayed only before the first pass.
	config := pipeline.Config{Zone: time.UTC}
	var errs [4]error
	d.kinds, errs[0] = parseKindsFlag(cmd)
	d.enabled, errs[1] = importEnabled.parseBool(cmd)
	config.StaleAfter, errs[2] = staleAfter.parseDuration(cmd, pipeline.MinStaleAfter)
	d.control, errs[3] = controlURL.openValue(cmd, db.OpenControl)
	config.Control = d.control
	d.service = pipeline.NewService(config)
	return d, errors.Join(errs[:]...)
}

func (d *directController) getStatus(ctx context.Context) (admin.Status, error) {
	status, err := admin.ReadStatus(ctx, d.service, d.kinds, d.enabled)
	return status, d.diagnoseError(ctx, err)
}

func (d *directController) stopImport(ctx context.Context) (admin.Status, error) {
	if err := d.service.Stop(ctx, d.kinds); err != nil {
		return admin.Status{}, d.diagnoseError(ctx, err)
	}
	return d.getStatus(ctx)
}

func (d *directController) updateThrottle(ctx context.Context, change admin.ThrottleChange) (admin.Status, error) {
	if err := change.Apply(ctx, d.service); err != nil {
		return admin.Status{}, d.diagnoseError(ctx, err)
	}
	return d.getStatus(ctx)
}

func (d *directController) listPasses(ctx context.Context, page store.Page) ([]pipeline.PassRecord, error) {
	passes, err := d.service.ListPasses(ctx, d.kinds, page)
	return passes, d.diagnoseError(ctx, err)
}

// diagnoseError replaces a permanent error, such as a missing table or column, with the "not migrated"
// error if the schema is outdated.
func (d *directController) diagnoseError(ctx context.Context, err error) error {
	if err == nil || retry.IsTransient(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return cmp.Or(d.control.CheckReady(ctx), err)
}

func (d *directController) close() { closeAll(d.control) }
