//go:build browser

package admin_test

import (
	"errors"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// These tests use the default timeouts, which are much longer than admintest.Timeout.

func TestPageReportsMissedHeartbeatsBeforeClaimExpires(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	server.SimulateCrashedImport(model.Speed)
	b := openSignedInPage(t, server)
	b.waitForText(partSelector("speed", "state"), "Unresponsive")
	b.waitForText("#passes .badge", "Unresponsive")
	status, err := server.Service.GetStatus(t.Context(), []model.Kind{model.Speed})
	require.NoError(t, err)
	heartbeatAt := *status[0].HeartbeatAt
	assert.Contains(t, b.getText(partSelector("speed", "cause")), "no heartbeat since "+heartbeatAt.Format(time.DateTime))
	assert.Contains(t, b.getText(partSelector("speed", "advice")), "Resume will work from "+heartbeatAt.Add(5*time.Minute).Format(time.DateTime))
	assert.NotRegexp(t, `rows/s|left|Copying`, b.getText("#speed"))
	b.waitForButtons("")
	b.saveScreenshot("unresponsive")

	holder := model.Holder{Kind: model.Speed, Claim: "gone"}
	require.NoError(t, server.Control.MarkUndone(t.Context(), holder, 1, model.AuditInfo{By: "dba", Reason: "the wrong zone"}))
	b.waitForText("#passes .badge", "Undone")
	b.clickElement("#notes-1")
	b.waitForText("#passes li", "the wrong zone")
}

func TestPageHidesCountsDuringUnfinishedUndo(t *testing.T) {
	t.Parallel()
	server := newImportedServer(t)
	server.SimulateCrashedUndo(model.Speed)
	b := openSignedInPage(t, server)
	b.waitForText(partSelector("speed", "advice"), "runs the same undo again")
	assert.NotRegexp(t, `\d`, b.getText(partSelector("speed", "summary"))+b.getText(partSelector("speed", "activity")))
	b.waitForText("#passes", "Speed\tCompleted")
	b.waitForButtons("")
}

func TestPageShowsDatabaseErrorUntilRecovery(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t, func(config *pipeline.Config, _ *admin.Options) { config.RetryTimeout = pipeline.DefaultRetryTimeout })
	b := openSignedInPage(t, server)
	connectionErr := retry.MarkTransient(errors.New("ClickHouse: connection refused"))
	server.Target.Fail(connectionErr)
	b.waitForText("#databases", "connection refused")
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "reply"), "Could not start: ClickHouse: connection refused")
	b.saveScreenshot("down")
	server.Target.Recover()
	b.waitUntil(`!document.body.innerText.includes("refused")`)

	server.Target.InsertFault.Fail(connectionErr)
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "cause"), "connection refused")
	b.waitForText("#passes .badge", "Waiting")
	assert.NotRegexp(t, `rows/s|other kind`, b.getText("#speed"))
	b.saveScreenshot("retrying")
}

func TestPageMarksStaleDataWhileServerHangs(t *testing.T) {
	t.Parallel()
	server := newImportedServer(t)
	b := openSignedInPage(t, server)
	b.waitForText("#runs-summary", "3 activations")
	b.runActions(chromedp.EmulateViewport(1240, 500))
	evaluateScript[bool](b, "scrollTo(0, document.body.scrollHeight), true")
	server.BlockRequests.Store(true)
	// This message appears only until the request times out.
	b.waitForText("#connection", "slow to answer")
	assert.True(t, evaluateScript[bool](b, `scrollY > 500 && document.elementFromPoint(600, 10).id === "connection"`))
	assert.Contains(t, b.getText(partSelector("latency", "state")), "As of")
	const dimmedCountScript = `["#speed .headline", "#speed table", "#passes table", "#campaigns table", "#runs-chart"]
		.filter((part) => getComputedStyle(document.querySelector(part).closest(".figures")).opacity < 1).length`
	assert.Equal(t, 5, evaluateScript[int](b, dimmedCountScript))
	b.saveScreenshot("old")
	server.BlockRequests.Store(false)
	b.waitUntil(dimmedCountScript + " === 0")
}

func TestPagePausesAndSetsTheRate(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	b := openSignedInPage(t, server)
	b.clickElement("#pause")
	b.waitForText("#throttle-state", "Paused")
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "advice"), "Press Unpause")
	b.clickElement("#rate")
	b.pressKeys("0" + kb.Enter)
	b.waitForText("#throttle-reply", "to read nothing, pause")
	b.saveScreenshot("paused")
	b.pressKeys(kb.Backspace + "5000" + kb.Enter)
	b.waitUntil(`document.querySelector("#rate").value === ""`)
	assert.Empty(t, server.Target.Rows(model.Speed))
	b.clickElement("#pause")
	b.waitForText("#throttle-state", "Reading the source is limited to 5,000 rows a second")
	b.waitForText(partSelector("speed", "summary"), "8 rows are stored, through")
}
