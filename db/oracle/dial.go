package oracle

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	goora "github.com/sijms/go-ora/v2"
)

const dialTimeout = 10 * time.Second

var errReadTimeout = errors.New("the server did not respond")

// dialOracle connects through a dialer that can close the socket. The driver only sends a cancel request,
// and none during a fetch, so closing the socket is the only reliable way to interrupt a call.
func dialOracle(ctx context.Context, dsn string, readTimeout time.Duration) (*abortableConn, error) {
	socketDialer := newDialer(ctx, readTimeout)
	defer context.AfterFunc(ctx, socketDialer.abort)()
	connector := goora.NewConnector(dsn).(*goora.OracleConnector)
	connector.Dialer(socketDialer)
	conn, err := connector.Connect(context.WithoutCancel(ctx))
	if err != nil {
		socketDialer.abort()
		return nil, errors.Join(ctx.Err(), socketDialer.timeoutError(), err)
	}
	return &abortableConn{dialedConn{conn.(driverConn), socketDialer}, socketDialer.abort}, nil
}

// dialer opens the sockets of one connection. It closes them on abort, or when a read or write
// blocks for longer than readTimeout.
type dialer struct {
	connCtx     context.Context
	cancel      context.CancelCauseFunc
	readTimeout time.Duration
}

func newDialer(ctx context.Context, readTimeout time.Duration) *dialer {
	connCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	return &dialer{connCtx, cancel, readTimeout}
}

func (d *dialer) abort() { d.cancel(nil) }

func (d *dialer) abortOnTimeout() {
	d.cancel(fmt.Errorf("%w within %s; if a query needs longer, increase the URL option readTimeout", errReadTimeout, d.readTimeout))
}

// timeoutError returns the timeout error if readTimeout expired, or nil.
func (d *dialer) timeoutError() error {
	if cause := context.Cause(d.connCtx); errors.Is(cause, errReadTimeout) {
		return cause
	}
	return nil
}

func (d *dialer) DialContext(_ context.Context, network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(d.connCtx, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(d.connCtx, func() { _ = socket.Close() }) // The driver may have closed it.
	return timeoutSocket{socket, d}, nil
}

// timeoutSocket enforces readTimeout with a timer, because the driver clears socket deadlines.
type timeoutSocket struct {
	net.Conn
	dialer *dialer
}

func (s timeoutSocket) Read(buffer []byte) (int, error) {
	defer time.AfterFunc(s.dialer.readTimeout, s.dialer.abortOnTimeout).Stop()
	return s.Conn.Read(buffer)
}

func (s timeoutSocket) Write(data []byte) (int, error) {
	defer time.AfterFunc(s.dialer.readTimeout, s.dialer.abortOnTimeout).Stop()
	return s.Conn.Write(data)
}

// dialedConn pairs a driver connection with its dialer.
type dialedConn struct {
	driverConn
	dialer *dialer
}

// timeoutError returns the timeout error of the connection's dialer, or nil.
func (c *abortableConn) timeoutError() error {
	if conn, ok := c.driverConn.(dialedConn); ok {
		return conn.dialer.timeoutError()
	}
	return nil
}
