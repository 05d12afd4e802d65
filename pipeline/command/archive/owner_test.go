package archive_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestRunRecordsNoPassBeforeRestore(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		f.update()
		f.Control = memstore.NewControl()
		report := run.Run(t.Context(), f.Config.Config, run.Options{Kinds: latencyOnly, Archive: &f.Config})
		require.ErrorIs(t, errors.Join(report.Errors...), errcode.ArchiveForeign)
		assert.Empty(t, must(f.Control.ListPasses(t.Context(), "", store.AllRecords)))
	})
}
