package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/task"
)

func TestRunOutputReportsAcceptedDifferences(t *testing.T) {
	conclusion := &verify.Conclusion{Result: verify.ExactApartFrom, Verdict: "exact apart from 1 accepted difference(s)"}
	status := &pipeline.Status{State: model.Completed, PassID: new(int64(1))}
	var p textOutput
	renderJob(&p, run.Report{Kinds: []*run.KindReport{{Kind: model.Speed, Passes: []int64{1}, Status: status, Conclusion: conclusion}}})
	assert.Contains(t, p.text.String(), "verified exact apart from 1 accepted difference")
}

func TestRunOutputExplainsUnresolvedVerificationFailure(t *testing.T) {
	const detail = "changed control records: 4"
	conclusion := &verify.Conclusion{Result: verify.Exact, Verdict: "exact"}
	failure := &task.Status{Outcome: model.TaskFailed, Detail: new(detail)}
	status := &pipeline.Status{State: model.Completed, PassID: new(int64(1)), Verification: task.Summary{Failure: failure}}
	var p textOutput
	renderJob(&p, run.Report{Kinds: []*run.KindReport{{Kind: model.Speed, Passes: []int64{1}, Status: status, Conclusion: conclusion}}})
	assert.Contains(t, p.text.String(), detail)
	assert.Contains(t, p.text.String(), "fccimport verify --kind speed")
}
