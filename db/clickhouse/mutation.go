package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	minMutationPollInterval = 20 * time.Millisecond
	maxMutationPollInterval = 2 * time.Second
)

// DeletePasses polls its mutation, so it needs no timeout, and a repeated call waits for the same mutation.
func (t *Target) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline store.DeadlineFunc) error {
	if err := t.checkCanDelete(ctx, kind); err != nil || passes.IsEmpty() {
		return err
	}
	if err := t.waitForDeletions(ctx, kind); err != nil {
		return err
	}
	count := newTableQuery("CountRowsToDelete", kind, newPassRangeParams(passes))
	var rowCount int64
	if err := t.queryRow(ctx, count, &rowCount); err != nil || rowCount == 0 {
		return err
	}
	deadline, err := getDeadline(ctx)
	if err != nil {
		return err
	}
	count.params["deadline"] = formatInt(deadline.Unix())
	// The server replaces now() with a literal on arrival, so every part and replica reaches the same decision.
	settings := ch.Settings{"mutations_sync": 0, "mutations_execute_nondeterministic_on_initiator": 1}
	mutationCtx := ch.Context(ctx, ch.WithParameters(count.params), ch.WithSettings(settings))
	if err := t.withConn(ctx, func(client ch.Conn) error { return client.Exec(mutationCtx, statements.Get("DeletePasses")) }); err != nil {
		return err
	}
	return t.waitForDeletions(ctx, kind)
}

// HasUnfinishedDeletion reports whether any replica has yet to finish a mutation of imported rows.
func (t *Target) HasUnfinishedDeletion(ctx context.Context, kind model.Kind) (bool, error) {
	deletion, err := t.getUnfinishedDeletion(ctx, kind)
	return deletion.id != "", err
}

// checkCanDelete returns an error if the account may not delete and poll, does not see every row, or a replica is inactive.
func (t *Target) checkCanDelete(ctx context.Context, kind model.Kind) error {
	table, err := t.describeTable(ctx, kind)
	if err != nil {
		return err
	}
	var isGranted uint8
	if err := t.queryRow(ctx, query{name: resolveStatementName("CheckDeleteGrant", kind)}, &isGranted); err != nil {
		return err
	}
	values := errcode.Values{Name: table.name}
	if isGranted == 0 {
		return t.wrapPermanentError(errcode.TargetGrantMissing.Errorf(values, "the account lacks ALTER DELETE on %s", table.name))
	}
	if table.readOnly {
		return t.wrapPermanentError(errcode.TargetAccountReadOnly.Errorf(values, "the account is read-only, and cannot delete from %s", table.name))
	}
	if _, err := t.getUnfinishedDeletion(ctx, kind); err != nil {
		return err
	}
	rowFilters, err := t.findRowFilters(ctx, kind)
	if err != nil || len(rowFilters) > 0 || table.engine != replicatedEngine {
		return cmp.Or(err, t.wrapPermanentError(inspect.JoinFailures(rowFilters)))
	}
	return t.checkReplicasActive(ctx, kind)
}

// unfinishedDeletion is the oldest mutation of imported rows that is not done. Its id is empty if there is none.
type unfinishedDeletion struct {
	id, failureReason string
	isReplicated      bool
}

func (t *Target) getUnfinishedDeletion(ctx context.Context, kind model.Kind) (deletion unfinishedDeletion, _ error) {
	table, err := t.getTableInfo(ctx, kind)
	if err != nil {
		return deletion, err
	}
	deletion.isReplicated = table.engine == replicatedEngine
	err = t.queryRow(ctx, query{name: "GetUnfinishedDeletion", params: newTableParams(kind)}, &deletion.id, &deletion.failureReason)
	if err == nil && deletion.id == "" && deletion.isReplicated {
		err = t.queryRow(ctx, query{name: "GetUnreplicatedDeletion", params: newTableParams(kind)}, &deletion.id)
	}
	return deletion, err
}

func (t *Target) waitForDeletions(ctx context.Context, kind model.Kind) error {
	for interval := minMutationPollInterval; ; interval = min(interval*3/2, maxMutationPollInterval) {
		deletion, err := t.getUnfinishedDeletion(ctx, kind)
		if err != nil || deletion.id == "" {
			return err
		}
		if deletion.failureReason != "" {
			return t.wrapError(errcode.MutationFailing.Errorf(errcode.Values{Name: deletion.id},
				"mutation %s of %s fails: %w", deletion.id, kind.TargetTable(), errors.New(deletion.failureReason)))
		}
		if deletion.isReplicated {
			if err := t.checkReplicasActive(ctx, kind); err != nil {
				return err
			}
		}
		if err := retry.Sleep(ctx, interval); err != nil {
			return t.wrapError(err)
		}
	}
}
