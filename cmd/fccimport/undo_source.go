package main

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/views"
)

// recordedSources opens the source once for each views file that a pass has recorded.
type recordedSources struct {
	*dependencies
	cmd    *cli.Command
	opened []io.Closer
}

func (r *recordedSources) openSource(recorded model.Views) (store.Source, error) {
	if r.source == nil { // The archive holds the rows as they were read.
		return r.config.Source, nil
	}
	source, err := openSource(r.cmd)
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, source)
	if recorded.Hash != "" {
		file, err := views.ReadRecorded(recorded.Text, source.Dialect())
		if err != nil {
			return nil, err
		}
		source.SetViews(file)
	}
	if r.archive == nil {
		return source, nil
	}
	return archivestore.NewSource(r.archive, source, func(ctx context.Context) error { return archive.CheckOwner(ctx, r.archive, r.control) }), nil
}

func (r *recordedSources) closeSources() { closeAll(r.opened...) }
