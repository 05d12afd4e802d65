package oracle

import (
	"context"
	"database/sql"
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/sijms/go-ora/v2/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

func parseURL(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	require.NoError(t, err)
	return u
}

func TestInvalidURLErrorOmitsPassword(t *testing.T) {
	for urlSuffix, expected := range map[string]string{"": "has no service name", "/db?nonsense=1": "unknown URL option", "/db?timeout=5": "TIMEOUT", "/db?readTimeout=5": "readTimeout", "/db?schema=a-b": "unquoted identifier"} {
		_, err := OpenControl(parseURL(t, "oracle://user:hunter2@127.0.0.1"+urlSuffix))
		require.ErrorContains(t, err, expected)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := OpenSource(parseURL(t, "oracle://user:hunter2@127.0.0.1?SID=orcl"), "FTACS NLS_SORT = FRENCH")
	assert.ErrorContains(t, err, "FCC_SOURCE_SCHEMA")
}

// Uses the real driver against a listener that never responds and is then closed.
func TestUnresponsiveOrUnreachableServerIsTransient(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	source, err := OpenSource(parseURL(t, "oracle://user:hunter2@"+listener.Addr().String()+"/legacy"), "ftacs")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	readyErrors := make(chan error)
	closeOnCleanup(t, source)
	go func() { readyErrors <- source.CheckReady(ctx) }()
	client, err := listener.Accept()
	require.NoError(t, err)
	defer client.Close()
	_, err = io.ReadFull(client, make([]byte, 8))
	require.NoError(t, err)
	cancel()
	canceledErr := <-readyErrors
	require.NoError(t, listener.Close())
	for _, err := range []error{canceledErr, source.CheckReady(t.Context())} {
		assert.True(t, retry.IsTransient(err), err)
		require.ErrorContains(t, err, "source database (127.0.0.1")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// startUnresponsiveListener accepts connections and never responds. It sends the data from each client to requests.
func startUnresponsiveListener(t *testing.T) (address string, requests <-chan string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, listener.Close()) })
	received := make(chan string, 8)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			text, _ := io.ReadAll(client) // Returns when the client closes the connection.
			received <- string(text)
			client.Close()
		}
	}()
	return listener.Addr().String(), received
}

func TestUnresponsiveServerTimesOut(t *testing.T) {
	address, requests := startUnresponsiveListener(t)
	control, err := OpenControl(parseURL(t, "oracle://user:hunter2@"+address+"?sid=orcl&readTimeout=300ms"))
	require.NoError(t, err)
	closeOnCleanup(t, control)
	err = control.CheckReady(t.Context())
	require.ErrorContains(t, err, "did not respond within 300ms")
	assert.True(t, retry.IsTransient(err))
	assert.Contains(t, <-requests, "(CONNECT_DATA=(SID=orcl)(CID")
}

// The driver may return no error from a fetch whose socket was closed.
func TestFetchTimeoutIsNotReportedAsEOF(t *testing.T) {
	address, _ := startUnresponsiveListener(t)
	socketDialer := newDialer(t.Context(), time.Millisecond)
	socket, err := socketDialer.DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	pool := server{label: "source", db: sqlstore.OpenPool("source", sessionConnector{address: address, dial: func(context.Context) (*abortableConn, error) {
		return &abortableConn{dialedConn{idleConn{}, socketDialer}, socketDialer.abort}, nil
	}})}
	closeOnCleanup(t, &pool)
	err = pool.withConn(t.Context(), func(context.Context, *sql.Conn) error {
		_, _ = socket.Read(make([]byte, 1)) // Discard the error, as the driver does.
		return nil
	})
	require.ErrorIs(t, err, errReadTimeout)
	assert.True(t, retry.IsTransient(err))
}

type idleConn struct{ driverConn }

func (idleConn) Close() error { return nil }

func TestWalletIsUsedWithSID(t *testing.T) {
	_, err := OpenControl(parseURL(t, "oracle://user:hunter2@127.0.0.1?SID=orcl&SSL=true&WALLET="+url.QueryEscape(t.TempDir())))
	assert.ErrorContains(t, err, "cwallet.sso", "the driver must look for the wallet in the WALLET directory")
}

func TestErrorClassification(t *testing.T) {
	wrapCode := func(code int) error { return (&server{label: "source"}).wrapError(network.NewOracleError(code)) }
	for _, code := range []int{12505, 12500, 12523, 12526, 12527, 12757, 1035, 2399, 3137, 3146, 2391, 2393} {
		assert.True(t, retry.IsTransient(wrapCode(code)), code)
	}
	for _, code := range []int{942, 1017, 12269} {
		assert.False(t, retry.IsTransient(wrapCode(code)), code)
	}
	require.ErrorIs(t, wrapCode(12269), errcode.OracleNativeEncryption)
	require.ErrorIs(t, wrapCode(2391), store.ErrTooManyConnections)
	require.ErrorIs(t, wrapCode(2393), store.ErrQueryTimeout)
	require.ErrorIs(t, wrapCode(2393), errcode.QueryLimitReached)
}
