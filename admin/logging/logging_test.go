package logging_test

import (
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/logging"
)

type logRecord struct {
	Level, Msg, Warning, Text string
	Omitted, Total            int
}

func newJSONOutput() (*logging.Output, *strings.Builder) {
	text := new(strings.Builder)
	output := logging.NewOutput(text)
	output.Format = " JSON\r"
	return output, text
}

func decodeRecords(t *testing.T, text fmt.Stringer) (records []logRecord) {
	t.Helper()
	for line := range strings.Lines(text.String()) {
		var record logRecord
		require.NoError(t, json.Unmarshal([]byte(line), &record), line)
		records = append(records, record)
	}
	return records
}

func TestRepeatedWarningsAreSummarizedByMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output, text := newJSONOutput()
		for index := range 5000 {
			output.NewLogger(slog.LevelInfo).With("index", index).Warn("unknown serial")
		}
		logger := output.NewLogger(slog.LevelInfo)
		logger.Warn("retrying")
		time.Sleep(61 * time.Second)
		synctest.Wait()
		records := decodeRecords(t, text)
		require.Len(t, records, 7)
		assert.Equal(t, "retrying", records[5].Msg)
		assert.Equal(t, logRecord{Level: "WARN", Msg: "repeated warnings were omitted", Warning: "unknown serial", Omitted: 4995, Total: 5000}, records[6])

		text.Reset()
		for range 7 {
			logger.Warn("unknown serial")
			logger.Error("failure")
		}
		output.Flush()
		records = decodeRecords(t, text)
		require.Len(t, records, 5+7+1, "a new window begins, and errors are never omitted")
		assert.Equal(t, 2, records[12].Omitted)
	})
}

func TestPlainTextAndLibraryOutputBecomeJSON(t *testing.T) {
	output, text := newJSONOutput()
	_, err := fmt.Fprint(output, "first\u202e\n\nsecond\n")
	require.NoError(t, err)
	stop, err := output.CaptureLibraryOutput()
	require.NoError(t, err)
	log.Print("http: TLS handshake error")
	_, err = os.Stderr.WriteString("ORA-28002: the password will expire")
	stop()
	require.NoError(t, err)

	assert.Equal(t, []logRecord{
		{Level: "INFO", Msg: "first\u202e"},
		{Level: "INFO", Msg: "second"},
		{Level: "WARN", Msg: "message from a library", Text: "http: TLS handshake error"},
		{Level: "WARN", Msg: "message from a library", Text: "ORA-28002: the password will expire"},
	}, decodeRecords(t, text))
	assert.NotContains(t, text.String(), "\u202e")
}
