package admin_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Test campaigns. Their IDs in the control database are 1 to 4, in declaration order.
var (
	northCampaign       = admintest.Campaign{GroupID: 7101, Kind: model.Speed, Name: "North", DomainID: 8101, DailyDeviceCounts: []int{2, 3, 0, 1}}
	southCampaign       = admintest.Campaign{GroupID: 7202, Kind: model.Speed, Name: "South", DomainID: 8202, DailyDeviceCounts: []int{1}}
	superDomainCampaign = admintest.Campaign{GroupID: 7303, Kind: model.Speed, Name: "Headquarters", DomainID: -1, DailyDeviceCounts: []int{1}}
	latencyCampaign     = admintest.Campaign{GroupID: 7404, Kind: model.Latency, DomainID: 8101, DailyDeviceCounts: []int{2}}
)

func newPopulatedServer(t *testing.T, options ...admintest.Option) *admintest.Server {
	server := admintest.NewServer(t, options...)
	server.AddCampaigns(northCampaign, southCampaign, superDomainCampaign, latencyCampaign)
	return server
}

func newImportedServer(t *testing.T) *admintest.Server {
	server := newPopulatedServer(t)
	server.RunImport()
	return server
}

// caller holds request headers as alternating names and values.
type caller []string

var (
	anonymousCaller = caller{}
	tokenOnlyCaller = caller{"Authorization", "Bearer " + admintest.Token}
	adminCaller     = tokenOnlyCaller.withHeaders(admin.ScopeHeader, "ALL")
)

func newListCaller(domains string) caller {
	return tokenOnlyCaller.withHeaders(admin.ScopeHeader, "LIST", admin.DomainsHeader, domains)
}

func (c caller) withHeaders(headers ...string) caller {
	return append(append(caller{}, c...), headers...)
}

// newRequest parses a request line such as "GET /healthz", replacing ~ with admin.Prefix.
func (c caller) newRequest(requestLine string) *http.Request {
	method, rest, _ := strings.Cut(strings.Replace(requestLine, "~", admin.Prefix, 1), " ")
	target, body, _ := strings.Cut(rest, " ")
	request := httptest.NewRequestWithContext(context.Background(), method, target, strings.NewReader(body))
	for i := 0; i < len(c); i += 2 {
		request.Header.Add(c[i], c[i+1])
	}
	return request
}

func (c caller) sendRequest(server *admintest.Server, requestLine string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	server.Handler.ServeHTTP(response, c.newRequest(requestLine))
	return response
}

func decodeBody[Body any](t *testing.T, response *httptest.ResponseRecorder, status int) (body Body) {
	t.Helper()
	require.Equal(t, status, response.Code, response.Body.String())
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &body))
	return body
}

func decodeItems[Item any](t *testing.T, response *httptest.ResponseRecorder) []Item {
	t.Helper()
	list := decodeBody[admin.List[Item]](t, response, http.StatusOK)
	require.NotNil(t, list.Items)
	return list.Items
}

// requireProblem asserts that the response is a problem document with the given status, and returns its detail.
func requireProblem(t *testing.T, response *httptest.ResponseRecorder, status int) string {
	t.Helper()
	return decodeProblem(t, response, status).Detail
}

// assertInvalidParameter asserts that the response is a 400 for the parameter or header name.
func assertInvalidParameter(t *testing.T, response *httptest.ResponseRecorder, name, message string) {
	t.Helper()
	problem := decodeProblem(t, response, http.StatusBadRequest)
	require.Equal(t, errcode.ParameterInvalid, problem.Code, message)
	require.Equal(t, name, problem.Values.Name, message)
}

func decodeProblem(t *testing.T, response *httptest.ResponseRecorder, status int) admin.Problem {
	t.Helper()
	problem := decodeBody[admin.Problem](t, response, status)
	require.Equal(t, "application/problem+json", response.Header().Get("Content-Type"))
	require.Equal(t, status, problem.Status)
	require.NotEmpty(t, problem.Detail)
	return problem
}

// listRoutes returns the registered routes, except HEAD, as request lines.
func listRoutes(server *admintest.Server) (requestLines []string) {
	for _, route := range server.Handler.(*gin.Engine).Routes() {
		if route.Method != http.MethodHead {
			requestLines = append(requestLines, route.Method+" "+route.Path)
		}
	}
	return requestLines
}

func listProtectedRoutes(server *admintest.Server) (requestLines []string) {
	for _, requestLine := range listRoutes(server) {
		if strings.Contains(requestLine, admin.Prefix) {
			requestLines = append(requestLines, strings.Replace(requestLine, ":id", "1", 1))
		}
	}
	return requestLines
}

func requireNothingStarted(t *testing.T, server *admintest.Server) {
	t.Helper()
	for _, status := range server.WaitUntilStopped() {
		require.Nil(t, status.PassID)
	}
}
