package main

import (
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/logging"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// captureTerminalOutput returns what a progress display and its logger write to a terminal in format.
func captureTerminalOutput(t *testing.T, format string) string {
	t.Helper()
	controller, terminal, err := pty.Open()
	require.NoError(t, err)
	defer closeAll(controller)
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 120}))
	captured := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(controller) // Linux reports a closed terminal as an error.
		captured <- text
	}()
	output := logging.NewOutput(terminal)
	output.Format = format
	display := newProgressDisplay(output)
	_, hasBars := display.(*barDisplay)
	assert.Equal(t, format == "text", hasBars)
	display.updateStatus([]pipeline.Status{{Kind: model.Speed}})
	logger := display.newLogger(slog.LevelWarn)
	logger.Warn("while running")
	display.close()
	logger.Warn("after closing")
	require.NoError(t, terminal.Close())
	return string(<-captured)
}

func TestTerminalReceivesEveryLogLine(t *testing.T) {
	assert.Regexp(t, `(?s)while running.*after closing`, captureTerminalOutput(t, "text"))
	assert.Len(t, decodeLogRecords(t, strings.ReplaceAll(captureTerminalOutput(t, "json"), "\r", "")), 3)
}
