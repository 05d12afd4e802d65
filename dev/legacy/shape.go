package legacy

import (
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Spec describes generated data. Generation is deterministic.
type Spec struct {
	Seed      uint64
	FirstDay  model.LocalTime
	Days      int
	Campaigns int
	Devices   int // in each campaign
	// Tests per device per day. If both are set, every fourth campaign has only
	// speed tests, and the one after it only latency tests.
	SpeedTests, LatencyTests int

	LateFraction float64 // fraction of rows that are inserted two to three weeks late
	Shuffled     bool    // ids are uncorrelated with dates
}

// Each campaign runs tests for six hours from its schedule's start time.
var schedules = []struct {
	cron      string
	startTime model.LocalTime
}{
	{"0 0 18-23 * * ?", 18 * model.Hour},
	{"0 30 17/1 ? * MON-SUN *", 17*model.Hour + model.Hour/2},
	{"0 0 22-3 * * ?", 22 * model.Hour},
	{"", 18 * model.Hour},
	{"15 0 23,19-22 * * ?", 19 * model.Hour},
	{"every evening", 18 * model.Hour},
}

var models = [][2]string{{"Acme", "HomeHub 5"}, {"Acme", "HomeHub 6E"}, {"Nörden", "FG-220"}, {"Prairie", "XR2"}}

func groupID(campaign int) int64 { return int64(101 + campaign) }

// firstDevice returns the index of campaign's first device. Adjacent campaigns share half of their devices.
func (s Spec) firstDevice(campaign int) int { return campaign * max(s.Devices/2, 1) }

func formatSerial(device int) string { return fmt.Sprintf("FT%010X", uint32(device+1)*2654435761) }

func (s Spec) testsPerDay(kind model.Kind) int {
	if kind == model.Speed {
		return s.SpeedTests
	}
	return s.LatencyTests
}

func (s Spec) listCampaigns(kind model.Kind) (campaigns []int) {
	skippedRemainder := map[model.Kind]int{model.Latency: 2, model.Speed: 3}[kind]
	for campaign := range s.Campaigns {
		if s.testsPerDay(kind) > 0 && (s.SpeedTests == 0 || s.LatencyTests == 0 || campaign%4 != skippedRemainder) {
			campaigns = append(campaigns, campaign)
		}
	}
	return campaigns
}

// RowsPerDay returns the number of results of kind per day.
func (s Spec) RowsPerDay(kind model.Kind) int {
	return len(s.listCampaigns(kind)) * s.Devices * s.testsPerDay(kind)
}

// Tables returns all tables of the database. Result rows are generated lazily.
func (s Spec) Tables() []Table {
	tables := slices.DeleteFunc(s.buildCatalog().Tables(), func(t Table) bool {
		return t.Name == model.Speed.SourceTable() || t.Name == model.Latency.SourceTable()
	})
	return append(tables, NewResultTable(model.Speed, s.Results(model.Speed)), NewResultTable(model.Latency, s.Results(model.Latency)))
}

// buildCatalog returns all data except results. Every seventh campaign and every 23rd device
// is deleted, and every 31st device is registered a second time with another model.
func (s Spec) buildCatalog() Data {
	data := Data{Durations: map[model.Kind][]model.GroupDuration{}}
	for campaign := range s.Campaigns {
		id := groupID(campaign)
		if campaign%7 == 6 {
			continue
		}
		domain := []int64{7, 12, 0, 7, -1}[campaign%5]
		data.Groups = append(data.Groups, model.Group{ID: id, Name: newNullString(fmt.Sprintf("Study area %d", 361001+campaign)), LocationID: newNullInt64(domain)})
		if cron := schedules[campaign%len(schedules)].cron; cron != "" {
			data.Schedules = append(data.Schedules, model.GroupSchedule{GroupID: id, Expression: newNullString(cron)})
		}
		data.Durations[model.Speed] = append(data.Durations[model.Speed], model.GroupDuration{GroupID: id, Seconds: newNullInt64(int64(10 + campaign%3*5))})
	}
	for i, names := range models {
		data.Models = append(data.Models, model.DeviceModel{ProductClass: int64(11 + i), Manufacturer: newNullString(names[0]), Name: newNullString(names[1])})
	}
	for device := range s.firstDevice(s.Campaigns-1) + s.Devices {
		registerDevice := func(class int) {
			data.CPEs = append(data.CPEs, model.CPE{ID: int64(5001 + len(data.CPEs)), Serial: formatSerial(device), ProductClass: newNullInt64(int64(11 + class%len(models)))})
		}
		if device%23 != 5 {
			registerDevice(device)
		}
		if device%31 == 3 {
			registerDevice(device + 1)
		}
	}
	return data
}
