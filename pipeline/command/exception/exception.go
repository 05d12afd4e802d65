// Package exception records an operator's decisions about individual source rows: to exclude a row
// that is not stored, or to accept the difference of a stored row.
//
// A change cannot race with a pass. It sets a new claim and revision on the import state without
// marking it as running, and its writes are no-ops once the state has changed again.
package exception

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const maxListedIDs = 20

// Editor changes the exceptions of one kind.
type Editor struct {
	kind    model.Kind
	config  pipeline.Config
	policy  *retry.Policy
	control store.Control
	writer  store.ExceptionWriter
}

// NewEditor takes the stores and the settings from config. writer must be config's control database.
func NewEditor(config pipeline.Config, writer store.ExceptionWriter, kind model.Kind) *Editor {
	config.StaleAfter = cmp.Or(config.StaleAfter, pipeline.DefaultStaleAfter)
	policy := config.NewPolicy(kind)
	return &Editor{kind, config, policy, store.NewRetryingControl(config.Control, policy), store.NewRetryingExceptionWriter(writer, policy)}
}

// Outcome is the result of a change.
type Outcome struct {
	// Changed are the exceptions that were added or withdrawn.
	Changed []model.Exception
	// Unchanged are the ids that had the same exception already.
	Unchanged []int64
	Backlog   model.Backlog
}

// change contains one command's writes and the import states on which they are based.
type change struct {
	states           []model.ImportState
	current          *model.ImportState
	activeExceptions map[int64]model.Exception // by result id
	additions        []model.Exception
	withdrawals      []model.Exception
	auditInfo        model.AuditInfo // of the withdrawals
}

// Add creates an exception for each of ids, which must be ascending. If any id is rejected, it adds none.
func (e *Editor) Add(ctx context.Context, ids []int64, auditInfo model.AuditInfo) (Outcome, error) {
	c, err := e.beginChange(ctx)
	if err != nil {
		return Outcome{}, err
	}
	reader, err := e.newReader(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	inspections, err := e.inspectRows(ctx, reader, ids)
	if err != nil {
		return Outcome{}, err
	}
	c.auditInfo = model.AuditInfo{By: auditInfo.By, Reason: "replaced by a new exception"}
	var unknownIDs, matchingIDs, unchangedIDs []int64
	for _, row := range inspections {
		addition := model.Exception{Kind: e.kind, ResultID: row.id, Type: model.Excluded, Fingerprint: row.fingerprint, Detail: row.detail, Added: auditInfo}
		if row.isStored {
			addition.Type = model.DifferenceAccepted
		}
		switch existing, found := c.activeExceptions[row.id]; {
		case found && existing.Type == addition.Type && existing.Fingerprint == addition.Fingerprint:
			unchangedIDs = append(unchangedIDs, row.id)
		case !row.isStored && !row.isInSource:
			unknownIDs = append(unknownIDs, row.id)
		case row.isStored && row.fingerprint == "":
			matchingIDs = append(matchingIDs, row.id)
		case found:
			c.additions = append(c.additions, addition)
			c.withdrawals = append(c.withdrawals, existing)
		default:
			c.additions = append(c.additions, addition)
		}
	}
	err = errors.Join(
		e.rejectIDs(errcode.ExceptionIDUnknown, unknownIDs, "neither "+e.kind.SourceTable()+" nor ClickHouse has"),
		e.rejectIDs(errcode.ExceptionNoDifference, matchingIDs, "there is no difference to accept for"))
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := e.applyChange(ctx, c, c.additions)
	outcome.Unchanged = unchangedIDs
	return outcome, err
}

// Withdraw withdraws the active exception of each of ids (ascending). If any id has none, it withdraws none.
func (e *Editor) Withdraw(ctx context.Context, ids []int64, auditInfo model.AuditInfo) (Outcome, error) {
	c, err := e.beginChange(ctx)
	if err != nil {
		return Outcome{}, err
	}
	c.auditInfo = auditInfo
	var unknownIDs []int64
	for _, id := range ids {
		if existing, found := c.activeExceptions[id]; found {
			c.withdrawals = append(c.withdrawals, existing)
		} else {
			unknownIDs = append(unknownIDs, id)
		}
	}
	if err := e.rejectIDs(errcode.ExceptionNotFound, unknownIDs, fmt.Sprintf("there is no active %s exception for", e.kind)); err != nil {
		return Outcome{}, err
	}
	return e.applyChange(ctx, c, c.withdrawals)
}

// rejectIDs returns a conflict that lists ids after cause, or nil if there are none.
func (e *Editor) rejectIDs(code errcode.Code, ids []int64, cause string) error {
	if len(ids) == 0 {
		return nil
	}
	values := errcode.Values{Kind: string(e.kind), Count: int64(len(ids)), IDs: ids[:min(len(ids), maxListedIDs)]}
	list := idrange.FormatIDs(values.IDs)
	if len(ids) > maxListedIDs {
		list += fmt.Sprintf(" and %d more", len(ids)-maxListedIDs)
	}
	return code.Conflictf(values, "%s the id(s) %s; nothing was changed", cause, list)
}

func (e *Editor) beginChange(ctx context.Context) (*change, error) {
	states, err := e.control.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	c := &change{states: states, current: state.SelectKind(states, e.kind), activeExceptions: map[int64]model.Exception{}}
	if err := cmp.Or(c.current.CheckNoUndo(), state.CheckAvailable(c.current, e.config.StaleAfter)); err != nil {
		return nil, err
	}
	if c.current.Pending.Exists() {
		return nil, errcode.ExceptionBatchPending.Conflictf(errcode.Values{Kind: string(e.kind)}, "a %s batch is pending, so the stored ids are not known", e.kind)
	}
	if err := e.checkAccounting(ctx, c.current); err != nil {
		return nil, err
	}
	exceptions, err := e.control.ListExceptions(ctx, e.kind, store.AllRecords)
	for _, exception := range exceptions {
		if exception.IsActive() {
			c.activeExceptions[exception.ResultID] = exception
		}
	}
	return c, err
}

// checkAccounting returns an error unless ClickHouse holds the recorded rows. Otherwise a lost or hidden row would be taken for backlog.
func (e *Editor) checkAccounting(ctx context.Context, current *model.ImportState) error {
	history, err := state.LoadHistoryOf(ctx, e.control, current)
	if err != nil {
		return err
	}
	accounting, err := state.LoadAccounting(ctx, e.control, store.NewRetryingTarget(e.config.Target, e.policy), history)
	if err != nil {
		return err
	}
	return accounting.Check()
}

func (e *Editor) newReader(ctx context.Context, c *change) (*read.Reader, error) {
	return e.config.NewReader(ctx, e.policy, c.states, e.kind)
}
