package auditpage

import (
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// decision is the exceptions that one command added, and that were withdrawn together if at all.
type decision struct {
	Number           int
	Type             model.ExceptionType
	Added, Withdrawn model.AuditInfo
	Details          []decisionDetail

	resultIDs []int64
}

// decisionDetail is the source ids that share a description.
type decisionDetail struct {
	Text      string
	resultIDs []int64
}

func (d decision) IsActive() bool  { return d.Withdrawn.At.IsZero() }
func (d decision) RowCount() int64 { return int64(len(d.resultIDs)) }

func (d decisionDetail) IDs() string {
	return strings.ReplaceAll(idrange.FormatIDs(slices.Sorted(slices.Values(d.resultIDs))), ",", ", ")
}

// groupByDecision numbers the decisions from firstNumber, in the order of exceptions.
func groupByDecision(exceptions []model.Exception, firstNumber int) (decisions []decision) {
	type decisionKey struct {
		exceptionType    model.ExceptionType
		added, withdrawn model.AuditInfo
	}
	type detailKey struct {
		decisionIndex int
		text          string
	}
	// One command writes its exceptions in several statements, each with its own time.
	truncateTime := func(audit model.AuditInfo) model.AuditInfo {
		audit.At = audit.At.UTC().Truncate(time.Minute)
		return audit
	}
	decisionIndexes := map[decisionKey]int{}
	detailIndexes := map[detailKey]int{}
	for _, exception := range exceptions {
		key := decisionKey{exception.Type, truncateTime(exception.Added), truncateTime(exception.Withdrawn)}
		if _, found := decisionIndexes[key]; !found {
			decisionIndexes[key] = len(decisions)
			decisions = append(decisions, decision{
				Number: firstNumber + len(decisions), Type: exception.Type, Added: exception.Added, Withdrawn: exception.Withdrawn,
			})
		}
		d := &decisions[decisionIndexes[key]]
		d.resultIDs = append(d.resultIDs, exception.ResultID)
		textKey := detailKey{decisionIndexes[key], exception.Detail}
		if _, found := detailIndexes[textKey]; !found {
			detailIndexes[textKey] = len(d.Details)
			d.Details = append(d.Details, decisionDetail{Text: exception.Detail})
		}
		detail := &d.Details[detailIndexes[textKey]]
		detail.resultIDs = append(detail.resultIDs, exception.ResultID)
	}
	return decisions
}

// undo lists the passes that one undo removed.
type undo struct {
	model.AuditInfo
	Passes []int64
}

func groupByUndo(passes []model.Pass) (undos []undo) {
	for _, pass := range passes {
		if !pass.IsUndone() {
			continue
		}
		index := slices.IndexFunc(undos, func(u undo) bool { return u.At.Equal(pass.Undone.At) && u.Reason == pass.Undone.Reason })
		if index < 0 {
			index = len(undos)
			undos = append(undos, undo{AuditInfo: pass.Undone})
		}
		undos[index].Passes = append(undos[index].Passes, pass.ID)
	}
	slices.SortStableFunc(undos, func(a, b undo) int { return a.At.Compare(b.At) })
	return undos
}
