//go:build browser

package admin_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/task"
)

func partSelector(kind, name string) string { return fmt.Sprintf("#%s [data-part=%s]", kind, name) }

func TestPageShowsNoDataWithoutToken(t *testing.T) {
	t.Parallel()
	server := newImportedServer(t)
	b := openPage(t, server)
	const containsDataScript = `document.body.textContent.includes("North")`
	b.saveScreenshot("sign-in")
	b.pressKeys("wröng" + kb.Enter)
	b.waitForText("#sign-in-error", "does not accept")
	assert.False(t, evaluateScript[bool](b, containsDataScript))

	b.pressKeys(admintest.Token + kb.Enter)
	b.waitUntil(containsDataScript)
	assert.Equal(t, server.URL+"/", evaluateScript[string](b, "location.href"))
	assert.True(t, evaluateScript[bool](b, `performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.href))`))
	b.runActions(chromedp.Reload())
	b.waitUntil(containsDataScript)

	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("#sign-out")))
	require.NoError(t, err)
	b.waitForText("#sign-in", "Admin token")
	assert.False(t, evaluateScript[bool](b, containsDataScript))
	assert.Zero(t, evaluateScript[int](b, "sessionStorage.length + localStorage.length"))
}

func TestPageRunsAnImportByKeyboard(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	b := openSignedInPage(t, server)
	b.waitForText("#passes", "No pass has been started")
	b.activateByKeyboard(partSelector("speed", "start"))
	b.waitForText("#confirm", "remove imported rows")
	b.saveScreenshot("confirm")
	b.pressKeys(kb.Enter)
	b.waitUntil(`!document.querySelector("#confirm").open`)
	requireNothingStarted(t, server)

	server.Target.BlockFinalize()
	b.activateByKeyboard(partSelector("speed", "start"))
	b.runActions(chromedp.SetValue(chromedp.CSS("#before"), "2015-01-03"))
	b.activateByKeyboard("#confirm-yes")
	b.waitForText("#speed", "Finalizing")
	b.waitForText(partSelector("speed", "cutoff"), "2015-01-03")
	b.activateByKeyboard(partSelector("speed", "stop"))
	b.waitForText("#passes", "Interrupted")
	b.waitForText("#speed", "does not resume automatically")

	server.Target.UnblockFinalize()
	b.waitForButtons("*Resume")
	b.activateByKeyboard(partSelector("speed", "start"))
	b.activateByKeyboard("#confirm-yes")
	b.waitForText(partSelector("speed", "watermark"), "2015-01-03")
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 0, 0))
	b.waitForButtons("*Start, Backfill")
	b.activateByKeyboard(partSelector("speed", "backfill"))
	b.activateByKeyboard("#confirm-yes")
	b.waitForText("#speed", "Backfill 3 completed")
	assert.Len(t, server.Target.Rows(model.Speed), 8)
	assert.Empty(t, server.Target.Rows(model.Latency))
}

func TestPageEscapesMarkupAndShowsErrors(t *testing.T) {
	t.Parallel()
	const markup = `<script>document.title="ran"</script><img src=x>`
	server := admintest.NewServer(t)
	server.AddCampaigns(admintest.Campaign{GroupID: 1, Kind: model.Speed, Name: markup, DailyDeviceCounts: []int{3, 0, 2}})
	server.Source.PutRows(model.Speed, server.NewRow(2, 0, 0))
	server.Source.PutRows(model.Latency, model.Row{ID: 99})
	server.RunImport()
	server.ExcludeResult(math.MaxInt64, markup)
	b := openSignedInPage(t, server)
	b.waitForText("#exceptions td", markup)
	b.waitForText("#exceptions td", "9223372036854775807")
	b.waitForText("#campaigns td", markup)
	b.waitForText("#campaign-title", markup)
	b.waitForText(partSelector("latency", "cause"), "start_date")
	b.waitForText(partSelector("latency", "advice"), "Then press")
	assert.NotContains(t, b.getText("#latency"), "fccimport")

	server.Target.Fail(errors.New(markup))
	b.activateByKeyboard(partSelector("speed", "start"))
	b.activateByKeyboard("#confirm-yes")
	b.waitForText(partSelector("speed", "reply"), markup)
	server.Control.Fail(errors.New(markup))
	b.waitForText("#connection", markup)
	b.setColorScheme("dark")
	b.saveScreenshot("trouble")
	assert.Equal(t, "Not up to date · fccimport", evaluateScript[string](b, "document.title"))
	assert.Zero(t, evaluateScript[int](b, `document.querySelectorAll("main script, main img").length`))
	server.Control.Recover()
	b.waitUntil(`!document.querySelector("#connection").checkVisibility()`)
}

