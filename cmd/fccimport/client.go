package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// These exceed the server's database timeouts, so that the client receives the server's error message.
const (
	readTimeout  = 45 * time.Second
	startTimeout = 100 * time.Second
)

func newClientFlags(commandFlags ...cli.Flag) []cli.Flag {
	return append(append(commandFlags, newKindFlag(), newJSONFlag()), newSettingFlags(serverURL, adminToken)...)
}

// client calls the admin API for the kinds selected by --kind.
type client struct {
	baseURL *url.URL
	token   string
	kinds   []model.Kind
}

func newClient(cmd *cli.Command) (*client, error) {
	kinds, kindErr := parseKindsFlag(cmd)
	token, tokenErr := adminToken.getRequired(cmd)
	baseURL, urlErr := url.Parse(serverURL.getOptional(cmd))
	if urlErr != nil || baseURL.Scheme != "http" && baseURL.Scheme != "https" || baseURL.Host == "" || baseURL.User != nil || baseURL.RawQuery != "" {
		// The error omits the value, which may contain a password.
		urlErr = serverURL.errorf("it must look like %s, with no account and no query", serverURL.defaultValue)
	}
	return &client{baseURL, token, kinds}, errors.Join(kindErr, tokenErr, urlErr)
}

// responseError is an HTTP error response, or a response with an unexpected body.
type responseError struct {
	statusCode int
	detail     string
}

func (e responseError) Error() string {
	return fmt.Sprintf("%s (HTTP %d)", sanitizeText(e.detail), e.statusCode)
}

func (c *client) getStatus(ctx context.Context) (admin.Status, error) {
	return c.requestStatus(ctx, http.MethodGet, "status", url.Values{})
}

func (c *client) stopImport(ctx context.Context) (admin.Status, error) {
	return c.requestStatus(ctx, http.MethodPost, "stop", url.Values{})
}

func (c *client) updateThrottle(ctx context.Context, change admin.ThrottleChange) (admin.Status, error) {
	query := url.Values{}
	if change.Paused != nil {
		query.Set("paused", strconv.FormatBool(*change.Paused))
	}
	if change.Rate != nil {
		query.Set("maxRowsPerSecond", change.Rate.String())
	}
	return c.requestStatus(ctx, http.MethodPut, "throttle", query)
}

func (c *client) listPasses(ctx context.Context, page store.Page) ([]pipeline.PassRecord, error) {
	query := url.Values{"limit": {strconv.FormatInt(page.Limit, 10)}, "offset": {strconv.FormatInt(page.Offset, 10)}}
	body, err := c.sendRequest(ctx, http.MethodGet, "passes", query)
	return body.Items, err
}

// requestStatus sends a request to a route that responds with an admin.Status.
func (c *client) requestStatus(ctx context.Context, method, route string, query url.Values) (admin.Status, error) {
	body, err := c.sendRequest(ctx, method, route, query)
	return body.Status, err
}

// responseBody is the union of the response bodies: a status, a list of passes or a problem.
type responseBody struct {
	admin.Status
	Items  []pipeline.PassRecord `json:"items"`
	Detail string                `json:"detail"`
}

func (c *client) sendRequest(ctx context.Context, method, route string, query url.Values) (responseBody, error) {
	if len(c.kinds) == 1 {
		query.Set("kind", string(c.kinds[0]))
	}
	requestURL := c.baseURL.JoinPath(admin.Prefix, route)
	requestURL.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, requestURL.String(), http.NoBody)
	if err != nil {
		return responseBody{}, fmt.Errorf("build request %s %s: %w", method, route, err)
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set(admin.ScopeHeader, admin.ScopeAll)
	// Following a redirect would turn a POST into a GET.
	httpClient := http.Client{Timeout: readTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if method == http.MethodPost {
		httpClient.Timeout = startTimeout
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return responseBody{}, errcode.ServerUnreachable.Errorf(errcode.Values{}, "no response from %s: %s", c.baseURL, sanitizeText(errors.Unwrap(err).Error()))
	}
	defer func() { _ = response.Body.Close() }() // Read-only, so a close error loses no data.
	var body responseBody
	err = json.NewDecoder(response.Body).Decode(&body)
	if err != nil || response.StatusCode > http.StatusAccepted || body.Imports == nil && body.Items == nil {
		if body.Detail != "" {
			return responseBody{}, responseError{response.StatusCode, body.Detail}
		}
		return responseBody{}, errcode.ServerUnrecognized.Errorf(errcode.Values{}, "unexpected response from %s: %w",
			c.baseURL, responseError{response.StatusCode, "not an fccimport server"})
	}
	return body, nil
}

func (*client) close() {}
