package oracle

import (
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/model"
)

// These helpers convert between the pipeline's zero values and SQL NULL. Oracle treats an empty
// string as NULL. Times are bound and scanned as text, because the driver would attach a time zone.

func formatLocalTime(localTime model.LocalTime) string {
	if localTime == 0 {
		return ""
	}
	return localTime.String()
}

func formatUTCTime(t time.Time) string { return formatLocalTime(model.NewLocalTime(t.UTC())) }

func boolToInt(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// scanner is a sql.Scanner that passes the column value to a function, with the zero T for NULL.
type scanner[T any] func(T)

func (s scanner[T]) Scan(column any) error {
	var value sql.Null[T]
	err := value.Scan(column)
	s(value.V)
	return err
}

func scanText[T ~string](dest *T) sql.Scanner {
	return scanner[string](func(s string) { *dest = T(s) })
}

func scanInt64(dest *int64) sql.Scanner { return scanner[int64](func(n int64) { *dest = n }) }

func parseLocalTime(text string) model.LocalTime {
	return new(resultrows.DateParser).Parse([]byte(text))
}

func scanLocalTime(dest *model.LocalTime) sql.Scanner {
	return scanner[string](func(s string) { *dest = parseLocalTime(s) })
}

func scanInstant(dest *time.Time) sql.Scanner {
	return scanner[string](func(s string) { *dest = parseLocalTime(s).Time() })
}

// backlogScanner scans the row count of a Backlog, which is NULL until the backlog is counted.
type backlogScanner struct{ *model.Backlog }

func (o backlogScanner) Scan(column any) error {
	var rows sql.NullInt64
	err := rows.Scan(column)
	o.Counted = rows.Valid
	o.Rows = rows.Int64
	return err
}