func TestPageRendersProgressInBothColorSchemesAndNarrowViewport(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t, admintest.WithZone(t, "America/Chicago"), func(config *pipeline.Config, _ *admin.Options) {
		config.MaxRowsPerSecond = 8000
	})
	dailyDeviceCounts := make([]int, 240)
	for day := range dailyDeviceCounts {
		dailyDeviceCounts[day] = 120 + day/3 + day*day%17
	}
	clear(dailyDeviceCounts[88:97])
	dailyDeviceCounts[170] = 0
	server.AddCampaigns(
		admintest.Campaign{GroupID: 44, Kind: model.Speed, Name: "Lakeside 100/20", DomainID: 17, DailyDeviceCounts: dailyDeviceCounts},
		admintest.Campaign{GroupID: 31, Kind: model.Latency, Name: "Rural North 25/3", DomainID: 12, DailyDeviceCounts: dailyDeviceCounts},
	)
	setThrottle(t, server, "maxRowsPerSecond=unlimited")
	requireAccepted(t, server, "POST ~/start?kind=latency&before=2015-08-30")
	server.WaitUntilStopped()
	server.Source.PutRows(model.Latency, server.NewRow(31, 3, 0), server.NewRow(31, 3, 1))
	requireAccepted(t, server, "POST ~/start?kind=latency&before=2015-08-30")
	server.WaitUntilStopped()
	setThrottle(t, server, "maxRowsPerSecond=default")
	task.Begin(t.Context(), server.Control, server.Config.Log, model.Latency, model.VerificationTask, model.TaskScope{}).Finish(model.TaskSucceeded, "")
	server.Target.BlockFinalize()
	b := openSignedInPage(t, server)
	requireAccepted(t, server, "POST ~/start?kind=speed")
	b.waitForText(partSelector("speed", "pace"), "rows/s")
	b.waitUntil(`document.querySelector("#speed progress").value > 0.6`)
	b.waitUntil(`/at most [1-9]/.test(document.querySelector("#speed .chart").ariaLabel)`)

	const backgroundColorScript = "getComputedStyle(document.body).backgroundColor"
	b.setColorScheme("light")
	b.saveScreenshot("light")
	lightBackground := evaluateScript[string](b, backgroundColorScript)
	b.setColorScheme("dark")
	assert.NotEqual(t, lightBackground, evaluateScript[string](b, backgroundColorScript))
	b.runActions(chromedp.EmulateViewport(320, 700), chromedp.Sleep(200*time.Millisecond))
	assert.Equal(t, 320, evaluateScript[int](b, "document.documentElement.scrollWidth"))
	b.saveScreenshot("narrow")
}

func TestPageDisablesStartWhenImportIsDisabled(t *testing.T) {
	t.Parallel()
	b := openSignedInPage(t, newPopulatedServer(t, admintest.DisableImport))
	b.waitForText("#switched-off", "FCC_IMPORT_ENABLED")
	b.activateByKeyboard(partSelector("speed", "start"))
	assert.False(t, evaluateScript[bool](b, `document.querySelector("#confirm").open`))
}
