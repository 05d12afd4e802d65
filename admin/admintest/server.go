// Package admintest serves the real API over in-memory stores, for tests of it and its clients.
package admintest

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/task"
)

// Token is the admin token of every server.
const Token = "the-admin-token"

// Timeout is the maximum time that a test waits for an asynchronous condition.
const Timeout = 30 * time.Second

// Server is a running API server whose stores a test can populate, block and inject faults into.
type Server struct {
	URL           string
	Handler       http.Handler
	Config        pipeline.Config
	Service       *pipeline.Service
	Source        *memstore.Source
	Control       *Control
	Target        *Target
	Log           *LogBuffer
	BlockRequests atomic.Bool // blocks all network requests while true

	t         *testing.T
	campaigns []Campaign
	lastRowID int64
}

// Option changes a server's settings before it starts.
type Option func(*pipeline.Config, *admin.Options)

// DisableImport sets Options.Enabled to false, so that start requests are rejected.
func DisableImport(_ *pipeline.Config, options *admin.Options) { options.Enabled = false }

// WithZone sets the source time zone to the IANA zone name.
func WithZone(t *testing.T, name string) Option {
	zone, err := model.LoadZone(name)
	require.NoError(t, err)
	return func(config *pipeline.Config, _ *admin.Options) { config.Zone = zone }
}

// NewServer starts a server with an empty source in UTC, and shuts it down in t.Cleanup.
func NewServer(t *testing.T, serverOptions ...Option) *Server {
	t.Helper()
	s := &Server{
		t: t, Source: memstore.NewSource(), Log: &LogBuffer{},
		Control: &Control{Control: memstore.NewControl()}, Target: &Target{Target: memstore.NewTarget()},
	}
	metrics := admin.NewMetrics()
	log := slog.New(slog.NewTextHandler(s.Log, nil))
	config := pipeline.Config{Source: s.Source, Control: s.Control, Target: s.Target, Zone: time.UTC, Observer: metrics, Log: log}
	options := admin.Options{Catalog: s.Control, Exceptions: s.Control, Token: Token, Enabled: true, Metrics: metrics, Log: log}
	for _, applyOption := range serverOptions {
		applyOption(&config, &options)
	}
	s.Config = config
	s.Service = pipeline.NewService(config)
	options.Service = s.Service
	s.Handler = admin.New(options)
	httpServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for s.BlockRequests.Load() && r.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		s.Handler.ServeHTTP(w, r)
	}))
	s.URL = httpServer.URL
	t.Cleanup(func() {
		s.BlockRequests.Store(false)
		httpServer.Close()
		s.Control.Recover()
		s.Service.Shutdown()
	})
	return s
}

// StartImport starts a pass for both kinds.
func (s *Server) StartImport() {
	s.t.Helper()
	_, err := s.Service.Start(s.t.Context(), pipeline.Request{Kinds: model.Kinds()})
	require.NoError(s.t, err)
}

// RunImport starts a pass for both kinds and waits until neither is running.
func (s *Server) RunImport() {
	s.t.Helper()
	s.StartImport()
	s.WaitUntilStopped()
}

// WaitUntilStopped waits until no kind is RUNNING, and returns the status of each kind.
func (s *Server) WaitUntilStopped() (imports []pipeline.Status) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		var err error
		imports, err = s.Service.GetStatus(s.t.Context(), model.Kinds())
		return err == nil && !slices.ContainsFunc(imports, func(status pipeline.Status) bool { return status.State == model.Running })
	}, Timeout, 5*time.Millisecond)
	return imports
}

// StartInOtherProcess starts a speed pass in a second service on the same stores, with the settings that configure changes.
func (s *Server) StartInOtherProcess(configure func(*pipeline.Config)) {
	s.t.Helper()
	config := s.Config
	configure(&config)
	service := pipeline.NewService(config)
	s.t.Cleanup(service.Shutdown)
	_, err := service.Start(s.t.Context(), pipeline.Request{Kinds: []model.Kind{model.Speed}})
	require.NoError(s.t, err)
}

// BeginTask records the start of a verification or an archive update of the speed results.
func (s *Server) BeginTask(taskType model.TaskType, scope model.TaskScope) *task.Recording {
	return task.Begin(s.t.Context(), s.Control, s.Config.Log, model.Speed, taskType, scope)
}

// SimulateCrashedImport sets kind to RUNNING with a holder that sends no heartbeats.
func (s *Server) SimulateCrashedImport(kind model.Kind) {
	s.t.Helper()
	state := model.ImportState{
		ID: 1, Kind: kind, State: model.Running, Zone: "UTC", StartedAt: time.Now(),
		Claim: "gone", Revision: 1, Phase: model.Copying,
		RowsPerSecond: 4138, Done: 1000, Total: 46_518, ProgressAt: time.Now(),
	}
	swapped, err := s.Control.CompareAndSwapState(s.t.Context(), state, 0, time.Minute)
	require.NoError(s.t, err)
	require.True(s.t, swapped)
	require.NoError(s.t, s.Control.ArchivePass(s.t.Context(), kind))
}

// SimulateCrashedUndo puts kind into an undo of all passes, with a holder that sends no heartbeats.
func (s *Server) SimulateCrashedUndo(kind model.Kind) {
	s.t.Helper()
	states, err := s.Control.ListImportStates(s.t.Context())
	require.NoError(s.t, err)
	state := states[slices.Index(model.Kinds(), kind)]
	state.State = model.Running
	state.Phase = model.Undoing
	state.UndoFrom = 1
	state.Claim = "gone"
	state.Revision++
	swapped, err := s.Control.CompareAndSwapState(s.t.Context(), state, state.Revision-1, time.Minute)
	require.NoError(s.t, err)
	require.True(s.t, swapped)
}

// ExcludeResult records an exception that excludes the unstored speed result id.
func (s *Server) ExcludeResult(id int64, reason string) {
	s.t.Helper()
	states, err := s.Control.ListImportStates(s.t.Context())
	require.NoError(s.t, err)
	exception := model.Exception{ResultID: id, Type: model.Excluded, Detail: "no start_date", Added: model.AuditInfo{By: "dba", Reason: reason}}
	require.NoError(s.t, s.Control.InsertExceptions(s.t.Context(), &states[0], []model.Exception{exception}))
}

// LogBuffer is a text buffer that is safe for concurrent use.
type LogBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (l *LogBuffer) Write(line []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(line)
}

func (l *LogBuffer) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
