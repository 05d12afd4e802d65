package verify

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// Document is the JSON report of a verification, which can be the baseline of a later one.
type Document struct {
	OK          bool      `json:"ok"`
	ToolVersion string    `json:"toolVersion"`
	SQLHash     string    `json:"sqlHash"`
	Zone        string    `json:"zone"`
	VerifiedAt  time.Time `json:"verifiedAt"`
	// The database addresses, without credentials, which the caller sets. Source is nil if the live source was not read.
	Source    *string `json:"source"`
	Control   string  `json:"control"`
	Target    string  `json:"target"`
	ViewsHash *string `json:"viewsHash"`
	// Archive is nil unless an archive was read as part of the source, or instead of it.
	Archive *ArchiveID `json:"archive"`
	// Against identifies the baseline, or is nil.
	Against *BaselineID `json:"against"`
	Kinds   []*Report   `json:"kinds"`
}

// Report is the result for one kind. Times are in UTC.
type Report struct {
	Kind model.Kind `json:"kind"`
	OK   bool       `json:"ok"` // there is no finding
	Conclusion
	From       *time.Time `json:"from"`
	Before     *time.Time `json:"before"`
	Watermark  *time.Time `json:"watermark"`
	Campaign   *int64     `json:"legacyUgId"`
	MaxID      *int64     `json:"maxId"` // upper bound of the stored ids; nil if unknown
	Passes     []int64    `json:"passIds"`
	SourceRead bool       `json:"sourceRead"`

	Coverage model.SourceCoverage `json:"coverage"`

	Sums Sums `json:"sums"`
	// ArchivedRows is the number of source rows that the archive supplied.
	ArchivedRows int64 `json:"archivedRows"`
	// StoredRows is the number of ClickHouse rows checked. ProvenByReport is the number of those
	// that are absent from the source and covered by the baseline.
	StoredRows     int64 `json:"storedRows"`
	ProvenByReport int64 `json:"provenByReport"`
	// Accepted lists the stored rows whose difference from the source is allowed by an exception.
	Accepted Findings `json:"acceptedDifferences"`
	// AcceptedMonths have differed from a baseline after an undo, an accepted loss or a new import.
	AcceptedMonths []MonthID `json:"acceptedMonths"`

	NotImported     Findings `json:"notImported"`
	Missing         Findings `json:"missing"`
	MissingLate     Findings `json:"missingLate"`
	Unreadable      Findings `json:"unreadable"`
	Unstorable      Findings `json:"unstorable"` // by the id in the table that the detail names
	Repeated        Findings `json:"repeatedInSource"`
	Extra           Findings `json:"extra"`
	Deleted         Findings `json:"deletedFromSource"`
	Unproven        Findings `json:"unproven"`
	ChangedMonths   Findings `json:"changedMonths"` // by legacy campaign id
	Duplicated      Findings `json:"duplicated"`
	Different       Findings `json:"different"`
	Misnumbered     Findings `json:"misnumbered"`
	Activations     Findings `json:"runs"`      // by activation id
	Fleets          Findings `json:"fleets"`    // by test id
	RowCounts       Findings `json:"rowCounts"` // by pass id
	ControlRecords  Findings `json:"controlRecords"`
	HiddenInArchive Findings `json:"hiddenInArchive"`

	Accounts []state.PassAccount `json:"passAccounts"`
	Notes    []string            `json:"notes"`
	Months   []Month             `json:"months"`

	// For display only: From and Before in source local time, and the history for the audit page.
	FromDay, BeforeDay model.LocalTime `json:"-"`
	History            History         `json:"-"`

	rowCountCode errcode.Code // of RowCounts
	undoPassID   int64        // see findSafeUndoPass
}

// Sums accounts for every source row: SourceRows is the sum of the other fields.
type Sums struct {
	SourceRows         int64 `json:"sourceRows"`
	Stored             int64 `json:"stored"`
	Missing            int64 `json:"missing"`
	AtOrAfterWatermark int64 `json:"atOrAfterWatermark"`
	Unreadable         int64 `json:"unreadable"`
	Excepted           int64 `json:"excepted"`
}

