package clickhouse

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// query is a named statement and the values of its server-side parameters.
type query struct {
	name   string
	params ch.Parameters
	kind   model.Kind // set for a read of a result table, which must observe every acknowledged insert
}

// newTableQuery returns a query on the table of kind, using the kind-specific statement if one exists.
func newTableQuery(name string, kind model.Kind, params ch.Parameters) query {
	params["table"] = kind.TargetTable()
	return query{resolveStatementName(name, kind), params, kind}
}

func resolveStatementName(name string, kind model.Kind) string {
	if kindName := name + string(kind[:1]) + strings.ToLower(string(kind[1:])); statements[kindName] != "" {
		return kindName
	}
	return name
}

func formatInt[T int64 | uint32](n T) string { return strconv.FormatInt(int64(n), 10) }

func formatArray(ids []int64) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = formatInt(id)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// forEachRow runs q and calls scan for every row. It never calls scan after it has returned.
func (t *Target) forEachRow(ctx context.Context, q query, scan func(driver.Rows) error) error {
	table, err := t.getTableInfo(ctx, q.kind)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var scanMutex sync.Mutex
	defer func() {
		cancel()
		scanMutex.Lock()
		defer scanMutex.Unlock()
	}()
	settings := ch.Settings{}
	// A read-only account can neither set this nor sync a replica. It can only verify, where replica lag appears as missing rows.
	if table.engine == cloudEngine && !table.readOnly {
		settings["select_sequential_consistency"] = 1
	}
	needsSync := table.engine == replicatedEngine && !table.readOnly
	if needsSync {
		settings["allow_experimental_parallel_reading_from_replicas"] = 0 // The other replicas are not synced.
	}
	ctx = ch.Context(ctx, ch.WithParameters(q.params), ch.WithSettings(settings))
	var isSyncing atomic.Bool
	err = t.withClient(ctx, func(client *client) error {
		if needsSync {
			isSyncing.Store(true)
			if err := syncReplica(ctx, client, q.kind); err != nil {
				return err
			}
			isSyncing.Store(false)
			defer client.pinConnection()()
		}
		rows, err := client.Query(ctx, statements.Get(q.name))
		if err != nil {
			return fmt.Errorf("query %s: %w", q.name, err)
		}
		defer rows.Close()
		for rows.Next() {
			scanMutex.Lock()
			err = ctx.Err()
			if err == nil {
				if scanErr := scan(rows); scanErr != nil {
					err = permanentError{fmt.Errorf("scan row of %s: %w", q.name, scanErr)}
				}
			}
			scanMutex.Unlock()
			if err != nil {
				return err
			}
		}
		return rows.Err()
	})
	// A sync waits for every queued fetch, even of a part that only an inactive replica has.
	if isSyncing.Load() && isTimeout(err) {
		return t.addInactiveReplicas(ctx, q.kind, err)
	}
	return err
}

// insertBlock runs a single-block INSERT, overriding any profile that would delay, split or duplicate it.
func (t *Target) insertBlock(ctx context.Context, kind model.Kind, token string, send func(context.Context, ch.Conn) error) error {
	table, err := t.getTableInfo(ctx, kind)
	if err != nil {
		return err
	}
	settings := ch.Settings{"async_insert": 0, "insert_deduplicate": 1, "insert_deduplication_token": token, "max_insert_block_size": math.MaxInt32}
	if table.usesDefaultQuorum() {
		settings["insert_quorum"] = "auto"
	}
	if table.canSplitBlocks {
		settings["use_strict_insert_block_limits"] = 0
	}
	ctx = ch.Context(ctx, ch.WithSettings(settings))
	err = t.withConn(ctx, func(client ch.Conn) error { return send(ctx, client) })
	switch {
	case isTimeout(err):
		return errcode.BatchTimedOut.Errorf(errcode.Values{}, "a batch was not acknowledged before its deadline: %w: %w", store.ErrQueryTimeout, err)
	case isTooLarge(err):
		return retry.MarkTransient(errcode.BatchTooLarge.Errorf(errcode.Values{}, "a batch was not stored: %w", err))
	case getErrorCode(err) == codeTooFewReplicas:
		return t.addInactiveReplicas(ctx, kind, err)
	}
	return err
}

// collectRows returns every row of the query.
func (t *Target) collectRows[T any](ctx context.Context, q query, scan func(driver.Rows, *T) error) ([]T, error) {
	var items []T
	var item T
	err := t.forEachRow(ctx, q, func(rows driver.Rows) error {
		err := scan(rows, &item)
		items = append(items, item)
		return err
	})
	return items, err
}

// queryRow scans the single row of an aggregate query into destinations.
func (t *Target) queryRow(ctx context.Context, q query, destinations ...any) error {
	var rowCount int
	err := t.forEachRow(ctx, q, func(rows driver.Rows) error {
		rowCount++
		return rows.Scan(destinations...)
	})
	if err == nil && rowCount != 1 {
		return t.wrapError(fmt.Errorf("query %s returned %d rows, expected 1", q.name, rowCount))
	}
	return err
}

func scanInt(rows driver.Rows, n *int64) error { return rows.Scan(n) }
