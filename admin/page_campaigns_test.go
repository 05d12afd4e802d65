//go:build browser

package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestPageKeepsCampaignSearchInURL(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t)
	var campaigns []admintest.Campaign
	for group := range int64(300) {
		campaigns = append(campaigns, admintest.Campaign{GroupID: 5001 + group, Kind: model.Speed, Name: fmt.Sprint("Town & County #", group+1), DailyDeviceCounts: []int{2}})
	}
	server.AddCampaigns(campaigns...)
	b := openSignedInPage(t, server)
	b.waitForText("#campaigns", "appears here")
	server.Target.BlockFinalize()
	server.StartImport()
	b.waitForText("#campaigns", "1 to 10 of 300")
	b.waitForText(partSelector("latency", "activity"), "Waiting for the other kind")
	server.Target.UnblockFinalize()

	b.clickElement("#search")
	b.pressKeys("& county #23")
	b.waitForText("#campaigns", "1 to 10 of 11")
	b.activateByKeyboard(partSelector("campaigns", "next"))
	b.waitForText("#campaigns", "11 to 11 of 11")
	b.clickElement("#campaigns td a")
	b.waitForText("#campaign-title", "#239")
	b.runActions(chromedp.Reload())
	b.waitForText("#campaigns", "11 to 11 of 11")
	b.waitForText("#campaign-title", "#239")
	b.waitForText("#fleet", "SN-5239-1\tAcme R1")
	assert.Equal(t, "& county #23", evaluateScript[string](b, `document.querySelector("#search").value`))

	evaluateScript[string](b, `location.hash = "q=5007&campaign=999"`)
	b.waitForText("#campaigns td", "#7")
	b.waitForText("#campaign-error", "no such campaign")
	assert.NotContains(t, b.getText("#campaign"), "SN-5239")
}

func TestPageListsGapsInSourceTimeZoneUpToWatermark(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t, admintest.WithZone(t, "America/Chicago"))
	dailyDeviceCounts := slices.Repeat([]int{2}, 200)
	for _, gap := range []int{14, 15, 30, 40, 50, 60, 70, 181} {
		dailyDeviceCounts[gap] = 0
	}
	server.AddCampaigns(admintest.Campaign{GroupID: 1, Kind: model.Speed, Name: "Stopped", DailyDeviceCounts: dailyDeviceCounts})
	importBefore(t, server, "2015-10-21")
	b := openSignedInPage(t, server)
	b.waitForText("#runs-summary", "192 activations, 2015-01-01 through 2015-07-19 (America/Chicago).")
	b.waitForText("#runs-gaps", "100 days without results in 8 gaps, marked under the axis. The last results are from 2015-07-19.")
	assert.Equal(t, []string{
		"2015-07-20", "2015-10-19", "92", "2015-07-01", "2015-07-01", "1", "2015-03-12", "2015-03-12", "1", "2015-03-02", "2015-03-02", "1",
		"2015-02-20", "2015-02-20", "1", "2015-02-10", "2015-02-10", "1", "2015-01-31", "2015-01-31", "1", "2015-01-15", "2015-01-16", "2",
	}, strings.Fields(b.getText("#gaps tbody")))
	assert.Equal(t, 192, evaluateScript[int](b, `document.querySelector("#runs tbody").rows.length`))
	assert.Contains(t, b.getText("#runs tbody"), "2015-01-14\t2015-01-14 19:00\t2")
	b.saveScreenshot("gaps")
}

func TestPageChartsTenYearsWithTheirGaps(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t)
	dailyDeviceCounts := slices.Concat(slices.Repeat([]int{2}, 1000), make([]int, 500), slices.Repeat([]int{3}, 1000), []int{0}, slices.Repeat([]int{1}, 1000))
	server.AddCampaigns(admintest.Campaign{GroupID: 12, Kind: model.Speed, Name: "Ten years", DailyDeviceCounts: dailyDeviceCounts})
	server.RunImport()
	b := openSignedInPage(t, server)
	b.waitForText("#runs-summary", "3,000 activations")
	b.waitForText("#gaps", "2017-09-27\t2019-02-08\t500")

	const hasBarOnDay = `((bars, box = bars.getBBox()) => bars.isPointInFill({x: box.x + box.width * %d.5 / 3501, y: box.y + box.height - 1}))(document.querySelector(".bars"))`
	for day, hasBar := range map[int]bool{990: true, 1010: false, 1490: false, 1510: true} {
		assert.Equal(t, hasBar, evaluateScript[bool](b, fmt.Sprintf(hasBarOnDay, day)), "day %d", day)
	}
}
