package sourcecheck

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// Fewer new rows than this on imported days are late rows, whatever else is known.
const minHistoryRows = 8

// evidence is what relates a source that has none of the sampled tests to the stored rows.
type evidence struct {
	hasFleets      bool
	hasFleetDevice bool // a fleet device is in cpe, with the same id and serial
	hasKnownSerial bool // a scanned row is of a device that has stored rows
	hasRedatedTest bool // a stored test is left, with its id, campaign, serial and measured values
	// hasOtherCampaigns means that update_group has imported campaigns' ids, and none with its recorded name.
	hasOtherCampaigns bool
	// historyRows have new ids, and start on days that are imported.
	historyRows, storedRows int64
}

// findContradiction returns why the source is not the imported one after a purge, or "".
func (e evidence) findContradiction() string {
	switch {
	case !e.hasFleetDevice && e.hasOtherCampaigns:
		return "its campaigns have other names, and its cpe table has other devices"
	case !e.hasFleetDevice && !e.hasKnownSerial && e.hasFleets:
		return "it has none of the measured devices"
	case e.historyRows >= minHistoryRows && (e.hasOtherCampaigns || !e.hasRedatedTest && 2*e.historyRows >= e.storedRows):
		// Late rows after a total purge are indistinguishable from an ACS with a copy of the catalog, so the operator decides.
		return "it has a history of its own on the days that are imported"
	}
	return ""
}

// checkContinuity tells another ACS from a source that was purged of all stored tests. An accepted
// difference of the highest stored id is the operator's statement that it was a purge.
func (c *Checker) checkContinuity(ctx context.Context, current *model.ImportState, scan *read.Scan) error {
	if c.hasStoredTest || current.ExpectedRowCount() == 0 {
		return nil
	}
	highestIDs, err := c.target.SampleStoredIDs(ctx, c.reader.Kind, idrange.All, sampleRows, true)
	if err != nil || len(highestIDs) == 0 {
		return err
	}
	highestID := slices.Max(highestIDs)
	if fingerprint, err := c.getAcceptedFingerprint(ctx, highestID); err != nil || fingerprint != "" {
		return err
	}
	e := evidence{storedRows: current.ExpectedRowCount(), hasRedatedTest: c.hasRedatedTest}
	knownSerials, err := c.addDeviceEvidence(ctx, &e, highestIDs)
	if err != nil {
		return err
	}
	if err := c.addCampaignEvidence(ctx, &e); err != nil {
		return err
	}
	var rowCount int64
	err = scan.ForEachRow(model.MaxCursor, func(row *spool.Record) error {
		rowCount++
		e.hasKnownSerial = e.hasKnownSerial || knownSerials[row.Serial]
		if row.Start < max(current.Watermark, current.Cursor.Second) && row.ID > max(highestID, model.MaxNullInt64(current.WatermarkID, current.MaxID).Int64) {
			e.historyRows++
		}
		return nil
	})
	contradiction := e.findContradiction()
	if err != nil || rowCount == 0 || contradiction == "" {
		return err
	}
	return errcode.SourceUnrelated.Errorf(c.newValues([]int64{highestID}),
		"the source looks like another ACS: %s has none of the sampled stored tests, and %s; nothing was stored", c.reader.Kind.SourceTable(), contradiction)
}

// addDeviceEvidence looks up a sample of the fleets in cpe. It returns the serials of the fleets and of the rows storedIDs.
func (c *Checker) addDeviceEvidence(ctx context.Context, e *evidence, storedIDs []int64) (map[string]bool, error) {
	storedRows, err := c.readStoredRows(ctx, storedIDs)
	if err != nil {
		return nil, err
	}
	knownSerials := map[string]bool{}
	for _, copies := range storedRows {
		knownSerials[copies[0].Serial] = true
	}
	devices, err := c.control.ListFleetDevices(ctx, c.reader.Kind)
	if err != nil {
		return nil, err
	}
	e.hasFleets = len(devices) > 0
	for i, device := range devices {
		knownSerials[device.Serial] = true
		if e.hasFleetDevice || i%(len(devices)/sampleRows+1) != 0 {
			continue
		}
		cpes, err := c.reader.RunQuery(ctx, func(ctx context.Context, _ int64) ([]model.CPE, int64, error) {
			cpes, err := c.reader.Source.ListCPEs(ctx, device.CPEID, 1)
			return cpes, 1, err
		})
		if err != nil {
			return nil, err
		}
		e.hasFleetDevice = len(cpes) > 0 && cpes[0].ID == device.CPEID && cpes[0].Serial == device.Serial
	}
	return knownSerials, nil
}

func (c *Checker) addCampaignEvidence(ctx context.Context, e *evidence) error {
	groups, err := c.reader.ListGroups(ctx)
	if err != nil {
		return err
	}
	groupsByID := model.IndexBy(groups.Groups, func(group model.Group) int64 { return group.ID })
	var hasSameName, hasOtherName bool
	for _, anchor := range c.anchors {
		if group, found := groupsByID[anchor.GroupID]; found {
			hasSameName = hasSameName || group.Name == anchor.Name
			hasOtherName = hasOtherName || group.Name != anchor.Name
		}
	}
	e.hasOtherCampaigns = hasOtherName && !hasSameName
	return nil
}
