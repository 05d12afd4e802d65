package pipeline

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/fccimport/fccimport/pipeline/clock"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/stage"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/throttle"
)

// Defaults and limits of the settings.
const (
	DefaultBatchRows    = MaxBatchRows
	MaxBatchRows        = 1_000_000
	DefaultReaders      = 2
	DefaultStaleAfter   = 5 * time.Minute
	MinStaleAfter       = 2 * time.Second
	DefaultRetryTimeout = 2 * time.Minute

	defaultChunkRows     = 64_000
	defaultSpoolInMemory = 8 << 20
)

// Config holds the stores and settings of an import. A size of zero selects its default.
type Config struct {
	Source        store.Source
	Control       store.Control
	Target        store.Target
	Zone          *time.Location
	TimestampMode model.TimestampMode // FCC_SOURCE_TIMESTAMPS, or empty
	Views         model.Views
	// ArchiveAuditor is set if Source includes an archive.
	ArchiveAuditor store.ArchiveAuditor

	StaleAfter       time.Duration
	RetryTimeout     time.Duration // zero means no retries
	BatchRows        int           // maximum rows per batch
	Readers          int
	MaxRowsPerSecond int // zero means no limit
	ThrottleQuery    string
	ChunkRows        int64 // maximum rows that one source query examines

	SpoolDir string        // empty selects the system's temporary directory
	Spool    spool.Options // by default a file in SpoolDir
	// SourceID names the source in a spool's identity. If it is empty, reading is not resumable.
	SourceID string

	ToolVersion, SQLHash string
	Log                  *slog.Logger
	Observer             progress.Observer
}

func (c Config) withDefaults() Config {
	c.StaleAfter = cmp.Or(c.StaleAfter, DefaultStaleAfter)
	c.BatchRows = cmp.Or(c.BatchRows, DefaultBatchRows)
	c.Readers = cmp.Or(c.Readers, DefaultReaders)
	c.ChunkRows = cmp.Or(c.ChunkRows, defaultChunkRows)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Spool.MaxMemoryBytes = cmp.Or(c.Spool.MaxMemoryBytes, defaultSpoolInMemory)
	if c.Spool.Storage == nil {
		c.Spool.Storage = spool.Directory(c.SpoolDir)
	}
	return c
}

// NewPolicy returns a retry policy with a logger and a progress meter for kind.
func (c Config) NewPolicy(kind model.Kind) *retry.Policy {
	return &retry.Policy{MaxElapsed: c.RetryTimeout, Log: c.withDefaults().Log.With("kind", kind), Meter: progress.NewMeter(kind, c.Observer)}
}

// NewReader returns a reader for kind. It checks that the source tables are readable, and that
// the configured time zone and timestamp mode match those recorded in states.
func (c Config) NewReader(ctx context.Context, policy *retry.Policy, states []model.ImportState, kind model.Kind) (*read.Reader, error) {
	c = c.withDefaults()
	timeConfig, err := policy.Do(ctx, func(ctx context.Context) (model.TimeConfig, error) {
		if err := c.Source.CheckTables(ctx, kind); err != nil {
			return model.TimeConfig{}, err
		}
		return c.resolveTimeConfig(ctx, states, kind)
	})
	if err != nil {
		return nil, err
	}
	limiterConfig := throttle.Config{Readers: c.Readers, MaxRowsPerSecond: int64(c.MaxRowsPerSecond), GetThrottle: c.Control.GetThrottle, Log: policy.Log, Meter: policy.Meter}
	if c.ThrottleQuery != "" {
		limiterConfig.IsSourceBusy = func(ctx context.Context) (bool, error) { return c.Source.IsBusy(ctx, c.ThrottleQuery) }
	}
	return &read.Reader{Source: c.Source, Kind: kind, TimeConfig: timeConfig, Limiter: throttle.NewLimiter(limiterConfig), Retry: policy, MaxChunkRows: c.ChunkRows}, nil
}

func (c *Config) resolveTimeConfig(ctx context.Context, states []model.ImportState, kind model.Kind) (model.TimeConfig, error) {
	return clock.ResolveTimeConfig(ctx, c.Source, states, kind, model.TimeConfig{Zone: c.Zone, TimestampMode: c.TimestampMode})
}

// Request holds the parameters of a start.
type Request = state.Request

// NewStart returns the start that request makes from states.
func (c Config) NewStart(states []model.ImportState, request Request) *state.Start {
	return &state.Start{
		Request: request, States: states, Zone: c.Zone, MaxCutoffs: c.getMaxCutoffs(states), ViewsHash: c.Views.Hash, ToolVersion: c.ToolVersion, SQLHash: c.SQLHash,
		ConfiguredRate: int64(c.MaxRowsPerSecond),
	}
}

// NewInput returns the stages before the first insert. The caller must close it.
func (c Config) NewInput(reader *read.Reader) *stage.Input {
	return stage.NewInput(reader, c.Control, c.Target, c.withDefaults().Spool)
}
