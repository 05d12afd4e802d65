package admintest

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// FirstDay is the start date of every test campaign.
var FirstDay = time.Date(2015, time.January, 1, 0, 0, 0, 0, time.UTC)

// Campaign is an update group whose devices each run one test a day, at 19:00.
type Campaign struct {
	GroupID           int64
	Kind              model.Kind
	Name              string // empty means NULL
	DomainID          int64
	DailyDeviceCounts []int // device count per day, starting at FirstDay
}

// AddCampaigns inserts campaigns with their devices and results into the source.
func (s *Server) AddCampaigns(campaigns ...Campaign) {
	for _, campaign := range campaigns {
		var rows []model.Row
		for day, deviceCount := range campaign.DailyDeviceCounts {
			for device := range deviceCount {
				rows = append(rows, s.NewRow(campaign.GroupID, day, device))
			}
		}
		s.Source.PutRows(campaign.Kind, rows...)
	}
	s.campaigns = append(s.campaigns, campaigns...)
	s.updateSourceCatalog()
}

// NewRow returns a result that is valid for both kinds and has the next unused ID.
func (s *Server) NewRow(group int64, day, device int) model.Row {
	s.lastRowID++
	return model.Row{
		ID: s.lastRowID, Campaign: newNullInt64(group), Serial: formatSerial(group, device), Direction: model.Download,
		Start:     model.NewLocalTime(FirstDay.AddDate(0, 0, day).Add(19 * time.Hour)),
		SpeedTier: newNullString("25/3"), LatencyTier: newNullInt64(25600),
	}
}

func (s *Server) updateSourceCatalog() {
	var groups model.Groups
	var cpes []model.CPE
	for _, campaign := range s.campaigns {
		groups.Groups = append(groups.Groups, model.Group{ID: campaign.GroupID, Name: newNullString(campaign.Name), LocationID: newNullInt64(campaign.DomainID)})
		groups.Schedules = append(groups.Schedules, model.GroupSchedule{GroupID: campaign.GroupID, Expression: newNullString("0 0 18 * * ?")})
		fleetSize := 0
		for _, deviceCount := range campaign.DailyDeviceCounts {
			fleetSize = max(fleetSize, deviceCount)
		}
		for device := range fleetSize {
			cpes = append(cpes, model.CPE{ID: int64(len(cpes) + 1), Serial: formatSerial(campaign.GroupID, device), ProductClass: newNullInt64(1)})
		}
	}
	for _, kind := range model.Kinds() {
		s.Source.SetGroups(kind, groups)
	}
	s.Source.SetDevices(cpes, []model.DeviceModel{{ProductClass: 1, Manufacturer: newNullString("Acme"), Name: newNullString("R1")}})
}

func formatSerial(group int64, device int) string { return fmt.Sprintf("SN-%d-%d", group, device) }

func newNullInt64(value int64) sql.NullInt64 { return sql.NullInt64{Int64: value, Valid: true} }

func newNullString(value string) sql.NullString {
	return sql.NullString{String: value, Valid: value != ""}
}
