package admin

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Exception is an operator's decision to exclude a source row or to accept its difference.
type Exception struct {
	ID        int64               `json:"id"`
	Kind      model.Kind          `json:"kind"`
	ResultID  int64               `json:"resultId"`
	Type      model.ExceptionType `json:"type"`
	Detail    string              `json:"detail"`
	Added     AuditInfo           `json:"added"`
	Withdrawn *AuditInfo          `json:"withdrawn"` // nil while the exception is active
}

// AuditInfo records the author, time and reason of a decision.
type AuditInfo struct {
	By     string       `json:"by"`
	At     time.Time    `json:"at"`
	Reason string       `json:"reason"`
	Login  *model.Login `json:"login"` // nil if an earlier version recorded the decision
}

// NewException converts e to its API representation.
func NewException(e model.Exception) Exception {
	toAuditInfo := func(s model.AuditInfo) AuditInfo {
		return AuditInfo{s.By, s.At.UTC(), s.Reason, model.Optional(s.Login)}
	}
	return Exception{
		ID: e.ID, Kind: e.Kind, ResultID: e.ResultID, Type: e.Type, Detail: e.Detail,
		Added: toAuditInfo(e.Added), Withdrawn: model.PointerIf(toAuditInfo(e.Withdrawn), !e.IsActive()),
	}
}

func (a *api) listExceptions(c *gin.Context) {
	q := newQueryParser(c)
	kind := toKindFilter(q.parseKinds())
	page := q.parsePage()
	if !q.validateParams() {
		return
	}
	if exceptions, ok := a.queryCatalog(c, a.Exceptions.ListExceptions, kind, page); ok {
		c.JSON(http.StatusOK, newList(exceptions, NewException))
	}
}
