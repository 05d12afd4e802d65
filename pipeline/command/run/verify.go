package run

import (
	"cmp"
	"context"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// requireVerification marks the next pass as unverified before it starts. The mark is cleared only by
// a successful verification, so it survives a kill or a rerun.
func (j *job) requireVerification(ctx context.Context, status *pipeline.Status) error {
	fromPassID := int64(1)
	if status.PassID != nil {
		fromPassID = *status.PassID
		if !status.Unfinished {
			fromPassID++
		}
	}
	return j.control.RequireVerification(ctx, status.Kind, fromPassID)
}

func (j *job) verifyAddedRows(ctx context.Context, kind *KindReport) error {
	history, err := state.LoadHistory(ctx, j.control, kind.Kind)
	if err != nil {
		return fatalError{err}
	}
	values := errcode.Values{Kind: string(kind.Kind)}
	if history.Current.State != model.Completed {
		return fatalError{errcode.RunSuperseded.Errorf(values, "another process has begun a %s pass before the added rows were verified", kind.Kind)}
	}
	if err := j.verifyPasses(ctx, kind, listUnverifiedPasses(history, kind.Passes[0])); err != nil {
		return errcode.VerificationIncomplete.Errorf(values, "the added %s rows could not be verified: %w", kind.Kind, err)
	}
	if kind.Verification != nil && !kind.Verification.OK {
		return kind.Verification.Err()
	}
	return j.control.ClearVerification(ctx, kind.Kind, history.Current.ID)
}

// verifyPasses sets the kind's verdict.
func (j *job) verifyPasses(ctx context.Context, kind *KindReport, passIDs []int64) (err error) {
	if len(passIDs) == 0 {
		kind.Conclusion, err = verify.Summarize(ctx, j.config, kind.Kind)
		return err
	}
	options := j.Verification
	options.Selection = verify.Selection{Passes: passIDs}
	kind.Verification, err = verify.RunKind(ctx, j.config, kind.Kind, options)
	if err != nil {
		return err
	}
	kind.VerifiedPasses = passIDs
	kind.Conclusion = &kind.Verification.Conclusion
	return nil
}

// listUnverifiedPasses returns the ascending ids of the completed passes with rows, starting at firstJobPassID
// or at VerifyFrom if an earlier job left passes unverified.
func listUnverifiedPasses(history *state.History, firstJobPassID int64) (ids []int64) {
	fromPassID := min(cmp.Or(history.Current.VerifyFrom, firstJobPassID), firstJobPassID)
	for _, pass := range history.Passes {
		if pass.ID >= fromPassID && pass.State == model.Completed && !pass.IsUndone() && pass.Rows() > 0 {
			ids = append(ids, pass.ID)
		}
	}
	return ids
}
