package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

const pollInterval = 10 * time.Millisecond

var listenAddressPattern = regexp.MustCompile(`msg=listening address=(\S+) `)

// Server is a running `fccimport serve` process. Its Client has FCC_SERVER_URL set to URL.
type Server struct {
	Client
	URL     string
	command *exec.Cmd
	exited  chan struct{}

	mutex sync.Mutex
	log   bytes.Buffer
}

// Serve starts the API on a free port. The process is killed when ctx is canceled.
func (c Client) Serve(ctx context.Context) (*Server, error) {
	s := &Server{command: c.With(Settings{"FCC_LISTEN": "127.0.0.1:0"}).Command(ctx, "serve"), exited: make(chan struct{})}
	s.command.Stderr = logWriter{s}
	if err := s.command.Start(); err != nil {
		return nil, fmt.Errorf("start fccimport serve: %w", err)
	}
	go func() {
		defer close(s.exited)
		_ = s.command.Wait() // Stop returns the exit state.
	}()
	for {
		if match := listenAddressPattern.FindStringSubmatch(s.Log()); match != nil {
			s.URL = "http://" + match[1]
			s.Client = c.With(Settings{"FCC_SERVER_URL": s.URL})
			return s, nil
		}
		select {
		case <-s.exited:
			return nil, fmt.Errorf("fccimport serve exited before listening:\n%s", s.Log())
		case <-time.After(time.Millisecond):
		}
	}
}

type logWriter struct{ *Server }

func (w logWriter) Write(text []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.log.Write(text)
}

// Log returns the server's stderr output so far.
func (s *Server) Log() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}

// Process returns the OS process, for sending non-terminating signals and reading resource usage.
func (s *Server) Process() *os.Process { return s.command.Process }

// Stop sends signal and waits for the server to exit.
func (s *Server) Stop(signal syscall.Signal) *os.ProcessState {
	_ = s.command.Process.Signal(signal) // It may have exited already.
	<-s.exited
	return s.command.ProcessState
}

// Response is the status code and body of an API response.
type Response struct {
	Code int
	Body []byte
}

func (a Response) String() string { return fmt.Sprintf("%d %s", a.Code, a.Body) }

// SendRequest sends a request with the admin token and the scope ALL. path is relative to the API prefix.
func (s *Server) SendRequest(ctx context.Context, method, path string) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+"/FCC/admin/legacy-import"+path, nil)
	if err != nil {
		return Response{}, fmt.Errorf("create request %s %s: %w", method, path, err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Settings["FCC_ADMIN_TOKEN"])
	request.Header.Set("X-FT-Domain-Scope", "ALL")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, body}, err
}

// GetStatus returns the status of each kind: speed, then latency.
func (s *Server) GetStatus(ctx context.Context) ([]pipeline.Status, error) {
	response, err := s.SendRequest(ctx, http.MethodGet, "/status")
	if err != nil {
		return nil, err
	}
	if response.Code != http.StatusOK {
		return nil, fmt.Errorf("GET /status: %s", response)
	}
	var body struct{ Imports []pipeline.Status }
	err = json.Unmarshal(response.Body, &body)
	return body.Imports, err
}

// WaitForStatus polls the status until condition returns true.
func (s *Server) WaitForStatus(ctx context.Context, condition func([]pipeline.Status) bool) ([]pipeline.Status, error) {
	for {
		status, err := s.GetStatus(ctx)
		if err != nil || condition(status) {
			return status, err
		}
		time.Sleep(pollInterval)
	}
}

// NoneRunning reports whether no kind is RUNNING.
func NoneRunning(status []pipeline.Status) bool {
	return !slices.ContainsFunc(status, func(s pipeline.Status) bool { return s.State == model.Running })
}

// RunPass posts a start or backfill request to path, such as "/start?kind=speed", and waits
// until the pass ends, in any state.
func (s *Server) RunPass(ctx context.Context, path string) ([]pipeline.Status, error) {
	response, err := s.SendRequest(ctx, http.MethodPost, path)
	if err != nil {
		return nil, err
	}
	if response.Code != http.StatusAccepted {
		return nil, fmt.Errorf("POST %s: %s", path, response)
	}
	return s.WaitForStatus(ctx, NoneRunning)
}
