package admin_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestResponsesEscapeC1AndBidirectionalControls(t *testing.T) {
	server := admintest.NewServer(t)
	server.AddCampaigns(admintest.Campaign{GroupID: 1, Kind: model.Speed, Name: "Nörd\u009b\u202e", DailyDeviceCounts: []int{1}})
	server.RunImport()
	response := adminCaller.sendRequest(server, "GET ~/campaigns")
	require.Equal(t, http.StatusOK, response.Code)
	assert.Contains(t, response.Body.String(), `"Nörd\u009b\u202e"`)
}
