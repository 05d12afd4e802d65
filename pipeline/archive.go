package pipeline

import (
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// getMaxCutoffs returns each kind's watermark in the archive if that is the only source, and otherwise nil. The
// watermark thus never passes days whose rows could not be read, such as when the source's address is unset by mistake.
func (c Config) getMaxCutoffs(states []model.ImportState) map[model.Kind]model.LocalTime {
	if c.ArchiveAuditor == nil || store.GetLiveSource(c.Source) != nil {
		return nil
	}
	head, _ := c.ArchiveAuditor.LoadHead() // The attempt reports an error, when it checks the source.
	cutoffs := map[model.Kind]model.LocalTime{}
	for _, current := range states {
		watermark, _ := model.ParseDay(head.Kinds[current.Kind].Watermark) // It is empty if the kind has no rows.
		if current.Backlog.Waiting > 0 {
			watermark += model.Day // No backfill can store these rows until their window is closed.
		}
		cutoffs[current.Kind] = max(watermark, model.MinLocalTime)
	}
	return cutoffs
}
