// Package proxy is a loopback TCP proxy for fault injection. It is protocol-agnostic: an
// Interceptor is triggered by a byte sequence that the client sends.
package proxy

import (
	"crypto/tls"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards connections to one server until its test ends.
type Proxy struct {
	Addr       string
	serverAddr atomic.Pointer[string]
	done       <-chan struct{}

	mutex        sync.Mutex
	interceptors []*Interceptor
	conns        []net.Conn
	down         bool
}

// New listens on a free port and forwards to serverAddr (host:port).
func New(t testing.TB, serverAddr string) *Proxy {
	t.Helper()
	return NewTLS(t, serverAddr, nil)
}

// NewTLS is like New, but terminates TLS for its clients unless config is nil.
func NewTLS(t testing.TB, server string, config *tls.Config) *Proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	p := &Proxy{Addr: listener.Addr().String(), done: t.Context().Done()}
	p.Redirect(server)
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		p.SetDown(true)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", *p.serverAddr.Load())
			if err != nil {
				closeConns(client)
			} else if p.registerConns(client, server) {
				go (&connPair{Proxy: p, client: client, upstream: server}).forwardTraffic()
			}
		}
	}()
	return p
}

// Redirect forwards new connections to serverAddr, simulating an address change. Open connections are unaffected.
func (p *Proxy) Redirect(serverAddr string) { p.serverAddr.Store(&serverAddr) }

// SetDown(true) closes every open connection and rejects new ones until SetDown(false).
func (p *Proxy) SetDown(down bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.down = down
	if down {
		closeConns(p.conns...)
		p.conns = nil
	}
}

func (p *Proxy) registerConns(conns ...net.Conn) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.down {
		closeConns(conns...)
		return false
	}
	p.conns = append(p.conns, conns...)
	return true
}

func closeConns(conns ...net.Conn) {
	for _, conn := range conns {
		_ = conn.Close() // It may be closed already.
	}
}

// connPair is a client connection and its upstream connection.
type connPair struct {
	*Proxy
	client, upstream     net.Conn
	triggeredInterceptor atomic.Pointer[Interceptor]
}

func (l *connPair) forwardTraffic() {
	go func() {
		_, _ = io.Copy(writerFunc(l.forwardReply), l.upstream) // Either side may close the connection.
		closeConns(l.client, l.upstream)
	}()
	_, _ = io.Copy(writerFunc(l.forwardRequest), l.client) // As above.
	// After an interceptor has triggered, keep upstream open so that the server does not see the disconnect.
	if l.triggeredInterceptor.Load() == nil {
		closeConns(l.upstream)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (l *connPair) forwardRequest(data []byte) (int, error) {
	if interceptor := l.matchInterceptor(data); interceptor != nil {
		l.triggeredInterceptor.Store(interceptor)
		select {
		case <-interceptor.released:
		case <-l.done:
			return 0, net.ErrClosed
		}
	}
	return l.upstream.Write(data)
}

func (l *connPair) forwardReply(data []byte) (int, error) {
	forwardedBytes := len(data)
	if interceptor := l.triggeredInterceptor.Load(); interceptor != nil {
		forwardedBytes = interceptor.recordReply(data)
	}
	if _, err := l.client.Write(data[:forwardedBytes]); err != nil || forwardedBytes < len(data) {
		closeConns(l.client)
	}
	return len(data), nil
}
