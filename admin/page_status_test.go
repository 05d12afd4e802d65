//go:build browser

package admin_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestPageShowsVerificationsAndTheArchive(t *testing.T) {
	t.Parallel()
	server := newImportedServer(t)
	b := openSignedInPage(t, server)
	tasksSelector := partSelector("speed", "tasks")
	b.waitForText(tasksSelector, "No verification is recorded")
	recording := server.BeginTask(model.VerificationTask, model.TaskScope{})
	b.waitForText("#speed .badge.busy", "Verifying")
	b.waitForText(tasksSelector, "is running")
	recording.Finish(model.TaskFailed, "1 row differs")
	server.BeginTask(model.VerificationTask, model.TaskScope{PassIDs: []int64{1}}).Finish(model.TaskSucceeded, "")
	server.BeginTask(model.ArchiveTask, model.TaskScope{}).Finish(model.TaskFailed, "no space left on device")
	b.waitForText(tasksSelector+" .bad", "no space left on device")
	b.waitForText(tasksSelector+" .bad", "1 row differs")
	b.waitForText(tasksSelector, "pass 1 passed")
	b.waitForText("#speed .badge.bad", "Not exact")
	assert.NotContains(t, b.getText(partSelector("speed", "summary")), "no backlog")
	assert.NotContains(t, b.getText("#passes"), "Not exact")
	b.saveScreenshot("not-exact")

	server.BeginTask(model.VerificationTask, model.TaskScope{}).Finish(model.TaskSucceeded, "exact apart from 1 excluded row")
	b.waitForText(tasksSelector, "exact apart from 1 excluded row")
	b.waitForText("#speed .badge.bad", "Archive failed")
	server.BeginTask(model.ArchiveTask, model.TaskScope{}).Finish(model.TaskSucceeded, "")
	b.waitForText("#speed .badge.good", "Completed")
}

func TestPageShowsTheRateLimitInForce(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t, func(config *pipeline.Config, _ *admin.Options) { config.MaxRowsPerSecond = 9000 })
	b := openSignedInPage(t, server)
	b.waitForText("#throttle-state", "limited to 9,000 rows a second")
	server.Target.BlockFinalize()
	server.StartInOtherProcess(func(config *pipeline.Config) { config.MaxRowsPerSecond = 500 })
	b.waitForText("#throttle-state", "for speed is limited to 500 rows a second")
	setThrottle(t, server, "maxRowsPerSecond=unlimited")
	b.waitForText("#throttle-state", "is not limited")
}

func TestPageSeparatesBacklogDaysAndUnstorableRows(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t)
	server.AddCampaigns(admintest.Campaign{GroupID: northCampaign.GroupID, Kind: model.Speed, DailyDeviceCounts: []int{2, 0, 0, 0, 0, 2}})
	importBefore(t, server, "2015-01-08")
	unstorableRow := newUnstorableRow(server, 3)
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 2, 0), unstorableRow)
	importBefore(t, server, "2015-01-08")
	b := openSignedInPage(t, server)
	b.waitForText(partSelector("speed", "advice"), "1 row could not be stored")
	assert.NotContains(t, b.getText(partSelector("speed", "advice")), "2 rows")
	b.waitForText("#runs-backlog", "2015-01-03 through 2015-01-04")
	b.waitForText("#runs-gaps", "2 days without results in 2 gaps")
	assert.NotContains(t, b.getText("#dashboard"), "`")
	b.saveScreenshot("unstorable")
	server.ExcludeResult(unstorableRow.ID, "no serial")
	b.waitForText("#runs-gaps", "3 days without results in 2 gaps")

	b.clickElement("#search")
	b.pressKeys("7101 nothing")
	b.waitForText("#campaigns", "No campaign matches")
	evaluateScript[string](b, `location.hash = "q=group+Unnamed+7101"`)
	b.waitForText("#campaigns td", "Unnamed group 7101")
}

func TestPageChartsDespiteOutliers(t *testing.T) {
	t.Parallel()
	server := admintest.NewServer(t)
	dailyDeviceCounts := slices.Repeat([]int{4}, 30)
	dailyDeviceCounts[20] = 900
	server.AddCampaigns(admintest.Campaign{GroupID: 1, Kind: model.Speed, Name: "Outliers", DailyDeviceCounts: dailyDeviceCounts})
	epochRow := server.NewRow(1, 0, 0)
	epochRow.Start = model.NewLocalTime(time.Date(1970, time.January, 1, 19, 0, 0, 0, time.UTC))
	server.Source.PutRows(model.Speed, epochRow)
	importBefore(t, server, "2015-02-01")
	b := openSignedInPage(t, server)
	b.waitForText("#runs-summary", "30 activations, 2015-01-01 through 2015-01-30 (UTC). 1 more, far from these, not charted: 1970-01-01.")
	b.waitForText("#runs-gaps", "No day is without results")
	b.waitForText("#runs tbody", "1970-01-01")
	b.saveScreenshot("outliers")
	// The middle of the first day's bar, at half the height of the clipped bar.
	assert.True(t, evaluateScript[bool](b, `((bars, box = bars.getBBox()) =>
		box.width > 1000 && bars.isPointInFill({x: box.x + box.width / 70, y: box.y + box.height / 2}))(document.querySelector(".bars"))`))
	assert.Contains(t, evaluateScript[string](b, `document.querySelector("#runs-chart .peak").textContent`), "900")
}
