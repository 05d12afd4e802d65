package pipeline

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/stage"
	"github.com/fccimport/fccimport/pipeline/stage/insert"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// attempt is one holder's work on a pass.
type attempt struct {
	config *Config
	start  *state.Start
	lease  *state.Lease
	policy *retry.Policy
}

// runPhases executes the remaining phases of the pass.
func (a *attempt) runPhases(ctx context.Context) (completion state.Completion, err error) {
	if err := a.lease.EnterPhase(ctx, model.Settling); err != nil {
		return completion, err
	}
	reader, err := a.config.NewReader(ctx, a.policy, a.start.States, a.lease.Holder().Kind)
	if err != nil {
		return completion, err
	}
	a.lease.SetTimestampMode(reader.TimeConfig.TimestampMode)
	input := a.config.NewInput(reader)
	defer input.Close()
	inserter := insert.New(a.lease, a.config.Target, store.NewRetryingControl(a.config.Control, a.policy), a.policy, a.config.BatchRows)
	defer inserter.Close()
	pass := stage.NewPass(a.lease, input, inserter)
	if err := pass.Recover(ctx, a.start.AcceptLoss); err != nil {
		return completion, err
	}
	if err := pass.ReadRows(ctx, a.config.newCheckpoint(a.lease.Snapshot())); err != nil {
		return completion, err
	}
	if err := pass.CopyRows(ctx); err != nil { // rank, map, insert and commit
		return completion, err
	}
	completion, err = pass.Finalize(ctx)
	if err == nil {
		input.RemoveSpool() // This precedes the completion, so that no crash leaves the file of a completed pass.
	}
	return completion, err
}

// releaseLease records the attempt's outcome in the import state and releases the lease.
func (a *attempt) releaseLease(serviceCtx context.Context, completion state.Completion, cause error) {
	var err error
	if cause == nil {
		err = a.lease.Complete(serviceCtx, completion)
	} else {
		err = a.lease.Abort(serviceCtx, cause)
	}
	if err != nil {
		a.policy.Log.Warn("the attempt ended, and its outcome was not recorded", "outcome", cause, "error", err)
		return
	}
	final := a.lease.Snapshot()
	a.policy.Log.Info("the attempt ended", "state", final.State, "rows", final.Rows(), "cause", cause)
}
