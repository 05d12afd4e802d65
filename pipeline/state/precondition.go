package state

import (
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// checkRevision returns a conflict if expected is set and current has another revision. The write that
// acquires the lease is conditional on the same revision, so no change can come between the two.
func checkRevision(current *model.ImportState, expected *int64) error {
	if expected == nil || *expected == current.Revision {
		return nil
	}
	return errcode.StateChanged.Conflictf(errcode.Values{Kind: string(current.Kind), PassID: current.ID},
		"the %s import has changed: its revision is %d, not %d", current.Kind, current.Revision, *expected)
}

// CheckCurrentPass returns a conflict unless expectedPassID is current's pass.
func CheckCurrentPass(current *model.ImportState, expectedPassID int64) error {
	if expectedPassID == current.ID {
		return nil
	}
	return errcode.StateChanged.Conflictf(errcode.Values{Kind: string(current.Kind), PassID: current.ID},
		"the %s import has changed: its pass is %d, not %d", current.Kind, current.ID, expectedPassID)
}
