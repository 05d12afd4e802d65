package rig

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Snapshot holds all rows that an import wrote, as sorted lines of text. Generated ids are
// replaced by natural keys, so equivalent imports have equal snapshots.
type Snapshot struct{ Speed, Latency, Anchors, Activations, Fleets []string }

// nullableString is a sql.NullString that also scans *string, which the ClickHouse driver returns for some nullable columns.
type nullableString struct{ sql.NullString }

func (c *nullableString) Scan(value any) error {
	if text, ok := value.(*string); ok {
		value = nil
		if text != nil {
			value = *text
		}
	}
	return c.NullString.Scan(value)
}

// QueryRows runs query and returns its values as strings, with "NULL" for null.
func QueryRows(ctx context.Context, db *sql.DB, query string, args ...any) ([][]string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, fmt.Errorf("get columns of %s: %w", query, err)
	}
	values := make([]nullableString, len(columns))
	destinations := make([]any, len(columns))
	for i := range values {
		destinations[i] = &values[i]
	}
	var table [][]string
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return nil, fmt.Errorf("scan row %d of %s: %w", len(table), query, err)
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = "NULL"
			if value.Valid {
				row[i] = value.String
			}
		}
		table = append(table, row)
	}
	return table, rows.Err()
}

// Snapshot reads the imported rows from the control and target databases.
func (r *Rig) Snapshot(ctx context.Context) (Snapshot, error) {
	const selectCommonColumns = `SELECT test_id, activation_id, legacy_result_id, domain_id, serial, iteration, toString(started_at), utc_offset,
		tier_kbps, tier_unreadable, legacy_tier, target, status, backfilled, `
	var errs []error
	anchors := map[string]string{}
	activations := map[string]string{}
	readLines := func(db *sql.DB, query string, normalize func(row []string) []string) (lines []string) {
		table, err := QueryRows(ctx, db, query)
		errs = append(errs, err)
		for _, row := range table {
			lines = append(lines, strings.Join(normalize(row), "|"))
		}
		slices.Sort(lines)
		return lines
	}
	normalizeMeasurement := func(row []string) []string { return append(row[2:], anchors[row[0]], activations[row[1]]) }
	return Snapshot{
		Anchors: readLines(r.Control.DB, `SELECT id, legacy_result_kind, legacy_ug_id, name, domain_id, state, duration_seconds, legacy_window_seconds
			FROM fcc_test WHERE source = 'LEGACY'`, func(row []string) []string {
			anchors[row[0]] = row[1] + "/" + row[2]
			return row[1:]
		}),
		Activations: readLines(r.Control.DB, `SELECT id, test_id, window_start_at, window_end_at, started_at, finished_at, device_count, domain_id, state, command_seq
			FROM fcc_activation WHERE source = 'LEGACY'`, func(row []string) []string {
			row[1] = anchors[row[1]]
			activations[row[0]] = row[1] + "/" + row[2]
			return row[1:]
		}),
		Fleets: readLines(r.Control.DB, `SELECT test_id, cpe_id, serial, manufacturer, model FROM fcc_test_device`, func(row []string) []string {
			row[0] = anchors[row[0]]
			return row
		}),
		Speed: readLines(r.Target.DB, selectCommonColumns+`direction, toString(finished_at), speed_kbps, total_bytes, legacy_bytes
			FROM fcc_result_speed WHERE source = 'LEGACY_ETL'`, normalizeMeasurement),
		Latency: readLines(r.Target.DB, selectCommonColumns+`latency_ms, packets_sent, packets_received
			FROM fcc_result_latency WHERE source = 'LEGACY_ETL'`, normalizeMeasurement),
	}, errors.Join(errs...)
}

// Diff describes the first line in which s differs from expected. It returns "" if they are equal.
func (s Snapshot) Diff(expected Snapshot) string {
	for _, part := range []struct {
		name             string
		actual, expected []string
	}{
		{"anchors", s.Anchors, expected.Anchors}, {"speed", s.Speed, expected.Speed}, {"latency", s.Latency, expected.Latency},
		{"runs", s.Activations, expected.Activations}, {"fleets", s.Fleets, expected.Fleets},
	} {
		actualLines := append(slices.Clip(part.actual), "(EOF)")
		expectedLines := append(slices.Clip(part.expected), "(EOF)")
		for i := range min(len(actualLines), len(expectedLines)) {
			if actualLines[i] != expectedLines[i] {
				return fmt.Sprintf("%s: %d lines, expected %d\n  actual %s\nexpected %s", part.name, len(part.actual), len(part.expected), actualLines[i], expectedLines[i])
			}
		}
	}
	return ""
}
