package memstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Target is an in-memory ClickHouse. Like a replicated table, it evicts a deduplication token after
// TokenWindow later tokens or after TokenLifetime. Set both before the first insert.
type Target struct {
	TokenWindow   int
	TokenLifetime time.Duration

	server
	rows   map[model.Kind][]StoredRow
	tokens map[model.Kind][]usedToken // oldest first

	liveKeys []store.SortKey
}

type usedToken struct {
	token  string
	usedAt time.Time
}

// StoredRow is a row of a result table.
type StoredRow struct {
	model.Measurement
	Batch      model.BatchID
	Backfilled bool
}

// NewTarget returns empty result tables.
func NewTarget() *Target {
	return &Target{
		TokenWindow: 1000, TokenLifetime: time.Hour,
		rows: map[model.Kind][]StoredRow{}, tokens: map[model.Kind][]usedToken{},
	}
}

// Rows returns a table in the order of insertion.
func (t *Target) Rows(kind model.Kind) (rows []StoredRow) {
	t.withLock(func() { rows = slices.Clone(t.rows[kind]) })
	return rows
}

// DeleteRows removes the rows for which matches is true, to simulate restoring an older backup.
func (t *Target) DeleteRows(kind model.Kind, matches func(StoredRow) bool) {
	t.withLock(func() { t.rows[kind] = slices.DeleteFunc(t.rows[kind], matches) })
}

// CheckTable implements [store.Target].
func (t *Target) CheckTable(ctx context.Context, _ model.Kind) error { return ctx.Err() }

// GetServerTime implements [store.Target].
func (t *Target) GetServerTime(ctx context.Context) (time.Time, error) {
	return getCurrentSecond(), ctx.Err()
}

func getCurrentSecond() time.Time { return time.Now().UTC().Truncate(time.Second) }

// InsertBatch implements [store.Target].
func (t *Target) InsertBatch(ctx context.Context, batch *model.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	block := NewBlock(batch)
	if err := block.CheckDeadline(); err != nil {
		return err
	}
	t.StoreBlock(block)
	return nil
}

// Block is an in-flight batch. A server checks the deadline when it receives a block, and the
// token when it stores it; a test may insert a delay between the two.
type Block struct {
	Kind     model.Kind
	Token    string
	Deadline time.Time
	Rows     []StoredRow
}

// NewBlock copies batch, keeping only the fields that a result table stores.
func NewBlock(batch *model.Batch) Block {
	rows := make([]StoredRow, batch.Len())
	for index := range rows {
		rows[index] = StoredRow{Measurement: decodeMeasurement(batch, index), Batch: batch.BatchID, Backfilled: batch.Backfilled}
	}
	return Block{Kind: batch.Kind, Token: batch.Token, Deadline: batch.Deadline, Rows: rows}
}

func decodeMeasurement(b *model.Batch, index int) model.Measurement {
	number := func(n model.NullInt64Column) sql.NullInt64 {
		return sql.NullInt64{Int64: n.Values[index], Valid: !n.Nulls[index]}
	}
	text := func(t model.DictionaryColumn) sql.NullString {
		return sql.NullString{String: t.Values[t.Keys[index]], Valid: t.Keys[index] != 0}
	}
	w := b.Windows[b.WindowIndexes[index]]
	m := model.Measurement{
		ID: b.IDs[index], Campaign: model.NewNullInt64(w.Campaign.GroupID), Serial: text(b.Serials).String, Start: model.LocalTimeFromUnixMilli(b.StartedAt[index], b.UTCOffsets[index]),
		Target: text(b.Targets), Status: number(b.Statuses), StatusText: text(b.StatusTexts), Direction: b.Directions[index],
		Fraction:  string(b.Fractions.Digits[:b.Fractions.EndOffsets[index]]),
		StartedAt: b.StartedAt[index], Tier: model.Tier{Kbps: b.TierKbps[index], Unreadable: b.TiersUnreadable[index]},
		Activation: &model.Activation{ID: w.ID, AnchorID: w.AnchorID, DomainID: w.DomainID}, Iteration: b.Iterations[index],
	}
	if index > 0 {
		m.Fraction = m.Fraction[b.Fractions.EndOffsets[index-1]:]
	}
	if b.Kind == model.Speed {
		m.SpeedKbps = number(b.SpeedKbps)
		m.Bytes = number(b.Bytes)
		m.SpeedTier = text(b.SpeedTiers)
		m.FinishedAt = number(b.FinishedAt)
		m.TotalBytes = number(b.TotalBytes)
	} else {
		m.LatencyMs = number(b.LatencyMs)
		m.PacketsSent = number(b.PacketsSent)
		m.PacketsReceived = number(b.PacketsReceived)
		m.LatencyTier = number(b.LatencyTiers)
	}
	return m
}

// CheckDeadline returns a transient error if the current second is after b.Deadline.
func (b Block) CheckDeadline() error {
	if getCurrentSecond().After(b.Deadline) {
		return retry.MarkTransient(errors.New("the batch reached ClickHouse after its deadline"))
	}
	return nil
}

// StoreBlock records the token of block and appends its rows, unless the token is a duplicate.
func (t *Target) StoreBlock(block Block) (stored bool) {
	t.withLock(func() {
		tokens := t.tokens[block.Kind]
		if slices.ContainsFunc(tokens, func(used usedToken) bool {
			return used.token == block.Token && time.Since(used.usedAt) <= t.TokenLifetime
		}) {
			return
		}
		tokens = append(tokens, usedToken{block.Token, time.Now()})
		t.tokens[block.Kind] = tokens[max(len(tokens)-t.TokenWindow, 0):]
		t.rows[block.Kind] = append(t.rows[block.Kind], block.Rows...)
		stored = true
	})
	return stored
}

// ConfirmQuorum implements [store.Target].
func (t *Target) ConfirmQuorum(ctx context.Context, _ model.Kind, _ model.BatchID) error {
	return ctx.Err()
}
