package state

import (
	"context"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	leasePollInterval = 250 * time.Millisecond
	// Taking over from an undo is safe, so its lease has a short timeout.
	undoLeaseTimeout = 10 * time.Second
)

// SelectKind returns the state of kind from the result of ListImportStates.
func SelectKind(states []model.ImportState, kind model.Kind) *model.ImportState {
	return &states[slices.Index(model.Kinds(), kind)]
}

// GetLeaseTimeout returns how long the holder of current may miss heartbeats before a takeover.
func GetLeaseTimeout(current *model.ImportState, staleAfter time.Duration) time.Duration {
	if current.UndoFrom != 0 {
		return min(staleAfter, undoLeaseTimeout)
	}
	return staleAfter
}

// CheckAvailable returns a conflict if current has a holder whose lease has not expired.
func CheckAvailable(current *model.ImportState, staleAfter time.Duration) error {
	if current.State == model.Running && !current.IsStale(GetLeaseTimeout(current, staleAfter)) {
		return newRunningError(current.Kind)
	}
	return nil
}

func newRunningError(kind model.Kind) error {
	return errcode.ImportRunning.Conflictf(errcode.Values{Kind: string(kind)}, "the %s import is running", kind)
}

// WaitForLeases returns the states of both kinds once the lease of each of kinds is free or has expired.
// It returns a conflict as soon as a heartbeat advances. It calls onWait, unless nil, at each poll of a held lease.
func WaitForLeases(ctx context.Context, claims store.ClaimStore, kinds []model.Kind, staleAfter time.Duration,
	onWait func(*model.ImportState),
) ([]model.ImportState, error) {
	lastHeartbeats := map[model.Kind]time.Time{}
	for {
		states, err := claims.ListImportStates(ctx)
		if err != nil {
			return nil, err
		}
		isHeld := false
		for _, kind := range kinds {
			current := SelectKind(states, kind)
			runningErr := CheckAvailable(current, staleAfter)
			if runningErr == nil {
				continue
			}
			if lastHeartbeat, found := lastHeartbeats[kind]; found && current.HeartbeatAt.After(lastHeartbeat) {
				return nil, runningErr
			}
			lastHeartbeats[kind] = current.HeartbeatAt
			isHeld = true
			if onWait != nil {
				onWait(current)
			}
		}
		if !isHeld {
			return states, nil
		}
		if err := retry.Sleep(ctx, leasePollInterval); err != nil {
			return nil, err
		}
	}
}
