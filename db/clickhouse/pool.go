package clickhouse

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/pipeline/retry"
)

const (
	// The maximum of 64 readers with one query each, plus 8 for other queries.
	maxClients     = 64 + 8
	maxIdleClients = 8
)

var errRedial = errors.New("the connection was lost between a replica's sync and its read")

// pool provides clients of one connection each. The driver's pool cannot pin two statements to one
// replica, fail over from a host that accepts connections, or cancel a call to an unresponsive host.
type pool struct {
	options   *ch.Options
	semaphore chan struct{}
	idle      chan *client
	hostIndex atomic.Int32 // the index of the current host in options.Addr
}

func newPool(options *ch.Options) *pool {
	return &pool{options: options, semaphore: make(chan struct{}, maxClients), idle: make(chan *client, maxIdleClients)}
}

// Close closes the idle connections.
func (p *pool) Close() error {
	for {
		select {
		case c := <-p.idle:
			c.close()
		default:
			return nil
		}
	}
}

// failOver advances from host to the next one, unless another call has already done so.
func (p *pool) failOver(hostIndex int32) {
	p.hostIndex.CompareAndSwap(hostIndex, (hostIndex+1)%int32(len(p.options.Addr)))
}

func (p *pool) acquireClient() (*client, error) {
	for {
		select {
		case c := <-p.idle:
			if c.hostIndex.Load() == p.hostIndex.Load() {
				return c, nil
			}
			c.close()
		default:
			return newClient(p)
		}
	}
}

// runOnClient calls work with c, and returns c to the idle list only if work succeeds before ctx is done.
func (p *pool) runOnClient(ctx context.Context, c *client, work func(*client) error) error {
	defer func() { <-p.semaphore }()
	stopAbort := context.AfterFunc(ctx, c.abort)
	err := work(c)
	notAborted := stopAbort()
	if notAborted && err == nil {
		select {
		case p.idle <- c:
			return nil
		default:
		}
	}
	c.close()
	return err
}

// withConn runs work on a dedicated connection. When ctx is done, it returns without waiting for
// work, which therefore must not access memory that the caller owns.
func (t *Target) withConn(ctx context.Context, work func(ch.Conn) error) error {
	return t.withClient(ctx, func(c *client) error { return work(c.Conn) })
}

func (t *Target) withClient(ctx context.Context, work func(*client) error) error {
	select {
	case t.semaphore <- struct{}{}:
	case <-ctx.Done():
		return t.wrapError(ctx.Err())
	}
	c, err := t.acquireClient()
	if err != nil {
		<-t.semaphore
		return t.wrapError(permanentError{err})
	}
	done := make(chan error, 1)
	go func() { done <- t.runOnClient(ctx, c, work) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if deadline, isSet := ctx.Deadline(); err != nil && isSet && !time.Now().Before(deadline) {
		<-ctx.Done() // The driver gives the socket the same deadline, which may expire first.
	}
	if err != nil && ctx.Err() != nil && getErrorCode(err) == 0 {
		err = ctx.Err() // Report the cancellation, not the closed socket that it caused.
	}
	err = t.wrapError(err)
	if retry.IsTransient(err) && !errors.Is(err, context.Canceled) {
		t.failOver(c.hostIndex.Load())
	}
	return err
}

// client is a driver instance with at most one connection.
type client struct {
	ch.Conn
	pool      *pool
	hostIndex atomic.Int32
	pinned    bool
	clientCtx context.Context
	abort     context.CancelFunc
}

func newClient(p *pool) (c *client, err error) {
	c = &client{pool: p}
	c.hostIndex.Store(p.hostIndex.Load())
	c.clientCtx, c.abort = context.WithCancel(context.Background())
	options := *p.options
	options.MaxOpenConns = 1
	options.MaxIdleConns = 1
	options.DialStrategy = c.connectWithFailover
	options.DialContext = c.dialSocket
	c.Conn, err = ch.Open(&options)
	return c, err
}

func (c *client) close() {
	_ = c.Close() // A close error does not affect completed statements.
	c.abort()
}

// pinConnection prevents the driver from reconnecting, which could reach another replica.
func (c *client) pinConnection() (unpin func()) {
	c.pinned = true
	return func() { c.pinned = false }
}

// connectWithFailover tries each host once, starting with the current one.
func (c *client) connectWithFailover(ctx context.Context, _ int, options *ch.Options, dialHost ch.Dial) (conn ch.DialResult, err error) {
	if c.pinned {
		return conn, errRedial
	}
	for range options.Addr {
		hostIndex := c.pool.hostIndex.Load()
		c.hostIndex.Store(hostIndex)
		conn, err = dialHost(ctx, options.Addr[hostIndex], options)
		if err == nil || c.clientCtx.Err() != nil {
			break
		}
		c.pool.failOver(hostIndex)
		if ctx.Err() != nil {
			break
		}
	}
	return conn, err
}

// dialSocket opens a socket that is closed when c.abort is called.
func (c *client) dialSocket(_ context.Context, address string) (socket net.Conn, err error) {
	options := c.pool.options
	dialer := &net.Dialer{Timeout: options.DialTimeout}
	if options.TLS != nil && options.Protocol == ch.Native { // HTTP adds TLS by itself.
		socket, err = (&tls.Dialer{NetDialer: dialer, Config: options.TLS}).DialContext(c.clientCtx, "tcp", address)
	} else {
		socket, err = dialer.DialContext(c.clientCtx, "tcp", address)
	}
	if err == nil {
		context.AfterFunc(c.clientCtx, func() { _ = socket.Close() }) // The driver may have closed it.
	}
	return socket, err
}
