package resultrows

import (
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Rows repeat a few thousand serials, targets and tiers. These limits bound the memory of the intern tables.
const (
	maxInternedStrings = 1 << 16
	maxInternedBytes   = 256
)

// Indexes into deviceStrings.
const (
	serialSlot = iota
	targetSlot
	statusSlot
	tierSlot
	slotCount
)

// deviceStrings holds the strings of a device's previous row. The next usually repeats them, so
// looking up its serial interns them all.
type deviceStrings [slotCount]string

// Format describes the result of a query that selects the columns of Kind, with dates as text.
type Format struct {
	Kind       model.Kind
	TextStatus bool
	// These are set for a date that is returned in UTC and must be converted to local time in Zone.
	StartInUTC, EndInUTC bool
	Zone                 *time.Location
}

var columnNames = map[model.Kind][]string{
	model.Speed:   {"id", "ug_id", "serial", "start_date", "target", "status", "type", "end_date", "speed", "bytes", "tier"},
	model.Latency: {"id", "ug_id", "serial", "start_date", "target", "status", "latency", "packets_sent", "packets_received", "tier"},
}

// Decoder converts driver values into rows. It allocates only for a new string or a fraction.
type Decoder struct {
	format          Format
	columns         []string
	values          []driver.Value
	row             model.Row
	internedStrings map[string]string
	devices         map[string]*deviceStrings // by serial
	device          *deviceStrings            // of the current row
	dateParser      DateParser
	converter       *zoneConverter
}

// NewDecoder returns a decoder for one stream.
func NewDecoder(format Format) *Decoder {
	return &Decoder{
		format: format, columns: columnNames[format.Kind], converter: newZoneConverter(format.Zone),
		internedStrings: map[string]string{}, devices: map[string]*deviceStrings{}, device: new(deviceStrings),
	}
}

// Decode returns a row that is valid until the next call. An invalid value is reported in InvalidColumn,
// so the stream continues. Only an invalid id is an error, because the row cannot be identified.
func (d *Decoder) Decode(values []driver.Value) (*model.Row, error) {
	row := &d.row
	d.values = values
	row.InvalidColumn = ""
	id := d.decodeInteger(0)
	if row.InvalidColumn != "" || !id.Valid {
		return nil, NewInvalidIntegerError(d.format.Kind.SourceTable(), values[0], "id", values[0])
	}
	row.ID = id.Int64
	row.Campaign = d.decodeInteger(1)
	row.Serial = d.decodeSerial(2)
	if !model.IsStorable(row.Serial) {
		d.markInvalid(2)
	}
	row.Start, row.StartRepeated = d.decodeDate(3, d.format.StartInUTC)
	row.Target = d.decodeText(4, targetSlot)
	if d.format.TextStatus {
		row.StatusText = d.decodeText(5, statusSlot)
	} else {
		row.Status = d.decodeInteger(5)
	}
	if d.format.Kind == model.Speed {
		row.Direction = model.DirectionFromCode(d.decodeInteger(6).Int64)
		row.End, row.EndRepeated = d.decodeDate(7, d.format.EndInUTC)
		row.SpeedKbps, row.Fraction = d.decodeFloor(8)
		row.Bytes = d.decodeInteger(9)
		row.SpeedTier = d.decodeText(10, tierSlot)
		return row, nil
	}
	// Round up, so that LatencyMs <= 100 holds only if it holds for the source value.
	row.LatencyMs, row.Fraction = d.decodeFloor(6)
	if row.Fraction != "" {
		row.LatencyMs.Int64++
	}
	row.PacketsSent = d.decodeInteger(7)
	row.PacketsReceived = d.decodeInteger(8)
	row.LatencyTier = d.decodeInteger(9)
	return row, nil
}

func (d *Decoder) decodeInteger(column int) sql.NullInt64 {
	if n, is := d.values[column].(int64); is {
		return model.NewNullInt64(n)
	}
	n, ok := ParseInteger(d.values[column])
	if !ok {
		d.markInvalid(column)
		return sql.NullInt64{}
	}
	return n
}

func (d *Decoder) decodeFloor(column int) (sql.NullInt64, string) {
	floor, fraction, ok := ParseNumber(d.values[column])
	if !ok {
		d.markInvalid(column)
	}
	return floor, fraction
}

// decodeSerial also selects the device whose strings decodeText reuses.
func (d *Decoder) decodeSerial(column int) string {
	value, isBytes := d.values[column].([]byte)
	if isBytes && len(value) <= maxInternedBytes && string(value) != d.device[serialSlot] {
		d.device = d.devices[string(value)]
		if d.device == nil {
			if len(d.devices) == maxInternedStrings {
				clear(d.devices)
			}
			d.device = &deviceStrings{serialSlot: string(value)}
			d.devices[d.device[serialSlot]] = d.device
		}
	}
	return d.decodeText(column, serialSlot).String
}

func (d *Decoder) decodeText(column, slot int) sql.NullString {
	if value, isBytes := d.values[column].([]byte); isBytes {
		if len(value) > maxInternedBytes {
			return sql.NullString{String: string(value), Valid: true}
		}
		if string(value) != d.device[slot] {
			d.device[slot] = d.internString(value)
		}
		return sql.NullString{String: d.device[slot], Valid: true}
	}
	text, ok := ParseText(d.values[column])
	if !ok {
		d.markInvalid(column)
	}
	return text
}

func (d *Decoder) internString(value []byte) string {
	text, found := d.internedStrings[string(value)]
	if !found {
		if len(d.internedStrings) == maxInternedStrings {
			clear(d.internedStrings)
		}
		text = string(value)
		d.internedStrings[text] = text
	}
	return text
}

func (d *Decoder) decodeDate(column int, inUTC bool) (localTime model.LocalTime, repeated bool) {
	ok := true
	switch value := d.values[column].(type) {
	case []byte:
		localTime = d.dateParser.Parse(value)
	case string:
		localTime = d.dateParser.Parse([]byte(value))
	default:
		ok = value == nil
	}
	if ok && inUTC {
		localTime, repeated, ok = d.converter.toLocal(localTime)
	}
	if !ok {
		d.markInvalid(column)
	}
	return localTime, repeated
}

func (d *Decoder) markInvalid(column int) {
	if d.row.InvalidColumn == "" {
		d.row.InvalidColumn = d.columns[column]
	}
}
