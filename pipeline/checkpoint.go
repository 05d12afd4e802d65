package pipeline

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// getSpoolName returns the same name for all passes of a kind, so that a pass replaces its predecessor's file.
func getSpoolName(current *model.ImportState) string {
	installationHash := sha256.Sum256([]byte(current.InstallationID))
	return fmt.Sprintf("%x-%s", installationHash[:8], strings.ToLower(string(current.Kind)))
}

// newCheckpoint identifies the spool of the pass in current, which must be reconciled with ClickHouse.
func (c *Config) newCheckpoint(current *model.ImportState) read.Checkpoint {
	if c.SourceID == "" {
		return read.Checkpoint{}
	}
	// A spool omits the rows that were stored when it was written, so the loss of any invalidates it.
	identity := fmt.Appendf(nil, "%q %d", []string{
		current.InstallationID, string(current.Kind), c.SourceID, c.Views.Hash, c.Zone.String(), string(current.TimestampMode), c.ToolVersion, c.SQLHash,
	}, []int64{current.ID, current.StartedAt.UnixMilli(), int64(current.Cutoff), current.StoredRows, current.RowsLost})
	return read.Checkpoint{Name: getSpoolName(current), Identity: fmt.Sprintf("%x", sha256.Sum256(identity))}
}

// RemoveSpool deletes the spool that an unfinished pass of current's kind has left in SpoolDir, if there is one.
func (c Config) RemoveSpool(current *model.ImportState) error {
	if err := spool.Directory(c.SpoolDir).RemoveNamedFile(getSpoolName(current)); err != nil {
		return fmt.Errorf("remove the %s spool: %w", current.Kind, err)
	}
	return nil
}
