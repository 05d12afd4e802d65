package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/compare"
)

// MaxListedFindings limits the findings and id ranges listed per category. Count is not limited.
const MaxListedFindings = 100

// Ranges are merged on reaching this count, which exceeds what one partition usually adds.
const maxUnmergedRanges = 1 << 18

// Findings counts the differences of one category and lists those with the lowest ids.
type Findings struct {
	Count int64     `json:"count"`
	First []Finding `json:"first"`
	// Ranges are the first and last id of the lowest ranges of consecutive ids.
	Ranges [][2]int64 `json:"ranges"`

	isFull bool // First begins with MaxListedFindings sorted findings
}

// Finding is one difference.
type Finding struct {
	ID     int64                `json:"id"`
	Detail string               `json:"detail,omitempty"`
	Values []compare.Difference `json:"values,omitempty"`
}

// Explain returns Detail, with the source and stored value of each column in Values.
func (f *Finding) Explain() string {
	if len(f.Values) == 0 {
		return f.Detail
	}
	parts := strings.Split(f.Detail, ", ")
	for _, d := range f.Values {
		if index := slices.Index(parts, d.Column); index >= 0 {
			parts[index] = fmt.Sprintf("%s: source %s, stored %s", d.Column, d.Source, d.Stored)
		}
	}
	return strings.Join(parts, "; ")
}

// IDs formats at most maxRanges id ranges, such as "1-500, 502 and others".
func (f *Findings) IDs(maxRanges int) string {
	var parts []string
	for _, ids := range f.Ranges[:min(maxRanges, len(f.Ranges))] {
		if ids[0] == ids[1] {
			parts = append(parts, fmt.Sprint(ids[0]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", ids[0], ids[1]))
		}
	}
	text := strings.Join(parts, ", ")
	if len(parts) < len(f.Ranges) || len(f.Ranges) == MaxListedFindings {
		text += " and others"
	}
	return text
}

// canList reports whether a finding with id could be included in First.
func (f *Findings) canList(id int64) bool { return !f.isFull || id <= f.First[MaxListedFindings-1].ID }

func (f *Findings) addFinding(id int64, detail string) {
	f.Count++
	if f.canList(id) {
		f.First = append(f.First, Finding{ID: id, Detail: detail})
		if len(f.First) >= 2*MaxListedFindings {
			f.trimFirst()
		}
	}
	if last := len(f.Ranges) - 1; last >= 0 && id > f.Ranges[last][1] && id-1 == f.Ranges[last][1] {
		f.Ranges[last][1] = id
		return
	}
	f.Ranges = append(f.Ranges, [2]int64{id, id})
	if len(f.Ranges) >= maxUnmergedRanges {
		f.trimRanges(maxUnmergedRanges / 2)
	}
}

func (f *Findings) merge(other *Findings) {
	if other.Count == 0 {
		return
	}
	f.Count += other.Count
	f.First = append(f.First, other.First...)
	f.Ranges = append(f.Ranges, other.Ranges...)
	f.trimFirst()
	// Keep extra ranges, because a later merge may coalesce them.
	f.trimRanges(10 * MaxListedFindings)
}

// sortAndTruncate sorts First and Ranges and truncates them to MaxListedFindings.
func (f *Findings) sortAndTruncate() {
	f.trimFirst()
	f.trimRanges(MaxListedFindings)
	f.isFull = false
}

func (f *Findings) trimFirst() {
	slices.SortFunc(f.First, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Detail, b.Detail)) })
	f.First = append([]Finding{}, f.First[:min(len(f.First), MaxListedFindings)]...)
	f.isFull = len(f.First) == MaxListedFindings
}

func (f *Findings) trimRanges(maxRanges int) {
	slices.SortFunc(f.Ranges, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	mergedRanges := [][2]int64{}
	for _, ids := range f.Ranges {
		if last := len(mergedRanges) - 1; last >= 0 && (ids[0] <= mergedRanges[last][1] || ids[0]-1 == mergedRanges[last][1]) {
			mergedRanges[last][1] = max(mergedRanges[last][1], ids[1])
		} else if len(mergedRanges) < maxRanges {
			mergedRanges = append(mergedRanges, ids)
		}
	}
	f.Ranges = mergedRanges
}

// Detail is a group of listed findings with the same explanation.
type Detail struct{ IDs, Text string }

// Details groups the listed findings by non-empty explanation, ordered by each group's lowest id.
func (f *Findings) Details() (details []Detail) {
	const maxRangesPerDetail = 8
	byText := map[string]*Findings{}
	for i := range f.First {
		text := f.First[i].Explain()
		if text != "" && byText[text] == nil {
			details = append(details, Detail{Text: text})
		}
		getOrCreate(byText, text).addFinding(f.First[i].ID, "")
	}
	for i := range details {
		ids := byText[details[i].Text]
		ids.sortAndTruncate()
		details[i].IDs = ids.IDs(maxRangesPerDetail)
	}
	return details
}
