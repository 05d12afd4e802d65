package storetest

import (
	"math"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Fixture is the contents of a legacy database. It requires 64-bit ids and numbers, and
// nullable columns; its text is encodable in latin1.
type Fixture = legacy.Data

// Each group of test cases has its own range of result ids.
var (
	orderIDs  = idrange.Range{First: 100, Last: 199}
	filterIDs = idrange.Range{First: 200, Last: 299}
	serialIDs = idrange.Range{First: 300, Last: 399}
	manyIDs   = idrange.Range{First: 1000, Last: 2499}
)

func newFullFixture() Fixture {
	return Fixture{
		Results: map[model.Kind][]model.Row{model.Speed: buildResults(model.Speed), model.Latency: buildResults(model.Latency)},
		Groups: []model.Group{
			{ID: -3, Name: newNullString(specialLatin1Text), LocationID: newNullInt64(-1)},
			{ID: 1, Name: newNullString("Evening "), LocationID: newNullInt64(0)},
			{ID: 2},
			{ID: bigID, Name: newNullString("Wide"), LocationID: newNullInt64(bigID + 2)},
		},
		Durations: map[model.Kind][]model.GroupDuration{
			model.Speed:   {{GroupID: bigID, Seconds: newNullInt64(30)}, {GroupID: 1}, {GroupID: 1, Seconds: newNullInt64(10)}},
			model.Latency: {{GroupID: 1, Seconds: newNullInt64(0)}},
		},
		Schedules: []model.GroupSchedule{
			{GroupID: bigID, Expression: newNullString(" 0\t0 18-23 * * ? ")},
			{GroupID: 1},
			{GroupID: 1, Expression: newNullString("0 0 6 * * ?")},
			{GroupID: 2, Expression: newNullString("a group with no task")},
		},
		CPEs: []model.CPE{
			{ID: math.MinInt64, Serial: collidingSerials[0], ProductClass: newNullInt64(-2)},
			{ID: 0, Serial: collidingSerials[1]},
			{ID: 5, Serial: collidingSerials[2], ProductClass: newNullInt64(bigID)},
			{ID: bigID, Serial: collidingSerials[3], ProductClass: newNullInt64(404)},
			{ID: math.MaxInt64, Serial: specialLatin1Text},
		},
		Models: []model.DeviceModel{
			{ProductClass: -2, Manufacturer: newNullString(specialLatin1Text), Name: newNullString("Röuter")},
			{ProductClass: 7},
			{ProductClass: bigID, Name: newNullString("X")},
		},
	}
}

// buildResults returns a kind's rows in id order.
func buildResults(kind model.Kind) []model.Row {
	newMinimalRow := func(id int64, start string) model.Row {
		row := model.Row{ID: id, Campaign: newNullInt64(1), Serial: string(kind)}
		if start != "" {
			row.Start = parseLocalTime(start)
		}
		if kind == model.Speed {
			row.Direction = model.Download
		}
		return row
	}
	newFullRow := func(id int64, start, end string, n int64) model.Row {
		row := newMinimalRow(id, start)
		row.Campaign = newNullInt64(id)
		row.Serial = specialLatin1Text
		row.Target = newNullString(specialLatin1Text + " ")
		row.Status = newNullInt64(n)
		if kind == model.Speed {
			row.Direction = model.Upload
			row.End = parseLocalTime(end)
			row.SpeedKbps = newNullInt64(n + 1)
			row.Bytes = newNullInt64(n + 2)
			row.SpeedTier = newNullString(" 9.765/0.976 ")
		} else {
			row.LatencyMs = newNullInt64(n + 1)
			row.PacketsSent = newNullInt64(n + 2)
			row.PacketsReceived = newNullInt64(n + 3)
			row.LatencyTier = newNullInt64(n + 4)
		}
		return row
	}
	rows := []model.Row{
		newFullRow(math.MinInt64, "1901-01-01", "1900-12-31 23:59:59.999", -9),
		newFullRow(-7, "1969-12-31 23:59:59.999", "1970-01-01", -2),
		newFullRow(0, "1970-01-01", "9999-12-31 23:59:59.999", 0),
		// In United States time zones the first local time does not exist, and the second is ambiguous.
		newFullRow(1, "2024-03-10 02:30:00.001", "2024-11-03 01:30:00.120", bigID),

		newMinimalRow(100, "2024-05-02 00:00:00.000"),
		newMinimalRow(101, "2024-05-01 23:59:59.999"),
		newMinimalRow(102, "2024-05-01 23:59:59.000"),
		newMinimalRow(103, "2024-05-01 23:59:58.999"),
		newMinimalRow(104, "2024-05-01 23:59:59.500"),
		newMinimalRow(105, "2024-05-01 00:00:00.000"),
		newMinimalRow(106, "2024-04-30 23:59:59.999"),
		newMinimalRow(107, ""),

		newMinimalRow(200, "2024-06-09 12:00"),
		newMinimalRow(201, "2024-06-10 00:00"),
		newMinimalRow(202, "2024-06-11 08:00"),
		newMinimalRow(203, "2024-06-09 23:59:59.999"),
		newMinimalRow(204, "2024-06-10 23:59:59.999"),
		{ID: 205, Serial: "no campaign", Start: parseLocalTime("2024-06-11 09:00"), Direction: newMinimalRow(0, "").Direction},
		{ID: 206, Campaign: newNullInt64(1), Start: parseLocalTime("2024-06-11 09:00"), Direction: newMinimalRow(0, "").Direction},
		{ID: 207, Campaign: newNullInt64(1), Serial: "no direction", Start: parseLocalTime("2024-06-11 09:00")},
		newMinimalRow(208, "2024-06-12 00:00"),
		{ID: 209, Campaign: newNullInt64(0), Serial: " ", Start: parseLocalTime("2024-06-10 09:00"), Direction: newMinimalRow(0, "").Direction},
		newMinimalRow(210, "2024-06-01 09:00"),
		newMinimalRow(220, "2024-06-10 09:00"),
		newMinimalRow(221, ""),
		newMinimalRow(222, "1900-12-31 23:59:59.999"),
	}
	for i, serial := range collidingSerials {
		row := newMinimalRow(serialIDs.First+int64(i), "2024-07-01 12:00")
		row.Serial = serial
		rows = append(rows, row)
	}
	for id := manyIDs.First; id <= manyIDs.Last; id++ {
		row := newMinimalRow(id, "2024-08-01 12:00")
		row.Start -= model.LocalTime(id) * model.Second
		rows = append(rows, row)
	}
	return append(rows,
		newFullRow(bigID, "2025-01-01 00:00:00.007", "2025-01-01 00:00:10.070", math.MaxInt32-2),
		newFullRow(math.MaxInt64, "2025-01-01 00:00:00.006", "2025-01-01", math.MinInt32))
}