// Month compares one campaign's rows below the watermark in one month of source local time.
type Month struct {
	Campaign     int64   `json:"legacyUgId"`
	Name         *string `json:"name"`
	TestID       *int64  `json:"testId"`
	Month        string  `json:"month"`
	SourceRows   int64   `json:"sourceRows"`
	StoredRows   int64   `json:"storedRows"`
	SourceDigest string  `json:"sourceDigest"`
	StoredDigest string  `json:"storedDigest"`
	// ProvenByReport is this month's share of Report.ProvenByReport.
	ProvenByReport int64 `json:"provenByReport"`
	// AcceptedIDs is this month's share of Report.Accepted.
	AcceptedIDs []int64 `json:"acceptedIds,omitempty"`
}

// MonthID identifies a [Month].
type MonthID struct {
	Campaign int64  `json:"legacyUgId"`
	Month    string `json:"month"`
}

// History is the control database's passes and exceptions for one kind, oldest first.
type History struct {
	Watermark  model.LocalTime
	Zone       string
	Reading    model.TimestampMode
	Passes     []model.Pass
	Exceptions []model.Exception
}

// FindingCategory is a list of findings with its error code and title.
type FindingCategory struct {
	Code  errcode.Code
	Title string
	*Findings
}

// Categories returns the finding categories that make a report fail.
func (r *Report) Categories() []FindingCategory {
	return []FindingCategory{
		{errcode.KindNotImported, "due, and no pass has completed", &r.NotImported},
		{errcode.ArchivedTestsHidden, "only in the archive, under an id that the source has reused", &r.HiddenInArchive},
		{errcode.RowsMissing, "missing from ClickHouse", &r.Missing},
		{errcode.LateRowsMissing, "missing from ClickHouse, late", &r.MissingLate},
		{errcode.RowsUnreadable, "unreadable in the source", &r.Unreadable},
		{errcode.ValuesUnstorable, "campaign or device values that cannot be stored", &r.Unstorable},
		{errcode.SourceIDsRepeated, "id repeated in the source", &r.Repeated},
		{errcode.RowsExtra, "extra in ClickHouse", &r.Extra},
		{errcode.SourceRowsDeleted, "deleted from the source since the import", &r.Deleted},
		{errcode.RowsUnproven, "unproven, in neither the source nor the baseline report", &r.Unproven},
		{errcode.MonthsChanged, "months that differ from the baseline report, by campaign", &r.ChangedMonths},
		{errcode.RowsDuplicated, "duplicated", &r.Duplicated},
		{errcode.RowsDifferent, "different", &r.Different},
		{errcode.IterationsWrong, "different iteration", &r.Misnumbered},
		{errcode.ActivationsWrong, "wrong activations, by id", &r.Activations},
		{errcode.FleetsWrong, "wrong fleets, by test id", &r.Fleets},
		{cmp.Or(r.rowCountCode, errcode.RowsLost), "wrong row counts, by pass id", &r.RowCounts},
		{errcode.ControlRecordsWrong, "changed control records", &r.ControlRecords},
	}
}

// IsFiltered reports whether the verification was limited by date, campaign or pass.
func (r *Report) IsFiltered() bool {
	return r.From != nil || r.Before != nil || r.Campaign != nil || len(r.Passes) > 0
}

func (r *Report) hasFindings() bool {
	for _, category := range r.Categories() {
		if category.Count != 0 {
			return true
		}
	}
	return false
}

func (r *Report) addNote(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// merge adds the counts, findings and notes of a partial report to r.
func (r *Report) merge(part *Report) {
	r.Sums.SourceRows += part.Sums.SourceRows
	r.Sums.Stored += part.Sums.Stored
	r.Sums.Missing += part.Sums.Missing
	r.Sums.AtOrAfterWatermark += part.Sums.AtOrAfterWatermark
	r.Sums.Unreadable += part.Sums.Unreadable
	r.Sums.Excepted += part.Sums.Excepted
	r.ArchivedRows += part.ArchivedRows
	r.ProvenByReport += part.ProvenByReport
	r.Accepted.merge(&part.Accepted)
	r.AcceptedMonths = append(r.AcceptedMonths, part.AcceptedMonths...)
	r.Notes = append(r.Notes, part.Notes...)
	r.rowCountCode = cmp.Or(r.rowCountCode, part.rowCountCode)
	partCategories := part.Categories()
	for i, category := range r.Categories() {
		category.merge(partCategories[i].Findings)
	}
}
