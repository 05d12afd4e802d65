package model

import (
	"fmt"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/table"
)

// ArchiveUpdate describes the state that an update of the archive recorded. Its JSON form is part of the archive format.
type ArchiveUpdate struct {
	InstallationID string    `json:"installationId"`
	CreatedAt      time.Time `json:"createdAt"` // by the control database's clock, before the snapshot was read
	ToolVersion    string    `json:"toolVersion"`
	Zone           string    `json:"zone"`
	// Source is the address of the live source that was last read, without credentials, and ViewsHash that of its views file.
	Source    string                   `json:"source,omitempty"`
	ViewsHash string                   `json:"viewsHash,omitempty"`
	Kinds     map[Kind]ArchiveCoverage `json:"kinds"`
	// LostFiles are the paths of earlier files that are no longer part of the archive.
	LostFiles []string `json:"lostFiles,omitempty"`
	// Accepted is set if an operator overrode a refusal.
	Accepted *ArchiveAcceptance `json:"accepted,omitempty"`
}

// ArchiveCoverage is the extent to which one kind is archived.
type ArchiveCoverage struct {
	Watermark string `json:"watermark,omitempty"` // YYYY-MM-DD
	// NextPassID is the lowest id that a pass can have whose rows are not archived yet.
	NextPassID int64 `json:"nextPassId"`
	// PendingIDs covers the stored rows that are not archived, because the source lacked them or differed. AbsentRows counts
	// the former. StaleIDs must be read again although some version of them may be archived.
	PendingIDs []idrange.Range `json:"pendingIds,omitempty"`
	StaleIDs   []idrange.Range `json:"staleIds,omitempty"`
	AbsentRows int64           `json:"absentRows,omitempty"`
	// ReplacedTests counts, over all updates, the archived tests that were not stored when an operator let other tests supersede them.
	ReplacedTests int64 `json:"replacedTests,omitempty"`
	// Source is what the import omitted of the live source, as last seen.
	Source SourceCoverage `json:"source"`
}

// ArchiveAcceptance records who accepted which refusals.
type ArchiveAcceptance struct {
	By       string   `json:"by"`
	Reason   string   `json:"reason"`
	Findings []string `json:"findings"`
}

// ArchiveFile is a Parquet file of the archive. IDs covers the ids of its rows.
type ArchiveFile struct {
	Path, Table string
	Rows        int64
	IDs         []idrange.Range
}

// ArchiveHead is the newest manifest of an archive. Its Number is 0 if there is none.
type ArchiveHead struct {
	Number int
	Hash   string
	ArchiveUpdate
	// Acceptances are those of every update, oldest first.
	Acceptances []ArchiveAcceptance
}

// ControlChange is a control record that differs from the archive's last snapshot without explanation.
type ControlChange struct {
	Kind   Kind // empty for a record of both kinds
	Table  string
	ID     int64  // the first column of the key, if it is a number
	Key    string // such as "test_id 3, cpe_id 17"
	Change string // added, removed or changed
	Values []ChangedValue
}

// ChangedValue is a column's value in the snapshot and in the control database. Strings are quoted.
type ChangedValue struct{ Column, Archived, Current string }

func (c ControlChange) String() string {
	parts := []string{fmt.Sprintf("%s (%s) was %s", c.Table, c.Key, c.Change)}
	for _, value := range c.Values {
		parts = append(parts, fmt.Sprintf("%s is %s, archived as %s", value.Column, value.Current, value.Archived))
	}
	return strings.Join(parts, "; ")
}

// RecordBatch is whole rows of a source table, and the id of each.
type RecordBatch struct {
	*table.Batch
	IDs []int64
}
