//go:build browser

package admin_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// doubleClickElement clicks an element, waits until the page has reacted with condition, and sends the
// second click of a double click to it, wherever it has moved.
func (b *browser) doubleClickElement(selector, condition string) {
	b.t.Helper()
	const centerScript = `((e) => (e.scrollIntoView({block: "center"}), e.getBoundingClientRect()))(document.querySelector(%q)).toJSON()`
	clickCenter := func(clickCount int) {
		box := evaluateScript[map[string]float64](b, fmt.Sprintf(centerScript, selector))
		b.runActions(chromedp.MouseClickXY(box["x"]+box["width"]/2, box["y"]+box["height"]/2, chromedp.ClickCount(clickCount)))
	}
	clickCenter(1)
	b.waitUntil(condition)
	clickCenter(2)
}

func TestPageRefusesAResumeOfAPassThatHasCompleted(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	interruptTrial(t, server)
	b := openSignedInPage(t, server)
	b.waitForButtons("*Resume")
	b.clickElement(partSelector("speed", "start"))
	b.waitForText("#confirm", "resumes pass 1, which imports results before 2015-01-03")
	requireAccepted(t, server, "POST ~/start?kind=speed")
	server.WaitUntilStopped()
	b.clickElement("#confirm-yes")
	b.waitForText(partSelector("speed", "reply"), "Nothing was done")
	assert.EqualValues(t, 1, *server.WaitUntilStopped()[0].PassID)
	assert.Len(t, server.Target.Rows(model.Speed), 7)
}

func TestPageResumesOrReplacesAPassWithoutRows(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	setThrottle(t, server, "paused=true")
	requireAccepted(t, server, "POST ~/start?kind=speed&before=2015-01-03")
	b := openSignedInPage(t, server)
	b.clickElement(partSelector("speed", "stop") + "[aria-disabled=false]")
	b.waitForButtons("*Resume")
	setThrottle(t, server, "paused=false")
	b.clickElement(partSelector("speed", "start"))
	b.waitForText("#confirm", "resumes pass 1, which imports results before 2015-01-03")
	b.runActions(chromedp.SetValue(chromedp.CSS("#before"), "2015-01-02"))
	b.saveScreenshot("resume")
	b.clickElement("#confirm-yes")
	b.waitForText(partSelector("speed", "watermark"), "2015-01-02")
}

func TestPageIgnoresTheSecondClickOfADoubleClick(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t)
	b := openSignedInPage(t, server)
	b.doubleClickElement("#pause", `document.querySelector("#pause[aria-disabled=false]")?.innerText === "Unpause"`)
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "advice"), "Press Unpause")
	assert.Empty(t, server.Target.Rows(model.Speed))
}

func TestPageOffersToAcceptChangedViews(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t, func(config *pipeline.Config, _ *admin.Options) { config.Views = model.Views{Hash: "new", Text: "new"} })
	server.StartInOtherProcess(func(config *pipeline.Config) { config.Views = model.Views{} })
	server.WaitUntilStopped()
	b := openSignedInPage(t, server)
	b.waitForText(partSelector("speed", "advice"), "press Start and accept it")
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "reply"), "press Start and accept it")
	assert.NotContains(t, b.getText("#speed"), "fccimport")
	b.clickElement(partSelector("speed", "start") + "[aria-disabled=false]")
	b.clickElement("#accept-views-change")
	b.saveScreenshot("views")
	b.clickElement("#confirm-yes")
	b.waitForText(partSelector("speed", "activity"), "Pass 3 completed")
	assert.False(t, getSpeedStatus(t, server).NeedsAcceptViewsChange)
}
