package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Control is the control database. No method holds a lock between round trips, and every
// write is idempotent.
type Control interface {
	// CheckReady returns an error if the database is unreachable or not migrated.
	CheckReady(ctx context.Context) error
	// CheckTables returns an error if a required column or key is missing.
	CheckTables(ctx context.Context) error
	ClaimStore
	HistoryStore
	CampaignStore
	ThrottleStore
	ViewsStore
	ExceptionReader
	VerificationStore
	TaskStore
}

// ClaimStore accesses the table fcc_legacy_import.
type ClaimStore interface {
	// ListImportStates returns the state of both kinds, in the order of [model.Kinds].
	ListImportStates(ctx context.Context) ([]model.ImportState, error)
	// CompareAndSwapState replaces a row and renews its heartbeat in one statement, provided that either
	//   - it has next.Claim, and a revision in [baseRevision, next.Revision]; or
	//   - it has baseRevision, and is not RUNNING or has had no heartbeat for staleAfter.
	// The second case acquires the claim and clears the stop flag.
	CompareAndSwapState(ctx context.Context, next model.ImportState, baseRevision int64, staleAfter time.Duration) (written bool, err error)
	// RecordHeartbeat renews a running claim, records its progress and reads its stop flag, or returns [ErrClaimLost].
	RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (stop bool, err error)
	// RequestStop sets the stop flag of a RUNNING row. A row without a heartbeat for
	// staleAfter becomes IDLE instead, with no claim, no phase and the next revision.
	RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error
}

// HistoryStore accesses the table fcc_legacy_pass.
type HistoryStore interface {
	// ArchivePass upserts the current pass of kind, if there is one, into the history.
	// It does nothing while an undo is unfinished.
	ArchivePass(ctx context.Context, kind model.Kind) error
	// GetTotals sums the counters of kind's completed passes with an id below belowPass, except undone ones.
	GetTotals(ctx context.Context, kind model.Kind, belowPass int64) (model.Totals, error)
	// ListPasses lists the history of one kind, or of both if kind is empty, highest id first.
	ListPasses(ctx context.Context, kind model.Kind, page Page) ([]model.Pass, error)
}

// CampaignStore accesses the imported anchors, activations and fleets, never the platform's live ones.
// A write accepts at most [MaxRecords] records, does not modify existing records unless documented,
// and is a no-op unless the holder's claim is running.
type CampaignStore interface {
	// ListAnchors returns the kind's anchors in id order.
	ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error)
	// ListLiveAnchorIDs returns the kind's anchors that have an activation which the import did not write, in any order.
	ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error)
	// InsertAnchors ignores ID, and takes the kind from the holder.
	InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error
	// ListActivations returns the kind's activations, in any order.
	ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error)
	// ListActivationKeys returns the keys of the kind's activations with from <= Window < before.
	ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error)
	// InsertActivations ignores ID and MeasurementSummary.
	InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error
	// MergeActivationSummaries sets or extends measurement summaries, and never shrinks an existing one.
	MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error
	// ListFleetDevices returns the devices of all the kind's anchors, in any order.
	ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error)
	// InsertDevices skips a device whose anchor id and CPEID already exist.
	InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error
}

// Catalog is the paginated, read-only view of [CampaignStore] that the API serves.
type Catalog interface {
	// FindAnchors lists the matching anchors in id order.
	FindAnchors(ctx context.Context, filter AnchorFilter, page Page) ([]model.Anchor, error)
	// CountAnchors counts the anchors that match filter.
	CountAnchors(ctx context.Context, filter AnchorFilter) (int64, error)
	// ListAnchorActivations lists an anchor's activations, earliest first.
	ListAnchorActivations(ctx context.Context, anchorID int64, page Page) ([]model.Activation, error)
	// ListAnchorDevices lists an anchor's fleet in CPEID order.
	ListAnchorDevices(ctx context.Context, anchorID int64, page Page) ([]model.Device, error)
}

// AnchorFilter holds the conditions of an anchor query.
type AnchorFilter struct {
	ID         int64      // 0 for any
	Kind       model.Kind // empty for both
	Search     string     // words for SelectSearchMatches; empty for any
	AllDomains bool
	Domains    []int64 // at most MaxDomains; none selects nothing unless AllDomains is set
}

// MaxDomains is the maximum length of [AnchorFilter.Domains].
const MaxDomains = 1000

// VerificationStore records which passes `fccimport run` has yet to verify. Neither method requires
// the claim or changes the revision.
type VerificationStore interface {
	// RequireVerification sets the kind's VerifyFrom, unless it is set already.
	RequireVerification(ctx context.Context, kind model.Kind, fromPass int64) error
	// ClearVerification resets VerifyFrom to 0 if the kind's current pass is still lastPass.
	ClearVerification(ctx context.Context, kind model.Kind, lastPass int64) error
}

// ThrottleStore stores the throttle settings that all instances share. Each field has its own setter,
// so that one operator's rate change cannot overwrite another's pause.
type ThrottleStore interface {
	GetThrottle(ctx context.Context) (model.Throttle, error)
	SetPaused(ctx context.Context, paused bool) error
	SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error
}

// ViewsStore stores the text of each views file that a pass has used.
type ViewsStore interface {
	// RecordViews stores views, unless a file with the same hash exists.
	RecordViews(ctx context.Context, views model.Views) error
	// GetViewsText returns the text of the file with hash, or "" if there is none.
	GetViewsText(ctx context.Context, hash string) (string, error)
}

// ExceptionReader reads the exceptions.
type ExceptionReader interface {
	// ListExceptions lists the exceptions of kind (both kinds if empty), including withdrawn ones, newest first.
	ListExceptions(ctx context.Context, kind model.Kind, page Page) ([]model.Exception, error)
	// ListExcludedIDs returns the result ids with an active Excluded exception, in ascending order.
	ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error)
	// CountExcluded counts the result ids with an active Excluded exception.
	CountExcluded(ctx context.Context, kind model.Kind) (int64, error)
}

// ExceptionWriter modifies the exceptions. A write accepts at most [MaxRecords] records, uses the
// database's time, and is a no-op unless the kind's row still has the claim and revision of state.
type ExceptionWriter interface {
	// InsertExceptions ignores ID and Withdrawn, and uses state.Kind.
	InsertExceptions(ctx context.Context, state *model.ImportState, exceptions []model.Exception) error
	// WithdrawExceptions sets withdrawn_by and withdrawn_at on the active exceptions in ids.
	WithdrawExceptions(ctx context.Context, state *model.ImportState, ids []int64, audit model.AuditInfo) error
}

// UndoStore holds the control database calls that only an undo makes. A write accepts at most
// [MaxRecords] records, is a no-op unless the holder's claim is running, and never modifies a live campaign.
type UndoStore interface {
	// InsertOrphanPass inserts an IDLE pass into the history, unless its id exists. It uses only ID,
	// Backfill, StartedAt, RowsImported and Warnings from pass.
	InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error
	// MarkUndone records audit and the database's time on the kind's passes with id >= fromPass, unless already undone.
	MarkUndone(ctx context.Context, holder model.Holder, fromPass int64, audit model.AuditInfo) error
	// ClearActivationSummaries clears the measurement summaries of activationIDs.
	ClearActivationSummaries(ctx context.Context, holder model.Holder, activationIDs []int64) error
	DeleteActivations(ctx context.Context, holder model.Holder, activationIDs []int64) error
	DeleteDevices(ctx context.Context, holder model.Holder, anchorID int64, cpeIDs []int64) error
	DeleteAnchors(ctx context.Context, holder model.Holder, anchorIDs []int64) error
}
