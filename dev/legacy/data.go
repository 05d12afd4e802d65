// Package legacy generates legacy databases for the demo, the benchmark and the tests.
package legacy

import (
	"database/sql"
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Schema creates the tables on MySQL.
//
//go:embed schema.sql
var Schema string

// WideSchema is Schema with 64-bit numbers, and with null allowed everywhere.
var WideSchema = strings.NewReplacer(" INT", " BIGINT", " NOT NULL", "").Replace(Schema)

// Data is the contents of a legacy database. A zero value that [model.Row] documents as
// NULL is stored as NULL.
type Data struct {
	Results map[model.Kind][]model.Row
	Groups  []model.Group
	// Each duration is a ug_fcc row with its own task. Durations and schedules
	// get ascending ids in slice order.
	Durations map[model.Kind][]model.GroupDuration
	Schedules []model.GroupSchedule
	CPEs      []model.CPE
	// Each model is a product class with its own product_class_group row.
	Models []model.DeviceModel
}

// Table is the rows to load, as text. A row is valid only until the next iteration of Rows.
type Table struct {
	Name    string
	Columns []string
	Rows    iter.Seq[[]sql.NullString]
}

// Tables serializes d into table rows.
func (d Data) Tables() []Table {
	type task struct {
		model.GroupDuration
		kind model.Kind
	}
	var tasks []task
	for _, kind := range model.Kinds() {
		for _, duration := range d.Durations[kind] {
			tasks = append(tasks, task{duration, kind})
		}
	}
	return []Table{
		newTable("update_group", "id name location_id", slices.Values(d.Groups), func(_ int64, g model.Group) []sql.NullString {
			return []sql.NullString{formatInt(g.ID), g.Name, formatNullInt(g.LocationID)}
		}),
		newTable("ug_task", "id ug_id task_type", slices.Values(tasks), func(id int64, t task) []sql.NullString {
			return []sql.NullString{formatInt(id), formatInt(t.GroupID), formatInt(t.kind.TaskType())}
		}),
		newTable("ug_fcc", "id ug_task_id duration", slices.Values(tasks), func(id int64, t task) []sql.NullString {
			return []sql.NullString{formatInt(id), formatInt(id), formatNullInt(t.Seconds)}
		}),
		newTable("ug_reactivate", "id ug_id expression", slices.Values(d.Schedules), func(id int64, s model.GroupSchedule) []sql.NullString {
			return []sql.NullString{formatInt(id), formatInt(s.GroupID), s.Expression}
		}),
		newTable("product_class_group", "id manufacturer_name product_class", slices.Values(d.Models), func(id int64, m model.DeviceModel) []sql.NullString {
			return []sql.NullString{formatInt(id), m.Manufacturer, m.Name}
		}),
		newTable("product_class", "id group_id", slices.Values(d.Models), func(id int64, m model.DeviceModel) []sql.NullString {
			return []sql.NullString{formatInt(m.ProductClass), formatInt(id)}
		}),
		newTable("cpe", "id serial product_class_id", slices.Values(d.CPEs), func(_ int64, c model.CPE) []sql.NullString {
			return []sql.NullString{formatInt(c.ID), newNullString(c.Serial), formatNullInt(c.ProductClass)}
		}),
		NewResultTable(model.Speed, slices.Values(d.Results[model.Speed])),
		NewResultTable(model.Latency, slices.Values(d.Results[model.Latency])),
	}
}

// NewResultTable serializes rows into the result table of kind.
func NewResultTable(kind model.Kind, rows iter.Seq[model.Row]) Table {
	kindColumns := "latency packets_sent packets_received tier"
	if kind == model.Speed {
		kindColumns = "type end_date speed bytes tier"
	}
	return newTable(kind.SourceTable(), "id ug_id serial start_date target status "+kindColumns, rows, func(_ int64, r model.Row) []sql.NullString {
		commonValues := append(make([]sql.NullString, 0, 11), formatInt(r.ID), formatNullInt(r.Campaign), newNullString(r.Serial), formatLocalTime(r.Start), r.Target, formatNullInt(r.Status))
		if kind == model.Latency {
			return append(commonValues, formatNullInt(r.LatencyMs), formatNullInt(r.PacketsSent), formatNullInt(r.PacketsReceived), formatNullInt(r.LatencyTier))
		}
		direction := sql.NullInt64{Int64: int64(r.Direction), Valid: r.Direction != model.NoDirection}
		return append(commonValues, formatNullInt(direction), formatLocalTime(r.End), formatNullInt(r.SpeedKbps), formatNullInt(r.Bytes), r.SpeedTier)
	})
}

// newTable returns a Table that calls encode with each record and its 1-based position.
func newTable[T any](name, columns string, records iter.Seq[T], encode func(int64, T) []sql.NullString) Table {
	return Table{name, strings.Fields(columns), func(yield func([]sql.NullString) bool) {
		var position int64
		for record := range records {
			position++
			if !yield(encode(position, record)) {
				return
			}
		}
	}}
}

func newNullInt64(n int64) sql.NullInt64 { return sql.NullInt64{Int64: n, Valid: true} }

func formatInt(n int64) sql.NullString { return formatNullInt(newNullInt64(n)) }

func formatNullInt(n sql.NullInt64) sql.NullString {
	return sql.NullString{String: strconv.FormatInt(n.Int64, 10), Valid: n.Valid}
}

func newNullString(s string) sql.NullString { return sql.NullString{String: s, Valid: s != ""} }

func formatLocalTime(w model.LocalTime) sql.NullString {
	return sql.NullString{String: w.String(), Valid: w != 0}
}
