package admin_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func setThrottle(t *testing.T, server *admintest.Server, query string) admin.Throttle {
	t.Helper()
	return *decodeBody[admin.Status](t, adminCaller.sendRequest(server, "PUT ~/throttle?"+query), http.StatusOK).Throttle
}

// startPausedPass pauses the throttle, starts a speed pass and waits until it is WAITING.
func startPausedPass(t *testing.T, server *admintest.Server) {
	t.Helper()
	setThrottle(t, server, "paused=true")
	requireAccepted(t, server, "POST ~/start?kind=speed")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, adminCaller.sendRequest(server, "GET ~/status?kind=speed").Body.String(), `"displayState":"WAITING"`)
	}, admintest.Timeout, 20*time.Millisecond)
}

func TestThrottleUpdateKeepsOmittedFields(t *testing.T) {
	server := newPopulatedServer(t, admintest.DisableImport)
	for _, step := range []struct {
		query    string
		expected admin.Throttle
	}{
		{"paused=TRUE", admin.Throttle{Paused: true}},
		{"maxRowsPerSecond=+5,000+", admin.Throttle{Paused: true, MaxRowsPerSecond: new(int64(5000))}},
		{"paused=false", admin.Throttle{MaxRowsPerSecond: new(int64(5000))}},
		{"maxRowsPerSecond=Unlimited", admin.Throttle{MaxRowsPerSecond: new(int64(0))}},
		{"maxRowsPerSecond=default", admin.Throttle{}},
	} {
		step.expected.ConfiguredRate = new(int64(0))
		assert.Equal(t, step.expected, setThrottle(t, server, step.query), step.query)
	}
}

func TestInvalidThrottleUpdateIsRejected(t *testing.T) {
	server := newPopulatedServer(t)
	for query, expectedName := range map[string]string{
		"":                                  "query",
		"?paused=":                          "paused",
		"?pause=true":                       "query",
		"?paused=true&kind=speed":           "query",
		"?paused=true&maxRowsPerSecond=0":   "maxRowsPerSecond",
		"?maxRowsPerSecond=-1":              "maxRowsPerSecond",
		"?maxRowsPerSecond=1,5":             "maxRowsPerSecond",
		"?maxRowsPerSecond=2147483648":      "maxRowsPerSecond",
		`?paused=true {"maxRowsPerSecond"}`: "body",
	} {
		assertInvalidParameter(t, adminCaller.sendRequest(server, "PUT ~/throttle"+query), expectedName, query)
	}
	throttle := decodeBody[admin.Status](t, adminCaller.sendRequest(server, "GET ~/status"), http.StatusOK).Throttle
	assert.Equal(t, &admin.Throttle{ConfiguredRate: new(int64(0))}, throttle)
}

func TestPausedPassContinuesAfterResume(t *testing.T) {
	server := newPopulatedServer(t)
	startPausedPass(t, server)
	assert.Empty(t, server.Target.Rows(model.Speed))
	setThrottle(t, server, "paused=false")
	assert.Equal(t, model.Completed, server.WaitUntilStopped()[0].State)
	assert.Len(t, server.Target.Rows(model.Speed), 8)
}
