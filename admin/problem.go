package admin

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

// ProblemType is the media type of every error.
const ProblemType = "application/problem+json"

// Problem is the body of every error response, as defined by RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Code is set if the cause has one. Detail then joins Message, which is the cause alone, and Fix.
	Code    errcode.Code   `json:"code,omitempty"`
	Values  errcode.Values `json:"values,omitzero"`
	Message string         `json:"message,omitempty"`
	Fix     string         `json:"fix,omitempty"`
}

func writeProblem(c *gin.Context, status int, detail string) {
	sendProblem(c, Problem{Status: status, Detail: detail})
}

// writeError responds with err's message, fix and code.
func writeError(c *gin.Context, status int, err error) {
	problem := Problem{Status: status, Detail: strings.ReplaceAll(advice.FormatError(err), "\n", "; ")}
	if coded := errcode.Find(err); coded.Code != "" {
		problem.Code = coded.Code
		problem.Values = coded.Values
		problem.Message = err.Error()
		problem.Fix = advice.FormatFix(coded.Code, coded.Values)
	}
	sendProblem(c, problem)
}

func sendProblem(c *gin.Context, problem Problem) {
	problem.Type = "about:blank"
	problem.Title = http.StatusText(problem.Status)
	c.Header("Content-Type", ProblemType)
	c.AbortWithStatusJSON(problem.Status, problem)
}

// writeServiceError responds with 409 for a conflict, and otherwise with 503.
func (a *api) writeServiceError(c *gin.Context, err error) {
	if errcode.IsConflict(err) {
		writeError(c, http.StatusConflict, err)
		return
	}
	a.writeUnavailable(c, err)
}

// writeUnavailable responds with 503 for a database error. A driver's message can contain data from any
// domain, so only callers with scope ALL receive it.
func (a *api) writeUnavailable(c *gin.Context, err error) {
	if c.Request.Context().Err() == nil {
		a.Log.Warn("request failed", "route", c.FullPath(), "error", err)
	}
	if getScope(c).allDomains {
		writeError(c, http.StatusServiceUnavailable, err)
		return
	}
	writeProblem(c, http.StatusServiceUnavailable, "control database query failed; see the server log")
}
