package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// ConfirmQuorum queries Keeper. A part with a pending quorum is already readable on the replica
// that accepted it, and is dropped on all replicas if that one is lost.
func (t *Target) ConfirmQuorum(ctx context.Context, kind model.Kind, batch model.BatchID) error {
	table, err := t.getTableInfo(ctx, kind)
	if err != nil || !table.usesQuorum() {
		return err
	}
	parts, err := t.collectRows(ctx, newTableQuery("ListBatchParts", kind, newBatchParams(batch)), scanText)
	if err != nil {
		return err
	}
	var path string
	if err := t.queryRow(ctx, query{name: "GetKeeperPath", params: newTableParams(kind)}, &path); err != nil {
		return err
	}
	var state quorumState
	stateQuery := query{name: "ListPartsWithoutQuorum", params: ch.Parameters{"path": path}}
	if err := t.queryRow(ctx, stateQuery, &state.isInKeeper, &state.pendingParts, &state.failedParts); err != nil {
		return err
	}
	err = t.wrapError(state.checkParts(parts))
	if errors.Is(err, errcode.QuorumPending) {
		return t.addInactiveReplicas(ctx, kind, err)
	}
	return err
}

// quorumState is what Keeper records about a table's inserts.
type quorumState struct {
	isInKeeper                bool
	pendingParts, failedParts []string
}

// checkParts compares block ranges, because a merge or a mutation renames a part while its quorum is pending.
func (s quorumState) checkParts(batchParts []string) error {
	if !s.isInKeeper {
		return permanentError{errcode.QuorumUnknown.Errorf(errcode.Values{}, "a quorum cannot be confirmed: the table is not in the server's default Keeper")}
	}
	droppedErr := errors.New("a batch was dropped before it reached its quorum")
	if len(batchParts) == 0 {
		return droppedErr
	}
	for _, part := range batchParts {
		blocks, err := parseBlockRange(part)
		if err != nil {
			return permanentError{err}
		}
		for _, pendingPart := range s.pendingParts {
			if pendingBlocks, err := parseBlockRange(pendingPart); err != nil || blocks.Contains(pendingBlocks.First) {
				return errcode.QuorumPending.Errorf(errcode.Values{}, "part %s has not reached its insert quorum", pendingPart)
			}
		}
		// Failed parts stay listed, and later merges span their block numbers, so only an equal range counts.
		for _, failedPart := range s.failedParts {
			if failedBlocks, _ := parseBlockRange(failedPart); failedBlocks == blocks {
				return droppedErr
			}
		}
	}
	return nil
}

// parseBlockRange parses a part name of an unpartitioned table: all_FIRST_LAST_LEVEL, with an optional _MUTATION.
func parseBlockRange(part string) (blocks idrange.Range, _ error) {
	if _, err := fmt.Sscanf(strings.ReplaceAll(part, "_", " "), "all %d %d", &blocks.First, &blocks.Last); err != nil {
		return idrange.Range{First: -1, Last: -1}, fmt.Errorf("parse part name %q: %w", part, err)
	}
	return blocks, nil
}

func scanText(rows driver.Rows, text *string) error { return rows.Scan(text) }
