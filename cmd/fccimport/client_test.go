package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// newTestServer starts a server with 1,200 speed results over two days and 3 latency results,
// and sets FCC_SERVER_URL and FCC_ADMIN_TOKEN for it.
func newTestServer(t *testing.T, options ...admintest.Option) *admintest.Server {
	server := admintest.NewServer(t, options...)
	server.AddCampaigns(
		admintest.Campaign{GroupID: 1, Kind: model.Speed, Name: "North", DailyDeviceCounts: []int{700, 500}},
		admintest.Campaign{GroupID: 2, Kind: model.Latency, Name: "South", DailyDeviceCounts: []int{3}},
	)
	t.Setenv("FCC_SERVER_URL", server.URL)
	t.Setenv("FCC_ADMIN_TOKEN", admintest.Token)
	t.Setenv("FCC_ADMIN_TOKEN_FILE", "")
	t.Setenv("FCC_CONTROL_URL", "")
	return server
}

// backgroundCommand is a command that runs in the background.
type backgroundCommand struct {
	t              *testing.T
	stdout, stderr admintest.LogBuffer
	interrupt      context.CancelFunc
	exitCode       chan int
}

func launchCommand(t *testing.T, args ...string) *backgroundCommand {
	ctx, cancel := context.WithTimeout(t.Context(), admintest.Timeout)
	r := &backgroundCommand{t: t, interrupt: cancel, exitCode: make(chan int, 1)}
	go func() { r.exitCode <- runCLI(ctx, append([]string{"fccimport"}, args...), &r.stdout, &r.stderr) }()
	return r
}

func (r *backgroundCommand) waitForOutput(text string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(c *assert.CollectT) { assert.Contains(c, r.stdout.String(), text) }, admintest.Timeout, 10*time.Millisecond)
}

func (r *backgroundCommand) requireExitCode(expectedCode int) (stdout, stderr string) {
	r.t.Helper()
	actualCode := <-r.exitCode
	require.Equal(r.t, expectedCode, actualCode, "%s%s", &r.stdout, &r.stderr)
	return r.stdout.String(), r.stderr.String()
}

func (r *backgroundCommand) requireStatus() (status admin.Status) {
	r.t.Helper()
	stdout, _ := r.requireExitCode(0)
	require.NoError(r.t, json.Unmarshal([]byte(stdout), &status), stdout)
	return status
}

func (r *backgroundCommand) assertFailure(expectedMessage string) {
	r.t.Helper()
	_, stderr := r.requireExitCode(1)
	assert.Contains(r.t, stderr, expectedMessage)
}

func (r *backgroundCommand) assertErrorCode(expected errcode.Code) {
	r.t.Helper()
	r.assertFailure("[" + string(expected) + "]")
}

func TestStartForwardsFlags(t *testing.T) {
	server := newTestServer(t, admintest.WithZone(t, "Pacific/Guam"))
	status := launchCommand(t, "start", "--kind", " speed", "--before", "2015-01-02", "--json").requireStatus()
	assert.Equal(t, []model.Kind{model.Speed}, status.Claimed)
	server.WaitUntilStopped()
	assert.Len(t, server.Target.Rows(model.Speed), 700)

	stdout, _ := launchCommand(t, "status").requireExitCode(0)
	assert.Contains(t, stdout, "SPEED completed: 700 rows added\n  700 rows stored, no backlog\n")
	assert.Contains(t, stdout, "watermark 2015-01-02 (Pacific/Guam)")
	assert.Contains(t, stdout, "LATENCY never started")
	assert.Len(t, launchCommand(t, "stop", "--json").requireStatus().Imports, 2)
}

func TestClientUsageErrorStartsNoPass(t *testing.T) {
	server := newTestServer(t)
	urlWithPassword := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	for expectedMessage, args := range map[string][]string{
		"--kind":           {"start", "--kind", "fast"},
		"--before":         {"start", "--before", ""},
		"YYYY-MM-DD":       {"start", "--before", "yesterday"},
		"-before":          {"backfill", "--before", "2015-01-02"},
		"takes only flags": {"start", "speed"},
		"no such command":  {"migrate", "stats"},
		"FCC_ADMIN_TOKEN":  {"start", "--admin-token", " "},
		"FCC_SERVER_URL":   {"start", "--server-url", strings.TrimPrefix(server.URL, "http://")},
		"no account":       {"start", "--server-url", urlWithPassword},
	} {
		_, stderr := launchCommand(t, args...).requireExitCode(2)
		assert.Contains(t, stderr, expectedMessage)
		assert.NotContains(t, stderr, "hunter2")
	}
	assert.Nil(t, server.WaitUntilStopped()[0].PassID)
}

func TestClientReadsItsTokenFromAFile(t *testing.T) {
	server := newTestServer(t)
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(admintest.Token+"\n"), 0o600))
	t.Setenv("FCC_ADMIN_TOKEN", "")
	launchCommand(t, "status", "--admin-token-file", file, "--server-url", server.URL+"/").requireExitCode(0)
}

func TestClientReportsErrorResponses(t *testing.T) {
	newTestServer(t, admintest.DisableImport)
	launchCommand(t, "status", "--admin-token", "wrong").assertErrorCode(errcode.TokenInvalid)
	launchCommand(t, "start").assertErrorCode(errcode.ImportDisabled)
	launchCommand(t, "backfill", "--wait").assertErrorCode(errcode.ImportDisabled)
}

func TestClientRejectsUnexpectedResponses(t *testing.T) {
	server := newTestServer(t)
	for _, handler := range []http.Handler{
		http.NotFoundHandler(),
		http.RedirectHandler(server.URL+admin.Prefix+"/status", http.StatusFound),
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }),
	} {
		otherServer := httptest.NewServer(handler)
		launchCommand(t, "start", "--server-url", otherServer.URL).assertErrorCode(errcode.ServerUnrecognized)
		otherServer.Close()
	}
	abortingServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer abortingServer.Close()
	launchCommand(t, "status", "--watch", "--server-url", abortingServer.URL).assertErrorCode(errcode.ServerUnreachable)
}

func TestOutputSanitizesControlCharacters(t *testing.T) {
	const controlSequence = "red\x1b[31m\u009b2J\r\a"
	server := newTestServer(t)
	server.Target.Fail(errors.New(controlSequence))
	_, stderr := launchCommand(t, "start").requireExitCode(1)

	var p textOutput
	renderStatus(&p, admin.Status{Claimed: []model.Kind{controlSequence}, Imports: []pipeline.Status{
		{Kind: controlSequence, DisplayState: controlSequence, PassID: new(int64(1)), LastError: new(controlSequence), Warnings: []string{controlSequence}},
		{PassID: new(int64(2)), WaitingFor: new(controlSequence), Zone: controlSequence, WatermarkDay: new(controlSequence)},
	}})
	renderPasses(&p, []pipeline.PassRecord{{Kind: controlSequence, DisplayState: controlSequence, LastError: new(controlSequence), UndoneAt: new(time.Now()), UndoReason: new(controlSequence)}})
	for _, text := range []string{stderr, p.text.String()} {
		assert.Contains(t, text, "red")
		assert.False(t, strings.ContainsAny(text, "\x1b\u009b\r\a"), "%q", text)
	}
}
