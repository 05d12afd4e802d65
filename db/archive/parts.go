package archive

import (
	"cmp"
	"context"
	"slices"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

// resultPart implements [store.ResultPart].
type resultPart struct {
	archive    *Archive
	selection  store.ResultSelection
	timeConfig model.TimeConfig
	entry      *fileEntry
	newerFiles []*fileEntry
}

// ListResultParts returns the files whose manifests allow a selected row, oldest first. Times are local in the
// zone of the last update. If no file qualifies it returns the newest, which supplies the columns.
func (a *Archive) ListResultParts(selection store.ResultSelection) (parts []store.ResultPart, err error) {
	head, err := a.RequireHead()
	if err != nil {
		return nil, err
	}
	zone, err := model.LoadZone(head.Zone)
	if err != nil {
		return nil, err
	}
	selection.Before = cmp.Or(selection.Before, model.MaxLocalTime+model.Day)
	files, err := a.listFilesOf(selection.Kind.SourceTable())
	for index, file := range files {
		if file.LastStart >= selection.From && file.FirstStart < selection.Before || index == len(files)-1 && len(parts) == 0 {
			parts = append(parts, &resultPart{a, selection, model.TimeConfig{Zone: zone}, file, files[index+1:]})
		}
	}
	return parts, err
}

func (p *resultPart) GetFirstStart() model.LocalTime { return p.entry.FirstStart }

func (p *resultPart) ReadColumns(ctx context.Context) ([]table.Column, error) {
	file, err := p.archive.openFile(ctx, p.entry)
	if err != nil {
		return nil, err
	}
	return file.columns, nil
}

func (p *resultPart) ReadRows(ctx context.Context) (batch *table.Batch, starts []model.LocalTime, ids []int64, err error) {
	file, err := p.archive.openFile(ctx, p.entry)
	if err != nil {
		return nil, nil, nil, err
	}
	candidates, err := p.matchRows(file)
	if err != nil || len(candidates) == 0 {
		return nil, nil, nil, err
	}
	batch, err = file.getBatch()
	if err != nil {
		return nil, nil, nil, err
	}
	batch = batch.Select(candidates)
	candidateIDs, err := listIDs(batch.FindVector(idColumn))
	if err != nil {
		return nil, nil, nil, err
	}
	currentIDs := idrange.Coalesce(candidateIDs)
	replacements, err := p.archive.selectVersions(ctx, p.newerFiles, currentIDs)
	for _, replacement := range replacements {
		currentIDs = idrange.Subtract(currentIDs, replacement.ids)
	}
	parser := newStartParser(batch.FindVector(startColumn), p.timeConfig)
	var rows []int
	for _, row := range findRows(candidateIDs, currentIDs) {
		if start := parser.getStart(row); start >= p.selection.From && start < p.selection.Before {
			rows = append(rows, row)
			starts = append(starts, start)
			ids = append(ids, candidateIDs[row])
		}
	}
	return batch.Select(rows), starts, ids, err
}

// matchRows returns the rows with the selected serial and campaign. It decodes no other column.
func (p *resultPart) matchRows(file *dataFile) ([]int, error) {
	rows := make([]int, p.entry.Rows)
	for row := range rows {
		rows[row] = row
	}
	if serial := p.selection.Serial; serial != nil {
		vectors, err := file.getVectors("serial")
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { return string(vectors[0].GetText(row)) != *serial })
	}
	if campaign := p.selection.Campaign; campaign != nil {
		vectors, err := file.getVectors("ug_id")
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(row int) bool {
			groupID, isValid := resultrows.ParseInteger(vectors[0].Get(row))
			return !isValid || groupID != model.NewNullInt64(*campaign)
		})
	}
	return rows, nil
}
