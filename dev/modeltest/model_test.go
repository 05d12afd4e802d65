package modeltest

import (
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
)

// kindModel is what has happened to the rows of one kind. It tracks each row, where the commands keep counts.
type kindModel struct {
	records

	maxID             int64
	archivedRows      map[int64]measurement
	replacedTestCount int64 // of the hidden tests that an archive update was allowed to supersede
	baseline          *baseline
	targetBackup      []memstore.StoredRow
	// undamagedValues holds the value of each stored row from before it was damaged.
	undamagedValues map[rowKey]int64
}

// records is the part of the model that a backup of the control database restores.
type records struct {
	// committed has the rows of the passes in effect, whether or not ClickHouse still has them.
	committed map[rowKey]measurement
	// acceptedLosses tells for each lost row whether its loss is permanent.
	acceptedLosses map[rowKey]bool
	// deletedOnlyCopies counts how often the deletion of each row was confirmed, which a duplicate or a repeated undo increases.
	deletedOnlyCopies map[rowKey]int
	// confirmedOnlyCopies are the rows that an unfinished undo was allowed to delete.
	confirmedOnlyCopies map[rowKey]int
	excludedIDs         map[int64]bool
	acceptedDifferences map[int64]difference
	// A scan has seen each id of certainBacklog unstored, and may have seen each of possibleBacklog.
	certainBacklog, possibleBacklog map[int64]bool
	// possiblyAbsentCount counts the losses that a failed run accepted before its scan, and the deleted only copies that a restore brought back.
	possiblyAbsentCount int64
	hasUnverifiedPasses bool
}

// difference is a stored row and its source row, which is zero if there is none.
type difference struct{ stored, source measurement }

// baseline is a filed report, and the rows that it covers.
type baseline struct {
	report    *verify.Baseline
	watermark model.LocalTime
	rows      map[int64]measurement
	// acceptedIDs differed from the source when it was filed.
	acceptedIDs map[int64]bool
}

func newKindModel() *kindModel {
	return &kindModel{undamagedValues: map[rowKey]int64{},
		committed: map[rowKey]measurement{}, acceptedLosses: map[rowKey]bool{},
		deletedOnlyCopies: map[rowKey]int{}, confirmedOnlyCopies: map[rowKey]int{},
		excludedIDs: map[int64]bool{}, acceptedDifferences: map[int64]difference{}, certainBacklog: map[int64]bool{}, possibleBacklog: map[int64]bool{}}
}

func (r records) clone() records {
	r.committed = maps.Clone(r.committed)
	r.acceptedLosses = maps.Clone(r.acceptedLosses)
	r.confirmedOnlyCopies = maps.Clone(r.confirmedOnlyCopies)
	r.deletedOnlyCopies = maps.Clone(r.deletedOnlyCopies)
	r.excludedIDs = maps.Clone(r.excludedIDs)
	r.acceptedDifferences = maps.Clone(r.acceptedDifferences)
	r.certainBacklog = maps.Clone(r.certainBacklog)
	r.possibleBacklog = maps.Clone(r.possibleBacklog)
	return r
}

// assessment compares the stores of one kind with the model.
type assessment struct {
	current              *model.ImportState
	liveRows, sourceRows map[int64]measurement
	// storedRows omits a pending batch, and storedIDs includes it.
	storedRows []storedRow
	storedIDs  map[int64]bool

	// hasDanglingRows means that a restore has brought back rows whose activations an undo had deleted.
	hasDanglingRows                 bool
	hasDuplicates                   bool
	unaccountedRows, unacceptedLoss []rowKey
	// differingRows have no equal source row and no exception. backlogIDs are due, unstored and not excluded.
	differingRows []storedRow
	backlogIDs    []int64
	// hiddenIDs are archived with a test that is not stored, and identify another test in the live source.
	hiddenIDs                    []int64
	acceptedIDs                  map[int64]bool
	minAbsentRows, maxAbsentRows int64
}

func (w *world) assessKind(kind model.Kind) *assessment {
	m := w.kinds[kind]
	a := &assessment{
		current: w.getState(kind), liveRows: w.readLiveRows(kind), sourceRows: w.readSourceRows(kind), storedIDs: map[int64]bool{}, acceptedIDs: map[int64]bool{},
	}
	storedKeys := map[rowKey]bool{}
	for _, row := range w.listStoredRows(kind) {
		a.hasDuplicates = a.hasDuplicates || a.storedIDs[row.id]
		if !w.isPending(kind, row) {
			a.storedRows = append(a.storedRows, row)
			storedKeys[row.rowKey] = true
		}
		a.storedIDs[row.id] = true
	}
	activations := must(w.control.ListActivations(context.Background(), kind))
	for _, row := range a.storedRows {
		hasActivation := slices.ContainsFunc(activations, func(activation model.Activation) bool { return activation.ID == row.activationID })
		a.hasDanglingRows = a.hasDanglingRows || !hasActivation
		if _, isCommitted := m.committed[row.rowKey]; !isCommitted {
			a.unaccountedRows = append(a.unaccountedRows, row.rowKey)
		}
		switch source := a.sourceRows[row.id]; {
		case source == row.measurement:
		case m.acceptedDifferences[row.id] == difference{row.measurement, source}:
			a.acceptedIDs[row.id] = true
		default:
			a.differingRows = append(a.differingRows, row)
		}
	}
	for key := range m.committed {
		if _, isAccepted := m.acceptedLosses[key]; !storedKeys[key] && !isAccepted {
			a.unacceptedLoss = append(a.unacceptedLoss, key)
		}
	}
	for id, source := range a.sourceRows {
		if source.start < a.current.Watermark && !a.storedIDs[id] && !m.excludedIDs[id] {
			a.backlogIDs = append(a.backlogIDs, id)
		}
	}
	for id, archived := range m.archivedRows {
		live, isLive := a.liveRows[id]
		isStored := slices.ContainsFunc(w.listStoredRows(kind), func(row storedRow) bool { return row.id == id && row.start == archived.start })
		if isLive && live.start != archived.start && !isStored {
			a.hiddenIDs = append(a.hiddenIDs, id)
		}
	}
	a.countAbsentRows(m, storedKeys)
	return a
}

