package mysql

import (
	"database/sql"
	"math"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// These helpers convert between the pipeline's zero values and SQL NULL.

func toNullString[T ~string](text T) sql.NullString {
	return sql.NullString{String: string(text), Valid: text != ""}
}

func toNullInt64(n int64) sql.NullInt64 { return sql.NullInt64{Int64: n, Valid: n != 0} }

func toNullTime(t time.Time) sql.NullTime { return sql.NullTime{Time: t, Valid: !t.IsZero()} }

func toNullLocalTime(localTime model.LocalTime) sql.NullTime { return toNullTime(localTime.Time()) }

func toLocalTime(t sql.NullTime) model.LocalTime { return model.NewLocalTime(t.Time) }

func clampInt32(n int64) int32 { return int32(min(n, math.MaxInt32)) }
