package admin

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Throttle holds the operator's pause flag and rate limit, which apply to all commands that read results.
type Throttle struct {
	Paused bool `json:"paused"`
	// MaxRowsPerSecond is 0 for no limit, and nil where each process's own setting applies.
	MaxRowsPerSecond *int64 `json:"maxRowsPerSecond"`
	// ConfiguredRate is the server's own setting, and nil if the status was read without a server.
	ConfiguredRate *int64 `json:"configuredMaxRowsPerSecond,omitempty"`
}

// ThrottleChange is a partial update of Throttle. Nil fields are left unchanged.
type ThrottleChange struct {
	Paused *bool
	Rate   *Rate
}

// Apply stores the change for all instances. It sets Rate first, so that a resume uses the new limit.
func (change ThrottleChange) Apply(ctx context.Context, service *pipeline.Service) error {
	if change.Rate != nil {
		if err := service.SetRate(ctx, sql.NullInt64(*change.Rate)); err != nil {
			return err
		}
	}
	if change.Paused == nil {
		return nil
	}
	return service.SetPaused(ctx, *change.Paused)
}

// Rate is a limit in rows per second. Zero means unlimited; NULL selects each process's own setting.
type Rate sql.NullInt64

const maxRate = math.MaxInt32

var groupedDigitsPattern = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)

// ParseRate parses an integer, "unlimited" or "default". It rejects 0, which could be intended as a pause.
func ParseRate(text string) (Rate, error) {
	normalizedText := strings.ToLower(strings.TrimSpace(text))
	switch {
	case normalizedText == "default":
		return Rate{}, nil
	case normalizedText == "unlimited":
		return Rate{Valid: true}, nil
	case groupedDigitsPattern.MatchString(normalizedText):
		normalizedText = strings.ReplaceAll(normalizedText, ",", "")
	}
	rowsPerSecond, err := strconv.ParseInt(normalizedText, 10, 64)
	if err != nil || rowsPerSecond < 1 || rowsPerSecond > maxRate {
		return Rate{}, fmt.Errorf("%.40q is not an integer from 1 to %d, unlimited or default; to read nothing, pause", text, maxRate)
	}
	return Rate{Int64: rowsPerSecond, Valid: true}, nil
}

// String returns r in the format that [ParseRate] accepts.
func (r Rate) String() string {
	switch {
	case !r.Valid:
		return "default"
	case r.Int64 == 0:
		return "unlimited"
	}
	return strconv.FormatInt(r.Int64, 10)
}

func (a *api) updateThrottle(c *gin.Context) {
	q := newQueryParser(c)
	change := ThrottleChange{Paused: q.parseOptionalBool("paused"), Rate: q.parseRate("maxRowsPerSecond")}
	if len(q.values) == 0 {
		q.addErrorf("query", "query must set paused, maxRowsPerSecond or both")
	}
	if !q.validateStrict() {
		return
	}
	if err := change.Apply(c.Request.Context(), a.Service); err != nil {
		a.writeUnavailable(c, err)
		return
	}
	a.Log.Info("throttle updated", "to", q.values.Encode(), "caller", c.RemoteIP())
	a.writeStatus(c, http.StatusOK, model.Kinds())
}
