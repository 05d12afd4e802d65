package model

import (
	"fmt"
	"strings"
)

// Kind names one of the two result tables, which are imported independently.
type Kind string

const (
	Speed   Kind = "SPEED"
	Latency Kind = "LATENCY"
)

// Kinds lists the kinds in the order in which they are imported.
func Kinds() []Kind { return []Kind{Speed, Latency} }

// ParseKinds parses a kind case-insensitively. Blank text selects both kinds.
func ParseKinds(text string) ([]Kind, error) {
	switch kind := Kind(strings.ToUpper(strings.TrimSpace(text))); kind {
	case "":
		return Kinds(), nil
	case Speed, Latency:
		return []Kind{kind}, nil
	}
	return nil, fmt.Errorf("kind must be SPEED or LATENCY, not %.40q", text)
}

// SourceTable is the legacy table that holds the kind's results.
func (k Kind) SourceTable() string { return "ug_fcc_" + strings.ToLower(string(k)) + "_result" }

// TargetTable is the ClickHouse table that holds the kind's measurements.
func (k Kind) TargetTable() string { return "fcc_result_" + strings.ToLower(string(k)) }

// TaskType is the kind's code in ug_task.task_type.
func (k Kind) TaskType() int64 {
	if k == Speed {
		return 103
	}
	return 104
}

// Direction is the transfer direction of a speed test. Its values are the legacy type codes.
type Direction uint8

const (
	NoDirection Direction = iota
	Download
	Upload
)

// DirectionFromCode converts a legacy type code. It returns NoDirection for an unknown code.
func DirectionFromCode(code int64) Direction {
	if code == int64(Download) || code == int64(Upload) {
		return Direction(code)
	}
	return NoDirection
}

func (d Direction) String() string { return [...]string{"", "DOWNLOAD", "UPLOAD"}[d] }
