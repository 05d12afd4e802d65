//go:build browser

package admin_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestPageShowsBacklogUntilBackfilled(t *testing.T) {
	t.Parallel()
	server := newPopulatedServer(t, admintest.WithZone(t, "Pacific/Guam"))
	b := openSignedInPage(t, server)
	b.waitForText(partSelector("speed", "summary"), "No rows are stored yet.")
	b.waitForButtons("*Start")
	b.clickElement(partSelector("speed", "start"))
	b.waitForText("#confirm", "before this day in Pacific/Guam")
	b.runActions(chromedp.SetValue(chromedp.CSS("#before"), "2015-01-03"))
	b.clickElement("#confirm-yes")
	b.waitForText(partSelector("speed", "summary"), "7 rows are stored, through 2015-01-02 (Pacific/Guam), and there is no backlog.")
	b.waitForText("#passes", "before 2015-01-03")

	// The window of the second day is open until 18:00 on the third.
	excludedRow := server.NewRow(northCampaign.GroupID, 0, 2)
	server.Source.PutRows(model.Speed, excludedRow, server.NewRow(northCampaign.GroupID, 0, 0), server.NewRow(northCampaign.GroupID, 0, 1), server.NewRow(northCampaign.GroupID, 1, 0))
	server.ExcludeResult(excludedRow.ID, "a lab device")
	importBefore(t, server, "2015-01-03")
	importBefore(t, server, "2015-01-03")
	b.waitForText(partSelector("speed", "activity"), "Pass 5 completed")
	b.waitForText(partSelector("speed", "summary"), "7 rows are stored, through 2015-01-02 (Pacific/Guam), and 3 are in the backlog, 1 of them waiting for a later pass; 1 is excluded.")
	b.waitForButtons("Start, *Backfill")
	b.waitForText("#exceptions", "a lab device")
	b.saveScreenshot("backlog")

	b.confirmAction("backfill")
	b.waitForText(partSelector("speed", "summary"), "9 rows are stored, through 2015-01-02 (Pacific/Guam), and 1 is in the backlog, waiting for a later pass")
	b.waitForText("#speed .badge.warn", "Backlog of 1")
	b.waitForText("#passes tr:first-child .badge.warn", "Backlog of 1")
	b.waitForButtons("*Start, Backfill")

	importBefore(t, server, "2015-01-04")
	b.waitForButtons("Start, *Backfill")
	b.confirmAction("backfill")
	b.waitForText(partSelector("speed", "summary"), "10 rows are stored, through 2015-01-03 (Pacific/Guam), and there is no backlog; 1 is excluded.")
	b.waitForText("#speed .badge.good", "Completed")
	b.waitForText("#passes .badge.quiet", "Left a backlog of 3")
	b.waitUntil(`!document.querySelector("#passes .badge.warn")`)
}

func TestPageRecoversFromStoppedBackfillAndDataLoss(t *testing.T) {
	t.Parallel()
	server := newImportedServer(t)
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 0, 0))
	server.Target.BlockFinalize()
	requireAccepted(t, server, "POST ~/backfill?kind=speed")
	waitForRowCount(t, server, 9)
	b := openSignedInPage(t, server)
	b.clickElement(partSelector("speed", "stop"))
	b.waitForButtons("*Resume backfill")
	server.Target.UnblockFinalize()
	b.confirmAction("backfill")
	b.waitForText(partSelector("speed", "state"), "Completed")

	server.Target.DeleteRows(model.Speed, func(row memstore.StoredRow) bool { return row.ID == 2 })
	b.waitForButtons("*Start, Backfill")
	b.confirmAction("start")
	b.waitForText(partSelector("speed", "summary"), "9 rows should be stored, but ClickHouse holds fewer.")
	b.waitForButtons("Start, *Backfill")
	b.clickElement(partSelector("speed", "backfill"))
	b.clickElement("#accept-loss")
	b.saveScreenshot("loss")
	b.clickElement("#confirm-yes")
	b.waitForText(partSelector("speed", "state"), "Completed")
	assert.Len(t, server.Target.Rows(model.Speed), 9)
}
