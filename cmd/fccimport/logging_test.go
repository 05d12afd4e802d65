package main

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/logging"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

type logRecord struct {
	Level, Msg, Code, Fix, Kind string
	ExitCode                    int
	Causes                      []errorCause
}

func decodeLogRecords(t *testing.T, stderr string) (records []logRecord) {
	t.Helper()
	for line := range strings.Lines(stderr) {
		var record logRecord
		require.NoError(t, json.Unmarshal([]byte(line), &record), line)
		records = append(records, record)
	}
	return records
}

func TestUsageErrorsOfEveryCommandAreJSON(t *testing.T) {
	t.Setenv("FCC_LOG_FORMAT", "json")
	commandLines := [][]string{{}, {"--no-such-flag"}, {"nosuchcommand"}, {"help", "nosuchcommand"}, {"run", "--kind", "\u202e"}}
	require.NoError(t, newRootCommand().Walk(func(command *cli.Command) error {
		for _, subcommand := range command.Commands {
			path := []string{subcommand.Name}
			if command.Name != "fccimport" {
				path = []string{command.Name, subcommand.Name}
			}
			commandLines = append(commandLines, append(path, "--no-such-flag"))
		}
		return nil
	}))
	require.Greater(t, len(commandLines), 20)
	for _, args := range commandLines {
		_, stderr := launchCommand(t, args...).requireExitCode(2)
		records := decodeLogRecords(t, stderr)
		require.Len(t, records, 1, args)
		assert.Equal(t, []any{"ERROR", "INVALID_USAGE", 2}, []any{records[0].Level, records[0].Code, records[0].ExitCode}, args)
	}
}

func TestLogFormatFlagIsInheritedAndValidated(t *testing.T) {
	for _, args := range [][]string{{"--log-format", "JSON", "plan"}, {"migrate", "status", "--log-format=json"}} {
		_, stderr := launchCommand(t, args...).requireExitCode(2)
		assert.Len(t, decodeLogRecords(t, stderr), 1)
	}
	t.Setenv("FCC_LOG_FORMAT", "xml")
	_, stderr := launchCommand(t, "migrate", "sql").requireExitCode(2)
	assert.Contains(t, stderr, "FCC_LOG_FORMAT")
}

func TestFinalErrorRecordHasCodesAndFixes(t *testing.T) {
	var stderr strings.Builder
	output := logging.NewOutput(&stderr)
	output.Format = "json"
	printFinalError(output, errors.Join(
		errcode.ImportDisabled.Errorf(errcode.Values{}, "disabled"),
		errcode.RowsLost.Errorf(errcode.Values{Kind: "SPEED", Count: 3}, "lost"),
	), 1)
	records := decodeLogRecords(t, stderr.String())
	require.Len(t, records, 1)
	assert.Equal(t, []string{"disabled\nlost", "IMPORT_DISABLED"}, []string{records[0].Msg, records[0].Code})
	assert.Contains(t, records[0].Fix, "FCC_IMPORT_ENABLED")
	require.Len(t, records[0].Causes, 2)
	assert.EqualValues(t, 3, records[0].Causes[1].Count)
}

func TestProgressIsJSON(t *testing.T) {
	newTestServer(t)
	launchCommand(t, "start").requireExitCode(0)
	var stderr strings.Builder
	output := logging.NewOutput(&stderr)
	output.Format = "json"
	display := newProgressDisplay(output)
	display.updateStatus(launchCommand(t, "status", "--json").requireStatus().Imports)
	display.printMessage("retrying")
	display.close()
	records := decodeLogRecords(t, stderr.String())
	assert.Equal(t, []logRecord{
		{Level: "INFO", Msg: "progress", Kind: "SPEED"}, {Level: "INFO", Msg: "progress", Kind: "LATENCY"}, {Level: "INFO", Msg: "retrying"},
	}, records)
}

func TestMistypedCommandGetsSuggestion(t *testing.T) {
	for typed, expected := range map[string]string{"verfy": "verify", "RUN": "run", "stauts": "status", "exception lsit": "exception list"} {
		_, stderr := launchCommand(t, strings.Fields(typed)...).requireExitCode(2)
		assert.Contains(t, stderr, "did you mean `fccimport "+expected+"`?")
	}
}

func TestPasswordSettingRefusesAmbiguousURL(t *testing.T) {
	t.Setenv("FCC_SOURCE_PASSWORD_FILE", writeTempFile(t, "password", "secret-from-file\r\n"))
	for url, expectedCode := range map[string]int{"mysql://reader@db/ftacs": 0, "mysql://reader:secret-in-url@db/ftacs": 2, "mysql://db/ftacs": 2} {
		stdout, stderr := launchCommand(t, "views", "sql", "--source-url", url).requireExitCode(expectedCode)
		assert.Equal(t, expectedCode != 0, strings.Contains(stderr, "FCC_SOURCE_PASSWORD"))
		assert.NotContains(t, stdout+stderr, "secret-")
	}
}
