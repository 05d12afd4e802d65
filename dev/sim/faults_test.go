package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

type fault string

const (
	errorBeforeCall   fault = "error before the call"
	lostReply         fault = "reply lost"
	stall             fault = "call stalls"
	outage            fault = "temporary database outage"
	crashBefore       fault = "crash before the call"
	crashAfter        fault = "crash after the call"
	freezeBefore      fault = "freeze before the call"
	freezeAfter       fault = "freeze after the call"
	stopRequest       fault = "stop"
	shutdown          fault = "shutdown"
	interruptedStream fault = "stream interrupted"
	delayedWrite      fault = "control write delivered late"
	delayedInsert     fault = "insert delivered late"
	slowInsert        fault = "insert accepted in time and visible late"
	orphanedToken     fault = "token recorded without its rows before a server crash"
	oneReplica        fault = "insert stored on one replica only"
	slowLink          fault = "insert too slow for its deadline"
	spoolFailure      fault = "spool cannot be written"
	spoolDamaged      fault = "spool file damaged"
	spoolTruncated    fault = "spool file truncated"
	spoolMissing      fault = "spool file missing"
	spoolForeign      fault = "spool file of another pass"
)

var (
	anyCallFaults = []fault{errorBeforeCall, lostReply, stall, outage, crashBefore, crashAfter, freezeBefore, freezeAfter, stopRequest, shutdown}
	specialFaults = []fault{
		interruptedStream, delayedWrite, delayedInsert, slowInsert, orphanedToken, oneReplica, slowLink, spoolFailure,
		spoolDamaged, spoolTruncated, spoolMissing, spoolForeign,
	}

	streamFaults = []fault{interruptedStream}
	writeFaults  = []fault{delayedWrite}
	insertFaults = []fault{delayedInsert, slowInsert, slowInsert, orphanedToken, oneReplica, slowLink}
)

const (
	maxStaleAfter      = 3 * time.Second // also the maximum time to send a batch
	maxVisibilityDelay = 6 * time.Second
	// The token lifetime is minimal, so that only the deadline rejects an insert with a longer delay.
	tokenLifetime = maxStaleAfter + maxVisibilityDelay + 2*time.Second
	maxDelay      = 2 * tokenLifetime
)

// faultInjector selects the calls that fail.
type faultInjector struct {
	enabledFaults  []fault // a random subset of fault types covers more states than all types together
	odds           int     // an ordinary call fails with probability 1/(odds+1)
	faultsLeft     int
	injectedFaults []injectedFault

	downUntil map[string]time.Time // by store
	// A server crash discards accepted inserts that are not yet visible. Orphaned tokens persist.
	serverCrashCount int
	orphanedTokens   map[string]bool
	onOneReplica     map[model.BatchID]bool
}

type injectedFault struct {
	fault  fault
	method string
}

func newFaultInjector(random *rand.Rand) faultInjector {
	return faultInjector{
		enabledFaults: slices.DeleteFunc(slices.Concat(anyCallFaults, specialFaults), func(fault) bool { return random.IntN(2) == 0 }),
		odds:          pickRandom(random, 15, 30, 100), downUntil: map[string]time.Time{}, orphanedTokens: map[string]bool{}, onOneReplica: map[model.BatchID]bool{},
	}
}

// selectFault selects the fault to inject into c. It usually returns "", for none.
func (w *simulation) selectFault(c call) fault {
	store, _, _ := strings.Cut(c.method, ".")
	if time.Now().Before(w.downUntil[store]) {
		return errorBeforeCall
	}
	odds := w.odds
	switch c.method {
	case "Target.InsertBatch", "Target.ConfirmQuorum":
		odds /= 10
	case "Control.InsertAnchors", "Control.InsertDevices", "Target.ListEarlierSerials", "Target.ListPassActivationIDs": // Few attempts call these.
		odds /= 4
	case "Target.ListBatchRowIDs": // Only a retry batch calls it, so it would otherwise rarely get a fault.
		odds = 0
	}
	if w.faultsLeft == 0 || w.random.IntN(odds+1) != 0 {
		return ""
	}
	choices := anyCallFaults
	if c.specialFaults != nil && w.random.IntN(2) == 0 {
		choices = c.specialFaults
	}
	selectedFault := pickRandom(w.random, choices...)
	if !slices.Contains(w.enabledFaults, selectedFault) {
		return ""
	}
	w.faultsLeft--
	w.injectedFaults = append(w.injectedFaults, injectedFault{selectedFault, c.method})
	if selectedFault == outage {
		w.downUntil[store] = time.Now().Add(w.randomDuration(maxVisibilityDelay))
	}
	return selectedFault
}
