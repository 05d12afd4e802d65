package mysql

import (
	"database/sql"
	"slices"
	"strconv"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
)

const (
	// The statements for activations can number this many records, and would ignore more.
	recordBatchSize = 4096
	// This many records with text columns fit in MySQL 5.7's default max_allowed_packet of 4 MB. Their statements can number 512.
	textRecordBatchSize = 250
)

// recordBatch holds the records of one statement. Its methods return a column as the list of strings that MySQL's ELT takes.
type recordBatch[T any] []T

// execBatches calls exec for at most batchSize records at a time.
func (c *Control) execBatches[T any](records []T, batchSize int, exec func(recordBatch[T]) error) error {
	for batch := range slices.Chunk(records, batchSize) {
		if err := exec(batch); err != nil {
			return c.wrapError(err)
		}
	}
	return nil
}

func (b recordBatch[T]) countRecords() int64 { return int64(len(b)) }

func (b recordBatch[T]) listTexts(field func(T) string) []string { return sqlstore.Map(b, field) }

func (b recordBatch[T]) listIntegers(field func(T) int64) []string {
	return b.listTexts(func(record T) string { return strconv.FormatInt(field(record), 10) })
}

func (b recordBatch[T]) listTimes(field func(T) time.Time) []string {
	return b.listTexts(func(record T) string { return field(record).UTC().Format("2006-01-02 15:04:05.000") })
}

// listNullableTexts returns "" for null, and prefixes every other value with "=".
func (b recordBatch[T]) listNullableTexts(field func(T) sql.NullString) []string {
	return b.listTexts(func(record T) string {
		if text := field(record); text.Valid {
			return "=" + text.String
		}
		return ""
	})
}

func (b recordBatch[T]) listNullableIntegers(field func(T) sql.NullInt64) []string {
	return b.listNullableTexts(func(record T) sql.NullString {
		number := field(record)
		return sql.NullString{String: strconv.FormatInt(number.Int64, 10), Valid: number.Valid}
	})
}
