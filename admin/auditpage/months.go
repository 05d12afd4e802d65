package auditpage

import (
	"slices"

	"github.com/fccimport/fccimport/pipeline/command/verify"
)

// monthResult is how a month's two sides compare, as printed.
type monthResult string

const (
	equal    monthResult = "Equal"
	differs  monthResult = "Differs"
	baseline monthResult = "Baseline"
	// seeFindings is for a failed report that has no source digest to compare.
	seeFindings monthResult = "See findings"
)

// month is a campaign's month, with the reasons for which its two sides differ.
type month struct {
	verify.Month
	Result          monthResult
	DecisionNumbers []int
	// IsChangeAccepted is set if an undo, an accepted loss or a new import has changed the month since a baseline report.
	IsChangeAccepted bool
}

func (m month) needsExplanation() bool {
	return m.Result == differs || len(m.DecisionNumbers) > 0 || m.IsChangeAccepted
}

// campaign is a campaign's months, and their sums.
type campaign struct {
	Total  verify.Month
	Months []month
}

func explainMonths(report *verify.Report, decisions []decision) (months []month) {
	decisionNumbersByID := map[int64]int{}
	for _, d := range decisions {
		if d.IsActive() {
			for _, id := range d.resultIDs {
				decisionNumbersByID[id] = d.Number
			}
		}
	}
	for _, reported := range report.Months {
		m := month{
			Month: reported, Result: compareSides(report, reported),
			IsChangeAccepted: slices.Contains(report.AcceptedMonths, verify.MonthID{Campaign: reported.Campaign, Month: reported.Month}),
		}
		for _, id := range reported.AcceptedIDs {
			if number, found := decisionNumbersByID[id]; found {
				m.DecisionNumbers = append(m.DecisionNumbers, number)
			}
		}
		slices.Sort(m.DecisionNumbers)
		m.DecisionNumbers = slices.Compact(m.DecisionNumbers)
		months = append(months, m)
	}
	return months
}

func compareSides(report *verify.Report, m verify.Month) monthResult {
	switch {
	case !report.OK && (!report.SourceRead || m.StoredDigest == ""):
		return seeFindings
	case m.SourceDigest == m.StoredDigest && m.SourceRows == m.StoredRows:
		return equal
	case report.OK && m.ProvenByReport > 0:
		return baseline
	}
	return differs
}

func groupByCampaign(months []month) (campaigns []campaign) {
	for _, m := range months {
		if len(campaigns) == 0 || campaigns[len(campaigns)-1].Total.Campaign != m.Campaign {
			campaigns = append(campaigns, campaign{Total: verify.Month{Campaign: m.Campaign, Name: m.Name, TestID: m.TestID}})
		}
		c := &campaigns[len(campaigns)-1]
		c.Months = append(c.Months, m)
		c.Total.SourceRows += m.SourceRows
		c.Total.StoredRows += m.StoredRows
	}
	return campaigns
}
