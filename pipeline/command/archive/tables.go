package archive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const (
	importTable = "fcc_legacy_import"
	passTable   = "fcc_legacy_pass"
	viewsTable  = "fcc_legacy_views"
	anchorTable = "fcc_test"
	taskTable   = "fcc_legacy_task"
)

// controlTable is a table of the snapshot.
type controlTable struct {
	store.ControlTable
	// getPart groups the rows into files, so that a day's changes touch few of them.
	getPart func(table.Row) int64
	// isExplained reports whether the import itself can have made a change.
	isExplained func(*recordChange) bool
}

// controlTables are in the order of reading: the import state is the oldest part of a snapshot, as after a crash,
// and a record precedes those that it refers to.
var controlTables = []controlTable{
	{store.ControlTable{Name: importTable, Key: []string{"kind"}, IsSeeded: true}, getSinglePart, isImportChangeExplained},
	{store.ControlTable{
		Name: "fcc_test_device", Key: []string{"test_id", "cpe_id"}, Columns: strings.Fields("test_id cpe_id serial manufacturer model"),
	}, newPartByID("test_id", 4), isDeviceChangeExplained},
	{store.ControlTable{
		Name: "fcc_activation", Key: []string{"id"}, HasIdentity: true,
		Columns: strings.Fields(`id test_id domain_id source state command_seq legacy_window_start window_start_at window_end_at
			started_at finished_at device_count`),
	}, newPartByID("id", 4096), isActivationChangeExplained},
	{store.ControlTable{
		Name: anchorTable, Key: []string{"id"}, HasIdentity: true,
		Columns: strings.Fields(`id name source state domain_id legacy_ug_id legacy_result_kind legacy_window_seconds duration_seconds
			download_url upload_url ping_host download_connections upload_connections upload_file_size reactivation`),
	}, newPartByID("id", 1024), isAnchorChangeExplained},
	{store.ControlTable{Name: "fcc_legacy_exception", Key: []string{"id"}, HasIdentity: true}, newPartByID("id", 4096), isExceptionChangeExplained},
	{store.ControlTable{Name: passTable, Key: []string{"pass_id"}}, newPartByID("pass_id", 256), isPassChangeExplained},
	{store.ControlTable{Name: viewsTable, Key: []string{"views_hash"}}, getSinglePart, func(c *recordChange) bool { return c.before == nil }},
	{store.ControlTable{Name: taskTable, Key: []string{"id"}}, getStartMonth, isAlwaysExplained},
	{store.ControlTable{Name: "fcc_legacy_throttle", Key: []string{"id"}, IsSeeded: true}, getSinglePart, isAlwaysExplained},
}

func getSinglePart(table.Row) int64 { return 0 }

func newPartByID(column string, idsPerPart int64) func(table.Row) int64 {
	return func(row table.Row) int64 { return row.GetInt64(column) / idsPerPart }
}

// getStartMonth returns started_at as the number YYYYMM.
func getStartMonth(row table.Row) int64 {
	month, _ := strconv.ParseInt(fmt.Sprintf("%.6s", strings.ReplaceAll(row.GetText("started_at"), "-", "")), 10, 64) // Any part is valid.
	return month
}

func (t *controlTable) compareKeys(a, b table.Row) int {
	for _, column := range t.Key {
		aVector := a.Batch.FindVector(column)
		bVector := b.Batch.FindVector(column)
		aNumber, _ := aVector.GetInt64(a.Index)
		bNumber, _ := bVector.GetInt64(b.Index)
		order := cmp.Compare(aNumber, bNumber)
		if order == 0 {
			order = slices.Compare(aVector.GetText(a.Index), bVector.GetText(b.Index))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// snapshot has the rows of each control table in key order.
type snapshot map[string][]table.Row

// readControlTable returns the table's rows in key order.
func readControlTable(ctx context.Context, control store.SnapshotReader, policy *retry.Policy, spec *controlTable) (*table.Batch, error) {
	batch, err := policy.Do(ctx, func(ctx context.Context) (*table.Batch, error) {
		return control.ReadControlTable(ctx, spec.ControlTable)
	})
	if err != nil {
		return nil, err
	}
	rows := batch.ListRows()
	slices.SortFunc(rows, spec.compareKeys)
	indexes := make([]int, len(rows))
	for position, row := range rows {
		indexes[position] = row.Index
	}
	return batch.Select(indexes), nil
}

func readControlTables(ctx context.Context, control store.SnapshotReader, policy *retry.Policy) (map[string]*table.Batch, error) {
	batches := map[string]*table.Batch{}
	for index := range controlTables {
		batch, err := readControlTable(ctx, control, policy, &controlTables[index])
		if err != nil {
			return nil, err
		}
		batches[controlTables[index].Name] = batch
	}
	return batches, nil
}

func readArchivedSnapshot(ctx context.Context, archive Store) (snapshot, error) {
	archived := snapshot{}
	for _, spec := range controlTables {
		batches, err := archive.ReadSnapshot(ctx, spec.Name)
		if err != nil {
			return nil, err
		}
		for _, batch := range batches {
			archived[spec.Name] = append(archived[spec.Name], batch.ListRows()...)
		}
		slices.SortFunc(archived[spec.Name], spec.compareKeys)
	}
	return archived, nil
}
