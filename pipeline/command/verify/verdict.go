package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

const maxErrorIDs = 10

// Result is the class of a verdict.
type Result string

const (
	// Exact means that rows were compared with the source, and nothing was excused.
	Exact          Result = "EXACT"
	ExactApartFrom Result = "EXACT_APART_FROM"
	// Unchanged means that the rows were compared only with a baseline report.
	Unchanged       Result = "UNCHANGED"
	NothingCompared Result = "NOTHING_COMPARED"
	NotExact        Result = "NOT_EXACT"
)

// Conclusion is the verdict on one kind.
type Conclusion struct {
	Result Result `json:"result"`
	// Verdict is Result and Excused in words.
	Verdict string   `json:"verdict"`
	Excused []Excuse `json:"excused"`
	// Reasons has one entry for each category with findings.
	Reasons []Reason `json:"reasons"`
}

// Reason counts the findings of one category.
type Reason struct {
	Code  errcode.Code `json:"code"`
	Count int64        `json:"count"`
	Text  string       `json:"text"`
}

// setVerdict completes a report that has all its findings and excuses.
func (r *Report) setVerdict(undoPassID int64) {
	r.undoPassID = undoPassID
	r.Accepted.sortAndTruncate()
	r.Reasons = []Reason{}
	for _, category := range r.Categories() {
		category.sortAndTruncate()
		if category.Count > 0 {
			r.Reasons = append(r.Reasons, Reason{category.Code, category.Count, category.Title})
		}
	}
	r.OK = len(r.Reasons) == 0
	var excuses []string
	for _, excuse := range r.Excused {
		excuses = append(excuses, fmt.Sprintf("%d %s", excuse.Count, excuse.Text))
	}
	var prefix string
	switch {
	case !r.OK:
		r.Result = NotExact
		r.Verdict = "NOT EXACT"
		return
	case r.StoredRows == 0:
		r.Result = NothingCompared
		r.Verdict = "nothing to verify"
		prefix = ","
	case !r.SourceRead:
		r.Result = Unchanged
		r.Verdict = "unchanged since the baseline report"
		prefix = ","
	case len(excuses) > 0:
		r.Result = ExactApartFrom
		r.Verdict = "exact"
	default:
		r.Result = Exact
		r.Verdict = "exact"
	}
	if len(excuses) > 0 {
		r.Verdict += prefix + " apart from " + strings.Join(excuses, " and ")
	}
}

// Err returns a coded error for each category with findings, or nil.
func (r *Report) Err() error {
	var errs []error
	for _, category := range r.Categories() {
		if category.Count == 0 {
			continue
		}
		values := errcode.Values{Kind: string(r.Kind), Count: category.Count, PassID: r.undoPassID, Name: r.Kind.TargetTable()}
		for _, finding := range category.First[:min(len(category.First), maxErrorIDs)] {
			values.IDs = append(values.IDs, finding.ID)
		}
		errs = append(errs, category.Code.Errorf(values, "%s is not exact: %s: %d", r.Kind, category.Title, category.Count))
	}
	return errors.Join(errs...)
}

// Err is the exit rule: it returns nil only if no kind has a finding, and some row was compared.
func (d *Document) Err() error {
	var errs []error
	for _, report := range d.Kinds {
		errs = append(errs, report.Err())
	}
	if err := errors.Join(errs...); err != nil || slices.ContainsFunc(d.Kinds, func(r *Report) bool { return r.StoredRows > 0 }) {
		return err
	}
	return errcode.NothingCompared.Errorf(errcode.Values{}, "nothing was compared: the selection has no stored row below the watermark")
}

func (r *Report) describeFailure() string {
	var parts []string
	for _, reason := range r.Reasons {
		parts = append(parts, fmt.Sprintf("%s: %d", reason.Text, reason.Count))
	}
	return r.Verdict + ": " + strings.Join(parts, "; ")
}

// mayHaveReusedIDs reports whether a stored id may refer to a different test in the source.
func (r *Report) mayHaveReusedIDs() bool {
	isIdentity := func(d compare.Difference) bool {
		return d.Column == "serial" || d.Column == "started_at" || d.Column == "test_id"
	}
	return r.Different.Count > int64(len(r.Different.First)) || r.Unreadable.Count > 0 ||
		slices.ContainsFunc(r.Different.First, func(f Finding) bool { return slices.ContainsFunc(f.Values, isIdentity) })
}

// Selection describes the verification's filters. It is empty if there are none.
func (r *Report) Selection() string {
	var parts []string
	if r.Campaign != nil {
		parts = append(parts, fmt.Sprintf("of campaign %d", *r.Campaign))
	}
	if r.FromDay != 0 {
		parts = append(parts, "from "+r.FromDay.Time().Format(time.DateOnly))
	}
	if r.BeforeDay != 0 {
		parts = append(parts, "before "+r.BeforeDay.Time().Format(time.DateOnly))
	}
	if len(r.Passes) > 0 {
		parts = append(parts, "stored by pass "+strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Passes), "[]"), " ", ", "))
	}
	if len(parts) == 0 {
		return ""
	}
	return "only the rows " + strings.Join(parts, " ")
}
