package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/db"
	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

var archiveDir = setting{name: "archive-dir", usage: "the directory of the source archive, which supplies the rows that the source lacks"}

// openSources opens the live source, and the archive if there is one. With an archive the live source is optional.
func (w *dependencies) openSources(cmd *cli.Command) (err error) {
	if !archiveDir.isSet(cmd) || sourceURL.isSet(cmd) {
		if err := w.openLiveSource(cmd); err != nil {
			return err
		}
	}
	if !archiveDir.isSet(cmd) {
		return nil
	}
	w.archive, err = openArchive(cmd)
	w.config.Source = archivestore.NewSource(w.archive, w.config.Source, func(ctx context.Context) error {
		return archive.CheckOwner(ctx, w.archive, w.control)
	})
	w.config.ArchiveAuditor = archiveAuditor{w}
	if w.source == nil {
		// The archived rows were read through these views. A command that reads the archive reports any error itself.
		head, _ := w.archive.LoadHead()
		w.sourceAddress = head.Source
		w.config.Views, _ = archive.ReadViews(context.Background(), w.archive, head)
	}
	return err
}

func (w *dependencies) openLiveSource(cmd *cli.Command) error {
	source, err := openSource(cmd)
	if err != nil {
		return err
	}
	w.source = source
	w.config.Source = source
	w.sourceAddress, err = sourceURL.openValue(cmd, db.DescribeURL)
	if err != nil {
		return err
	}
	if source.Dialect() == views.Oracle {
		w.sourceAddress += ", schema " + sourceSchema.getOptional(cmd)
	}
	w.config.Views, err = applyCustomSQL(cmd, source)
	return err
}

// getSourceDialect returns the dialect of the live source, or of the one that the archive was read from.
func (w *dependencies) getSourceDialect() views.Dialect {
	if strings.HasPrefix(w.sourceAddress, "oracle:") {
		return views.Oracle
	}
	return views.MySQL
}

func (w *dependencies) getArchiveConfig() archive.Config {
	config := archive.Config{Config: w.config, Archive: w.archive, Snapshots: w.control, SourceAddress: w.sourceAddress}
	if w.source != nil {
		config.Records = w.source
	}
	return config
}

// archiveAuditor uses the configuration as it is at the time of each call.
type archiveAuditor struct{ *dependencies }

func (a archiveAuditor) LoadHead() (model.ArchiveHead, error) { return a.archive.LoadHead() }

func (a archiveAuditor) ListUnexplainedChanges(ctx context.Context) ([]model.ControlChange, error) {
	return a.getArchiveConfig().ListUnexplainedChanges(ctx)
}

// sourceInspector inspects the live source, if there is one, and the archive.
type sourceInspector struct{ *dependencies }

func (s sourceInspector) Inspect(ctx context.Context, kinds []model.Kind) (findings []inspect.Finding, err error) {
	if s.archive != nil {
		findings = append(findings, s.inspectArchive(ctx))
	}
	if s.source == nil {
		return findings, nil
	}
	liveFindings, err := s.source.Inspect(ctx, kinds)
	return append(liveFindings, findings...), err
}

func (s sourceInspector) inspectArchive(ctx context.Context) inspect.Finding {
	loadHead := s.archive.LoadHead
	if s.source == nil {
		loadHead = s.archive.RequireHead
	}
	head, err := loadHead()
	// A control database that is unavailable has a finding of its own.
	if err == nil && s.control.CheckReady(ctx) == nil {
		err = archive.CheckOwner(ctx, s.archive, s.control)
	}
	if err != nil {
		return inspect.NewErrorFinding(err, errcode.ArchiveNotFound, errcode.Values{Name: s.archive.Directory()})
	}
	message := fmt.Sprintf("the archive in %s has %d update(s)", s.archive.Directory(), head.Number)
	if s.source == nil {
		message += ", and is the only source"
	}
	return inspect.NewSuccess("%s", message)
}
