package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

var errNoSource = errors.New("there is no source")

// sourceSettings are the settings with which a pass read the source.
type sourceSettings struct {
	viewsHash, zone string
	timestampMode   model.TimestampMode
}

// passGroup has the removed passes that share their sourceSettings.
type passGroup struct {
	sourceSettings
	passIDs []int64 // those with stored rows
	// reader is nil if the source cannot be read with these settings. readerErr is then the reason.
	reader    *read.Reader
	readerErr error
}

// openPassGroups returns at least one group.
func (p *Plan) openPassGroups(ctx context.Context) (groups []*passGroup, err error) {
	for _, pass := range p.Passes {
		settings := p.getSourceSettings(pass.ID)
		index := slices.IndexFunc(groups, func(group *passGroup) bool { return group.sourceSettings == settings })
		if index < 0 {
			index = len(groups)
			groups = append(groups, &passGroup{sourceSettings: settings})
		}
		if pass.Rows > 0 {
			groups[index].passIDs = append(groups[index].passIDs, pass.ID)
		}
	}
	if len(groups) == 0 {
		groups = append(groups, &passGroup{sourceSettings: p.getSourceSettings(p.history.Current.ID)})
	}
	for _, group := range groups {
		if err := p.session.openReader(ctx, group); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// getSourceSettings returns the recorded settings of a pass. For a pass with no record it takes the
// kind's recorded zone, or else the configuration.
func (p *Plan) getSourceSettings(passID int64) sourceSettings {
	config := &p.session.config
	current := &p.history.Current
	settings := sourceSettings{
		config.Views.Hash, cmp.Or(current.RecordedZone, config.Zone.String()), cmp.Or(current.RecordedTimestampMode, config.TimestampMode),
	}
	if pass := p.history.FindPass(passID); pass != nil && pass.Zone != "" {
		return sourceSettings{pass.ViewsHash, pass.Zone, cmp.Or(pass.TimestampMode, settings.timestampMode)}
	}
	return settings
}

// openReader returns an error if the source is unreachable. Any other failure leaves the group without a
// reader, because the source's schema may have changed for good.
func (s *session) openReader(ctx context.Context, group *passGroup) error {
	if s.config.Source == nil {
		group.readerErr = errNoSource
		return nil
	}
	if err := s.policy.ExecWithTimeout(ctx, s.config.Source.CheckReady); err != nil {
		return fmt.Errorf("connect to the source: %w", err)
	}
	group.reader, group.readerErr = s.newReader(ctx, group.sourceSettings)
	if retry.IsTransient(group.readerErr) || ctx.Err() != nil {
		return cmp.Or(group.readerErr, ctx.Err())
	}
	return nil
}

func (s *session) newReader(ctx context.Context, settings sourceSettings) (reader *read.Reader, err error) {
	config := s.config
	config.TimestampMode = settings.timestampMode
	config.Zone, err = model.LoadZone(settings.zone)
	if err != nil {
		return nil, err
	}
	config.Source, err = s.openSource(ctx, settings.viewsHash)
	if err != nil {
		return nil, err
	}
	return config.NewReader(ctx, s.policy, nil, s.kind)
}

func (s *session) openSource(ctx context.Context, viewsHash string) (source store.Source, err error) {
	if source := s.sources[viewsHash]; source != nil {
		return source, nil
	}
	views := model.Views{Hash: viewsHash}
	if viewsHash != "" {
		views.Text, err = s.control.GetViewsText(ctx, viewsHash)
		if err != nil {
			return nil, err
		}
		if views.Text == "" {
			return nil, fmt.Errorf("fcc_legacy_views has no views file with the hash %s", viewsHash)
		}
	}
	source, err = s.undo.OpenSource(views)
	if err != nil {
		return nil, fmt.Errorf("open the source with the views %.12s: %w", cmp.Or(viewsHash, "none"), err)
	}
	s.sources[viewsHash] = source
	return source, nil
}

// countOnlyCopyRows counts the removed rows that no source row equals in every column.
func (p *Plan) countOnlyCopyRows(ctx context.Context, groups []*passGroup) error {
	s := p.session
	anchors, err := s.control.ListAnchors(ctx, p.Kind)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if len(group.passIDs) == 0 {
			continue
		}
		config := s.newBulkConfig(group.reader, compare.NewCampaigns(anchors))
		if group.reader == nil {
			p.OnlyCopies.Uncompared = append(p.OnlyCopies.Uncompared, fmt.Sprintf("passes %s cannot be compared: %v", idrange.FormatIDs(group.passIDs), group.readerErr))
		} else {
			s.policy.Log.Info("comparing the rows with the source", "passes", idrange.FormatIDs(group.passIDs))
		}
		if _, err := config.FindMismatches(ctx, store.NewPassScope(group.passIDs...), p.OnlyCopies.addMismatch); err != nil {
			return fmt.Errorf("compare %s passes %s with the source: %w", p.Kind, idrange.FormatIDs(group.passIDs), err)
		}
	}
	return nil
}

// newBulkConfig returns a comparison through reader, which may be nil.
func (s *session) newBulkConfig(reader *read.Reader, campaigns compare.Campaigns) bulk.Config {
	config := bulk.Config{Kind: s.kind, Target: s.undo.Target, Reader: reader, Zone: s.config.Zone, Campaigns: campaigns, Retry: s.policy, SpoolDir: s.config.SpoolDir}
	if reader != nil {
		config.Zone = reader.TimeConfig.Zone
	}
	return config
}

func (o *OnlyCopies) addMismatch(mismatch *bulk.Mismatch) {
	if mismatch.Match == nil && len(mismatch.Unmatched) == 0 {
		o.purgedIDs.Add(mismatch.ID)
	}
	for _, stored := range mismatch.Stored {
		if !stored.IsMatched {
			o.Rows++
			o.rowsByPass[stored.PassID]++
			o.IDs = insertExample(o.IDs, mismatch.ID)
		}
	}
}

// insertExample adds value to the ascending, distinct examples, and keeps the lowest maxExamples.
func insertExample[T cmp.Ordered](examples []T, value T) []T {
	index, found := slices.BinarySearch(examples, value)
	if found || index == maxExamples {
		return examples
	}
	return slices.Insert(examples[:min(len(examples), maxExamples-1)], index, value)
}
