package admin_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestGetCampaignWithActivationsAndDevices(t *testing.T) {
	server := newImportedServer(t)
	for requestLine, expected := range map[string]string{
		"GET ~/campaigns/3": `{"id":3, "legacyUgId":7303, "kind":"SPEED", "name":"Headquarters", "displayName": "Headquarters", "domainId":0, "durationSeconds":null, "windowTime":"18:00:00"}`,
		"GET ~/campaigns?kind=Latency": `{"items":[
			{"id":4, "legacyUgId":7404, "kind":"LATENCY", "name":null, "displayName": "Unnamed group 7404", "domainId":8101, "durationSeconds":null, "windowTime":"18:00:00"}], "total":1}`,
		"GET ~/campaigns/1/runs?limit=1": `{"items":[{"id":1, "campaignId":1, "domainId":8101, "deviceCount":2, "day":"2015-01-01",
			"windowStartAt":"2015-01-01T18:00:00Z", "windowEndAt":"2015-01-02T18:00:00Z", "startedAt":"2015-01-01T19:00:00Z", "finishedAt":"2015-01-01T19:00:00Z"}]}`,
		"GET ~/campaigns/1/devices?offset=2": `{"items":[{"cpeId":3, "serial":"SN-7101-2", "manufacturer":"Acme", "model":"R1"}]}`,
		"GET ~/campaigns?offset=4":           `{"items":[], "total":4}`,
		"GET ~/campaigns/1/runs?offset=3":    `{"items":[]}`,
		"GET ~/campaigns/1/devices?offset=3": `{"items":[]}`,
	} {
		assert.JSONEq(t, expected, adminCaller.sendRequest(server, requestLine).Body.String(), requestLine)
	}
}

func TestOpenActivationHasNullTimesAndDeviceCount(t *testing.T) {
	server := newPopulatedServer(t)
	requireAccepted(t, server, "POST ~/start?before=2015-01-02")
	server.WaitUntilStopped()
	runs := decodeItems[admin.Activation](t, adminCaller.sendRequest(server, "GET ~/campaigns/1/runs"))
	require.Len(t, runs, 1)
	assert.Nil(t, runs[0].StartedAt)
	assert.Nil(t, runs[0].FinishedAt)
	assert.Nil(t, runs[0].DeviceCount)
}

func TestUnknownOrInvalidCampaignIDIsRejected(t *testing.T) {
	server := newImportedServer(t)
	for _, id := range []string{"0", "-1", "5", "0/runs", "5/devices", "1?kind=latency", "9223372036854775807"} {
		requireProblem(t, adminCaller.sendRequest(server, "GET ~/campaigns/"+id), http.StatusNotFound)
	}
	for _, id := range []string{"one", "1.0/runs", "9223372036854775808"} {
		requireProblem(t, adminCaller.sendRequest(server, "GET ~/campaigns/"+id), http.StatusBadRequest)
	}
}

func TestPaginationDefaultAndMaxLimit(t *testing.T) {
	server := admintest.NewServer(t)
	server.AddCampaigns(admintest.Campaign{GroupID: 1, Kind: model.Speed, DailyDeviceCounts: slices.Repeat([]int{1}, 1001)})
	server.RunImport()
	assert.Len(t, decodeItems[admin.Activation](t, adminCaller.sendRequest(server, "GET ~/campaigns/1/runs")), 100)
	assert.Len(t, decodeItems[admin.Activation](t, adminCaller.sendRequest(server, "GET ~/campaigns/1/runs?limit=+1000+")), 1000)

	for _, list := range []string{"passes", "campaigns", "campaigns/1/runs", "campaigns/1/devices"} {
		assertInvalidParameter(t, adminCaller.sendRequest(server, "GET ~/"+list+"?limit=1001"), "limit", list)
		for _, query := range []string{"limit=0", "limit=-1", "limit=ten", "limit=1&limit=2", "offset=-1", "offset=2147483648", "kind=both"} {
			requireProblem(t, adminCaller.sendRequest(server, "GET ~/"+list+"?"+query), http.StatusBadRequest)
		}
	}
}

func TestSearchMatchesNamesAndIDsWithinScope(t *testing.T) {
	server := newImportedServer(t)
	searchCampaigns := func(requester caller, query string) (groups []int64, total int64) {
		list := decodeBody[admin.List[admin.Campaign]](t, requester.sendRequest(server, "GET ~/campaigns?"+query), http.StatusOK)
		for _, campaign := range list.Items {
			groups = append(groups, campaign.LegacyUgID)
		}
		return groups, *list.Total
	}
	for query, expected := range map[string][]int64{
		"q=+TH+": {7101, 7202}, "q=7404": {7404}, "q=3": {7303}, "q=": {7101, 7202, 7303, 7404}, "q=%25": nil, "q=th&kind=latency": nil,
	} {
		groups, total := searchCampaigns(adminCaller, query)
		assert.Equal(t, expected, groups, query)
		assert.EqualValues(t, len(expected), total, query)
	}
	groups, total := searchCampaigns(adminCaller, "q=th&limit=1&offset=1")
	assert.Equal(t, []int64{7202}, groups)
	assert.EqualValues(t, 2, total)
	for query, expected := range map[string]int64{"q=th": 1, "q=south": 0, "q=7202": 0, "q=2": 0, "q=": 2} {
		_, total := searchCampaigns(newListCaller("8101"), query)
		assert.Equal(t, expected, total, query)
	}
	for _, query := range []string{"q=%ff", "q=%00", "q=" + strings.Repeat("x", admin.MaxSearchLength+1)} {
		assertInvalidParameter(t, adminCaller.sendRequest(server, "GET ~/campaigns?"+query), "q", query)
	}
}

func TestActivationDayUsesSourceTimeZone(t *testing.T) {
	server := newPopulatedServer(t, admintest.WithZone(t, "America/Chicago"))
	server.RunImport()
	run := decodeItems[admin.Activation](t, adminCaller.sendRequest(server, "GET ~/campaigns/1/runs"))[0]
	assert.Equal(t, "2015-01-01", run.Day)
	assert.Equal(t, "2015-01-02T00:00:00Z", run.WindowStartAt.Format(time.RFC3339))
}
