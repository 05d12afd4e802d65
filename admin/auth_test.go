package admin_test

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestProtectedRoutesRequireTokenAndScope(t *testing.T) {
	server := newPopulatedServer(t)
	require.Len(t, listProtectedRoutes(server), 12)
	for _, requestLine := range listProtectedRoutes(server) {
		requireProblem(t, anonymousCaller.sendRequest(server, requestLine), http.StatusUnauthorized)
		for _, invalidAuthorization := range []string{"Bearer", "Bearer wrong", "Bearer " + admintest.Token + "x", "Bearer " + strings.ToUpper(admintest.Token), "Basic " + admintest.Token, admintest.Token} {
			response := caller{"Authorization", invalidAuthorization, admin.ScopeHeader, "ALL"}.sendRequest(server, requestLine)
			assert.NotContains(t, requireProblem(t, response, http.StatusUnauthorized), admintest.Token)
			assert.Contains(t, response.Header().Get("WWW-Authenticate"), "Bearer")
		}
		for _, unscopedCaller := range []caller{tokenOnlyCaller, tokenOnlyCaller.withHeaders(admin.ScopeHeader, "SOME"), adminCaller.withHeaders(admin.ScopeHeader, "LIST")} {
			assert.Contains(t, requireProblem(t, unscopedCaller.sendRequest(server, requestLine), http.StatusForbidden), admin.ScopeHeader)
		}
	}
	requireNothingStarted(t, server)
	assert.NotContains(t, server.Log.String(), admintest.Token)
}

func TestEmptyTokenIsUnauthorized(t *testing.T) {
	server := admintest.NewServer(t, func(_ *pipeline.Config, options *admin.Options) { options.Token = "" })
	requireProblem(t, caller{"Authorization", "Bearer ", admin.ScopeHeader, "ALL"}.sendRequest(server, "GET ~/status"), http.StatusUnauthorized)
}

func TestSchemeAndScopeAreCaseInsensitive(t *testing.T) {
	server := newImportedServer(t)
	lowercaseCaller := caller{"Authorization", "bearer " + admintest.Token}
	assert.Len(t, decodeItems[admin.Campaign](t, lowercaseCaller.withHeaders(admin.ScopeHeader, " all ").sendRequest(server, "GET ~/campaigns")), 4)
	assert.Len(t, decodeItems[admin.Campaign](t, lowercaseCaller.withHeaders(admin.ScopeHeader, "List", admin.DomainsHeader, "8202").sendRequest(server, "GET ~/campaigns")), 1)
}

func TestListScopeAllowsOnlyCampaignRoutes(t *testing.T) {
	server := newPopulatedServer(t)
	for _, requestLine := range listProtectedRoutes(server) {
		if !strings.Contains(requestLine, "/campaigns") {
			requireProblem(t, newListCaller("8101").sendRequest(server, requestLine), http.StatusForbidden)
		}
	}
	requireNothingStarted(t, server)
}

func TestListScopeFiltersByDomain(t *testing.T) {
	server := newImportedServer(t)
	for domains, expected := range map[string][]int64{
		"8101": {7101, 7404}, " 8202 , 8101,,8202": {7101, 7202, 7404}, "0,-1,8202": {7202}, //nolint:gocritic // The whitespace is part of the test input.
		"": nil, ",": nil, "0": nil, "-1": nil, "-0,+0,00": nil, "9": nil,
	} {
		var groups []int64
		for _, campaign := range decodeItems[admin.Campaign](t, newListCaller(domains).sendRequest(server, "GET ~/campaigns")) {
			groups = append(groups, campaign.LegacyUgID)
		}
		assert.Equal(t, expected, groups, "domains %q", domains)
	}
	assert.Empty(t, decodeItems[admin.Campaign](t, tokenOnlyCaller.withHeaders(admin.ScopeHeader, "LIST").sendRequest(server, "GET ~/campaigns")))
	secondPage := decodeItems[admin.Campaign](t, newListCaller("8101").sendRequest(server, "GET ~/campaigns?limit=1&offset=1"))
	assert.Equal(t, latencyCampaign.GroupID, secondPage[0].LegacyUgID, "offset must count only campaigns in the caller's scope")
}

func TestMalformedDomainListIsRejected(t *testing.T) {
	server := newImportedServer(t)
	domainIDs := make([]string, store.MaxDomains+1)
	for i := range domainIDs {
		domainIDs[i] = strconv.Itoa(i + 1)
	}
	for _, domains := range []string{"8101;8202", "*", "1.5", "99999999999999999999", strings.Join(domainIDs, ",")} {
		assert.Contains(t, requireProblem(t, newListCaller(domains).sendRequest(server, "GET ~/campaigns"), http.StatusBadRequest), admin.DomainsHeader)
	}
	assert.Empty(t, decodeItems[admin.Campaign](t, newListCaller(strings.Join(domainIDs[1:], ",")).sendRequest(server, "GET ~/campaigns")))
}

func TestOutOfScopeCampaignReturnsNotFound(t *testing.T) {
	server := newImportedServer(t)
	for _, subpath := range []string{"", "/runs", "/devices"} {
		ownRequestLine := "GET ~/campaigns/1" + subpath
		notFoundResponse := newListCaller("8101").sendRequest(server, "GET ~/campaigns/99"+subpath)
		assert.Equal(t, http.StatusOK, newListCaller("8101").sendRequest(server, ownRequestLine).Code)
		requireProblem(t, notFoundResponse, http.StatusNotFound)
		for _, id := range []int{2, 3} {
			requestLine := fmt.Sprintf("GET ~/campaigns/%d%s", id, subpath)
			require.Equal(t, http.StatusOK, adminCaller.sendRequest(server, requestLine).Code)
			assert.Equal(t, notFoundResponse, newListCaller("8101,0,-1").sendRequest(server, requestLine))
		}
	}
}

func TestNoRouteLeaksOtherDomainsToListScope(t *testing.T) {
	server := newImportedServer(t)
	// Make a pass fail with an error message that contains another domain's campaign ID.
	invalidRow := server.NewRow(southCampaign.GroupID, 0, 0)
	invalidRow.Start = 0
	server.Source.PutRows(model.Speed, invalidRow)
	server.RunImport()
	require.Contains(t, adminCaller.sendRequest(server, "GET ~/status").Body.String(), "7202")

	assertNoRouteLeaks := func() {
		for _, route := range listRoutes(server) {
			for _, id := range []string{"1", "2", "3", "0", "-1", "x"} {
				response := newListCaller("8101,0,-1").sendRequest(server, strings.Replace(route, ":id", id, 1))
				text := response.Body.String()
				if route == "GET /metrics" {
					text = stripMetricValues(text)
				}
				for _, secret := range []string{southCampaign.Name, "7202", "8202", superDomainCampaign.Name, "7303", `"domainId":0`} {
					assert.NotContains(t, fmt.Sprint(response.Header(), text), secret, route)
				}
			}
		}
	}
	assertNoRouteLeaks()
	cause := errors.New(`cannot scan "South" of group 7202 in domain 8202`)
	server.Control.Fail(cause)
	server.Target.Fail(cause)
	assertNoRouteLeaks()
	requireProblem(t, newListCaller("8101").sendRequest(server, "GET ~/campaigns"), http.StatusServiceUnavailable)
}

// stripMetricValues strips the sample values, whose digits could match an ID by chance.
func stripMetricValues(exposition string) string {
	var names strings.Builder
	for requestLine := range strings.Lines(exposition) {
		names.WriteString(requestLine[:strings.LastIndex(requestLine, " ")])
	}
	return names.String()
}
