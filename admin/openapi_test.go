package admin_test

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func loadDocument(t *testing.T, server *admintest.Server) *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData(anonymousCaller.sendRequest(server, "GET /openapi.yaml").Body.Bytes())
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	return document
}

func indexOperations(document *openapi3.T) map[string]*openapi3.Operation {
	operationsByRoute := map[string]*openapi3.Operation{}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			operationsByRoute[method+" "+strings.Replace(path, "{id}", ":id", 1)] = operation
		}
	}
	return operationsByRoute
}

func TestOpenAPIMatchesRegisteredRoutes(t *testing.T) {
	server := admintest.NewServer(t)
	document := loadDocument(t, server)
	documentedRoutes := []string{"GET /assets/:name"} // part of the page
	for route := range indexOperations(document) {
		documentedRoutes = append(documentedRoutes, route)
	}
	assert.ElementsMatch(t, listRoutes(server), documentedRoutes)
	assert.Contains(t, document.Paths.Value(admin.Prefix+"/start").Post.Description, "model is today's")
	limit := document.Components.Parameters["limit"].Value.Schema.Value
	assert.InDelta(t, admin.MaxLimit, *limit.Max, 0)
	assert.EqualValues(t, admin.DefaultLimit, limit.Default)
}

func TestOpenAPIMatchesParsedParameters(t *testing.T) {
	server := newImportedServer(t)
	for route, operation := range indexOperations(loadDocument(t, server)) {
		for _, name := range []string{"kind", "before", "acceptLoss", "limit", "offset", "q", "paused", "maxRowsPerSecond",
			"acceptViewsChange", "expectedRevision", "expectedPassId"} {
			// The server reports a duplicate only for parameters that the handler reads.
			response := adminCaller.sendRequest(server, strings.Replace(route, ":id", "1", 1)+"?"+name+"&"+name)
			isRead := strings.Contains(response.Body.String(), name+" is given 2 times")
			assert.Equal(t, isRead, operation.Parameters.GetByInAndName("query", name) != nil, "%s of %s", name, route)
		}
	}
}

// contractChecker validates responses against the OpenAPI document and records each route and status seen.
type contractChecker struct {
	t             *testing.T
	server        *admintest.Server
	document      *openapi3.T
	seenResponses map[string]bool
}

func (c *contractChecker) checkResponse(requester caller, requestLine string) {
	c.t.Helper()
	request := requester.newRequest(requestLine)
	response := requester.sendRequest(c.server, requestLine)
	route := request.Method + " " + regexp.MustCompile(`/\d+`).ReplaceAllString(request.URL.Path, "/:id")
	c.seenResponses[route+" "+strconv.Itoa(response.Code)] = true
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: request, Route: &routers.Route{Spec: c.document, Operation: indexOperations(c.document)[route]},
		},
		Status: response.Code, Header: response.Header(), Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	assert.NoError(c.t, openapi3filter.ValidateResponse(c.t.Context(), input.SetBodyBytes(response.Body.Bytes())), requestLine)
}

func (c *contractChecker) checkAllRoutes(requester caller, method, id, query string) {
	c.t.Helper()
	for route := range indexOperations(c.document) {
		if strings.HasPrefix(route, method) {
			c.checkResponse(requester, strings.Replace(route, ":id", id, 1)+query)
		}
	}
}

// forbidAdditionalProperties recursively forbids additional properties, which the published document must allow.
func forbidAdditionalProperties(schema *openapi3.Schema) {
	if len(schema.Properties) > 0 {
		schema.WithoutAdditionalProperties()
	}
	for _, property := range schema.Properties {
		forbidAdditionalProperties(property.Value)
	}
}

func TestOpenAPIResponsesAreCoveredAndMatchSchema(t *testing.T) {
	server := newPopulatedServer(t)
	c := &contractChecker{t, server, loadDocument(t, server), map[string]bool{}}
	for _, schema := range c.document.Components.Schemas {
		forbidAdditionalProperties(schema.Value)
	}
	c.checkAllRoutes(adminCaller, http.MethodGet, "1", "")
	c.checkAllRoutes(anonymousCaller, "", "1", "")
	c.checkAllRoutes(tokenOnlyCaller, "", "1", "")
	c.checkAllRoutes(adminCaller, "", "1", "?kind=neither")

	server.Target.BlockFinalize()
	c.checkResponse(adminCaller, "POST ~/start")
	waitForRowCount(t, server, 8)
	c.checkAllRoutes(adminCaller, http.MethodGet, "1", "")
	c.checkResponse(adminCaller, "POST ~/start")
	c.checkResponse(adminCaller, "POST ~/backfill")
	server.Target.UnblockFinalize()
	server.WaitUntilStopped()
	c.checkResponse(adminCaller, "POST ~/backfill")
	server.WaitUntilStopped()
	server.ExcludeResult(98, "junk")
	server.BeginTask(model.VerificationTask, model.TaskScope{PassIDs: []int64{1}}).Finish(model.TaskFailed, "1 row differs")
	server.BeginTask(model.ArchiveTask, model.TaskScope{})
	c.checkResponse(adminCaller, "POST ~/stop?kind=speed&expectedPassId=99")
	c.checkResponse(adminCaller, "PUT ~/throttle?maxRowsPerSecond=unlimited")
	server.Source.PutRows(model.Latency, model.Row{ID: 99})
	server.RunImport()
	c.checkAllRoutes(adminCaller, http.MethodGet, "4", "")
	c.checkResponse(adminCaller, "POST ~/stop")

	server.Control.Fail(errors.New("down"))
	server.Target.Fail(errors.New("down"))
	c.checkResponse(adminCaller, "PUT ~/throttle?paused=false")
	waitForReadiness(t, server, http.StatusServiceUnavailable)
	c.checkAllRoutes(adminCaller, "", "1", "")

	var untestedResponses []string
	for route, operation := range indexOperations(c.document) {
		for status := range operation.Responses.Map() {
			untestedResponses = append(untestedResponses, route+" "+status)
		}
	}
	assert.Empty(t, slices.DeleteFunc(untestedResponses, func(response string) bool { return c.seenResponses[response] }))
}
