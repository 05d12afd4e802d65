package resultrows

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// ListColumnNames returns the columns that [Decoder.Decode] expects, in order. The result must not be modified.
func ListColumnNames(kind model.Kind) []string { return columnNames[kind] }

// NewFormat returns the format of rows that have these columns.
func NewFormat(kind model.Kind, columns []table.Column, zone *time.Location) Format {
	format := Format{Kind: kind, Zone: zone}
	for _, column := range columns {
		switch column.Name {
		case "status":
			format.TextStatus = !column.Class.IsNumeric()
		case "start_date":
			format.StartInUTC = column.InUTC
		case "end_date":
			format.EndInUTC = column.InUTC && kind == model.Speed
		}
	}
	return format
}

// LocalDateParser parses one date column as a [Decoder] does.
type LocalDateParser struct {
	parser    DateParser
	converter *zoneConverter // nil unless the column is in UTC
}

// NewLocalDateParser returns a parser that converts to local time in zone if inUTC is set.
func NewLocalDateParser(inUTC bool, zone *time.Location) *LocalDateParser {
	if inUTC {
		return &LocalDateParser{converter: newZoneConverter(zone)}
	}
	return &LocalDateParser{}
}

// Parse returns the local time of text, or 0 if it is not a date.
func (p *LocalDateParser) Parse(text []byte) model.LocalTime {
	localTime := p.parser.Parse(text)
	if p.converter != nil {
		localTime, _, _ = p.converter.toLocal(localTime)
	}
	return localTime
}