// countAbsentRows counts the rows that a verdict must name because neither database has them.
func (a *assessment) countAbsentRows(m *kindModel, storedKeys map[rowKey]bool) {
	a.minAbsentRows = int64(len(m.deletedOnlyCopies))
	for key, isPermanent := range m.acceptedLosses {
		_, isInEffect := m.committed[key]
		if isPermanent && (!isInEffect || !storedKeys[key]) {
			a.minAbsentRows++
		}
	}
	a.maxAbsentRows = a.minAbsentRows + m.possiblyAbsentCount
	for _, confirmationCount := range m.deletedOnlyCopies {
		a.maxAbsentRows += int64(confirmationCount - 1)
	}
	for id := range m.possibleBacklog {
		if _, isInSource := a.sourceRows[id]; isInSource || a.storedIDs[id] || m.excludedIDs[id] {
			continue
		}
		a.maxAbsentRows++
		if m.certainBacklog[id] {
			a.minAbsentRows++
		}
	}
}

func (a *assessment) isAccountingSound() bool {
	return !a.hasDuplicates && len(a.unaccountedRows)+len(a.unacceptedLoss) == 0
}

// acceptLoss records the lost rows. A loss is permanent unless the source has that test under its id, or a restore has
// brought back the copy that an earlier pass had lost.
func (m *kindModel) acceptLoss(a *assessment) {
	for _, key := range a.unacceptedLoss {
		isIDTaken := slices.ContainsFunc(a.storedRows, func(row storedRow) bool {
			return row.id == key.id && row.start != m.committed[key].start && !slices.Contains(a.unaccountedRows, row.rowKey)
		})
		isRefillable := a.sourceRows[key.id].start == m.committed[key].start && !m.excludedIDs[key.id] && !isIDTaken
		isRestored := slices.ContainsFunc(a.storedRows, func(row storedRow) bool {
			return row.id == key.id && row.start == m.committed[key].start && !slices.Contains(a.unaccountedRows, row.rowKey)
		})
		m.acceptedLosses[key] = !isRefillable && !isRestored
		if isRefillable {
			m.possibleBacklog[key.id] = true
			m.certainBacklog[key.id] = true
		}
	}
}

// deferLosses marks losses that no scan has classified yet. Before one does, an exclusion may be withdrawn, or a hidden test uncovered.
func (m *kindModel) deferLosses(a *assessment) {
	for _, key := range a.unacceptedLoss {
		isHidden := slices.Contains(a.hiddenIDs, key.id) && m.archivedRows[key.id].start == m.committed[key].start
		m.possiblyAbsentCount++
		m.acceptedLosses[key] = m.acceptedLosses[key] && !m.excludedIDs[key.id] && !isHidden
	}
}

// listRenumberedIDs returns the unstored source rows that equal a stored or archived row but for its id.
func (w *world) listRenumberedIDs(kind model.Kind, a *assessment) (ids []int64) {
	for id, source := range a.sourceRows {
		isImported := slices.ContainsFunc(w.listStoredRows(kind), func(row storedRow) bool { return row.measurement == source })
		for archivedID, archived := range w.kinds[kind].archivedRows {
			isImported = isImported || archivedID != id && archived == source
		}
		if !a.storedIDs[id] && !w.kinds[kind].excludedIDs[id] && isImported {
			ids = append(ids, id)
		}
	}
	return ids
}

// hasReusedID reports whether a stored id identifies another test in the source, without an exception.
func (a *assessment) hasReusedID() bool {
	return slices.ContainsFunc(a.differingRows, func(row storedRow) bool {
		source, isInSource := a.sourceRows[row.id]
		return isInSource && source.start != row.start
	})
}

// monthKey identifies the rows that one digest of a report covers.
type monthKey struct {
	groupID int64
	month   string
}

func (m measurement) getMonth() monthKey {
	return monthKey{m.groupID, m.start.Time().Format("2006-01")}
}

// listChangedMonths returns the months that have lost a row of the baseline, or have it with other values.
func (b *baseline) listChangedMonths(storedRows []storedRow) map[monthKey]bool {
	changedMonths := map[monthKey]bool{}
	for id, filed := range b.rows {
		if !slices.ContainsFunc(storedRows, func(row storedRow) bool { return row.id == id && row.measurement == filed }) {
			changedMonths[filed.getMonth()] = true
		}
	}
	return changedMonths
}
