package mysql

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// openTestPoolWithHost opens a pool that dials login.Addr, with host as the host name in the URL.
func openTestPoolWithHost(t *testing.T, role string, login servers.Login, host, options string) (*server, error) {
	t.Helper()
	hostLogin := login.WithAddr(host)
	hostLogin.Options = options
	u, err := url.Parse(hostLogin.URL())
	require.NoError(t, err)
	config, err := parseConfig(u)
	if err != nil {
		return nil, err
	}
	config.DialFunc = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, login.Addr)
	}
	pool, err := openPool(role, config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	return &pool, nil
}

func openTestPool(t *testing.T, role string, login servers.Login) *server {
	t.Helper()
	pool, err := openTestPoolWithHost(t, role, login, login.Addr, login.Options)
	require.NoError(t, err)
	return pool
}

func (s *server) execStatement(t *testing.T, statement string) error {
	t.Helper()
	_, err := s.db.ExecContext(t.Context(), statement)
	return s.wrapError(err)
}

func TestInvalidURLOptionIsNamedInError(t *testing.T) {
	login := servers.SharedMySQL(t).CreateTestDatabase(t).Admin
	for options, name := range map[string]string{
		"ssl-mode=REQUIRED": "ssl-mode", "sslmode=require": "sslmode", "useSSL=true": "useSSL", "serverTimezone=UTC": "serverTimezone", "TLS=true": "TLS",
		"password=hunter2": "password", "strict=true": "strict", "tls=perhaps": "tls", "timeout=soon": "timeout", "tls_ca=missing.pem": "tls_ca",
		"connect_timeout=5": "connect_timeout", "pool_size=5": "pool_size", "token=hunter2:(": "token", "time_zone=hunter2": "time_zone",
	} {
		pool, err := openTestPoolWithHost(t, "source", login, login.Addr, options)
		if err == nil {
			err = pool.execStatement(t, "DO 0")
		}
		require.ErrorContains(t, err, "the URL option", options)
		assert.Contains(t, err.Error(), name)
		assert.NotRegexp(t, "hunter2|SQL syntax", err.Error())
		assert.False(t, retry.IsTransient(err), options)
	}
	login.Options = "wait_timeout=4321"
	var seconds int
	require.NoError(t, openTestPool(t, "source", login).db.QueryRowContext(t.Context(), "SELECT @@wait_timeout").Scan(&seconds))
	assert.Equal(t, 4321, seconds, "the URL option wait_timeout must set the session variable")
}

func TestTLSWithPrivateCA(t *testing.T) {
	t.Parallel()
	serverCertificate := servers.NewCertificate(t)
	otherCertificate := servers.NewCertificate(t)
	tlsServer := servers.StartPrivateMySQL(t, servers.MySQLOptions{
		Arguments: []string{"--ssl-ca=" + serverCertificate.AuthorityFile, "--ssl-cert=" + serverCertificate.CertFile, "--ssl-key=" + serverCertificate.KeyFile},
	})
	login := tlsServer.CreateTestDatabase(t).CreateTestAccount(t, servers.ReadOnly)
	caOption := "tls_ca=" + url.QueryEscape(serverCertificate.AuthorityFile)
	var versions string
	require.NoError(t, tlsServer.DB.QueryRowContext(t.Context(), "SELECT @@tls_version").Scan(&versions))
	const loopbackHost, remoteHost = "127.0.0.1", "db.example.test"
	for _, c := range []struct {
		host, options string
		encrypted     bool
		expectedError string
	}{
		{host: loopbackHost},
		{host: "LocalHost"},
		{host: remoteHost, encrypted: true},
		{host: remoteHost, options: "tls=false"},
		{host: loopbackHost, options: caOption, encrypted: true},
		{host: loopbackHost, options: caOption + "&tls=true", encrypted: true},
		{host: loopbackHost, options: "tls=true", expectedError: "certificate"},
		{host: loopbackHost, options: "tls_ca=" + url.QueryEscape(otherCertificate.AuthorityFile), expectedError: "unknown authority"},
		{host: remoteHost, options: caOption, expectedError: remoteHost},
		{host: loopbackHost, options: caOption + "&tls=skip-verify", expectedError: "conflicts with tls=skip-verify"},
		{host: loopbackHost, options: "tls_ca=" + url.QueryEscape(serverCertificate.KeyFile), expectedError: "no PEM certificate"},
	} {
		var name, cipher string
		pool, err := openTestPoolWithHost(t, "source", login, c.host, c.options)
		if err == nil {
			err = pool.wrapError(pool.db.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
		}
		verifiesCertificate := pool != nil && c.options != "" && c.options != "tls=false"
		switch {
		case verifiesCertificate && !strings.Contains(versions, "TLSv1.2"):
			require.ErrorIs(t, err, errcode.MySQLTLSClosed, c)
		case c.expectedError != "":
			require.ErrorContains(t, err, c.expectedError, c)
			assert.Equal(t, pool != nil, errors.Is(err, errcode.MySQLTLSFailed), c)
			assert.False(t, retry.IsTransient(err), c)
		default:
			require.NoError(t, err, c)
			assert.Equal(t, c.encrypted, cipher != "", c)
		}
	}
}

func TestControlPoolReconnectsAfterFailover(t *testing.T) {
	t.Parallel()
	newPrimary := servers.SharedMySQL(t).CreateTestDatabase(t)
	login := newPrimary.CreateTestAccount(t, servers.MySQLWriter)
	oldPrimary := servers.StartPrivateMySQL(t, servers.MySQLOptions{})
	execScript := func(db *sql.DB, script string) {
		_, err := db.ExecContext(t.Context(), script)
		require.NoError(t, err)
	}
	execScript(newPrimary.DB, "CREATE TABLE t (n INT)")
	execScript(oldPrimary.DB, "CREATE DATABASE "+login.Database+"; CREATE TABLE "+login.Database+".t (n INT); "+
		"CREATE USER "+login.User+" IDENTIFIED BY '"+login.Password+"'; GRANT INSERT ON "+login.Database+".* TO "+login.User)
	primaryProxy := proxy.New(t, oldPrimary.Admin.Addr)
	pool := openTestPool(t, sqlstore.ControlRole, login.WithAddr(primaryProxy.Addr))
	oldPrimaryPool := openTestPool(t, sqlstore.ControlRole, login.WithAddr(oldPrimary.Admin.Addr))
	require.NoError(t, pool.execStatement(t, "INSERT INTO t VALUES (1)"))

	execScript(oldPrimary.DB, "SET GLOBAL read_only = 1")
	primaryProxy.Redirect(newPrimary.Admin.Addr)
	require.NoError(t, pool.execStatement(t, "INSERT INTO t VALUES (2)"))
	var sum int
	require.NoError(t, newPrimary.DB.QueryRowContext(t.Context(), "SELECT SUM(n) FROM t").Scan(&sum))
	assert.Equal(t, 2, sum)

	err := oldPrimaryPool.execStatement(t, "INSERT INTO t VALUES (3)")
	require.ErrorIs(t, err, errcode.ControlReadOnly)
	assert.True(t, retry.IsTransient(err))
}

// A proxy that cannot reach its backend sends an error packet instead of the handshake packet.
func TestProxyBackendErrorIsTransient(t *testing.T) {
	for number, transient := range map[uint16]bool{2003: true, 9001: true, 1045: false} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		go func() {
			if client, err := listener.Accept(); err == nil {
				defer client.Close()
				body := append(binary.LittleEndian.AppendUint16([]byte{0xff}, number), "#HY000no server"...)
				_, _ = client.Write(append([]byte{byte(len(body)), 0, 0, 0}, body...)) // The test asserts on the client's error.
			}
		}()
		err = openTestPool(t, "source", servers.Login{Scheme: "mysql", Addr: listener.Addr().String(), Database: "d"}).execStatement(t, "DO 0")
		assert.Equal(t, number, errorNumber(err))
		assert.Equal(t, transient, retry.IsTransient(err), err)
		require.NoError(t, listener.Close())
	}
}

func TestServerLimitsAreReportedAndNotOverridden(t *testing.T) {
	mysql := servers.SharedMySQL(t)
	database := mysql.CreateTestDatabase(t)
	login := database.CreateTestAccount(t, servers.ReadOnly)
	_, err := database.DB.ExecContext(t.Context(), "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2); ALTER USER "+login.User+" WITH MAX_USER_CONNECTIONS 1")
	require.NoError(t, err)
	limit := "max_execution_time"
	value := "500"
	if mysql.Flavor == servers.MariaDB {
		limit = "max_statement_time"
		value = "0.5"
	}
	login.Options = limit + "=" + value
	pool := openTestPool(t, "source", login)

	err = pool.execStatement(t, "SELECT n FROM t WHERE SLEEP(60) = 0 ORDER BY n")
	require.ErrorIs(t, err, store.ErrQueryTimeout)
	require.Equal(t, limit, errcode.Find(err).Name)
	assert.True(t, retry.IsTransient(err))

	heldConn, err := pool.db.Conn(t.Context())
	require.NoError(t, err)
	defer heldConn.Close()
	err = pool.execStatement(t, "DO 0")
	require.ErrorIs(t, err, store.ErrTooManyConnections)
	assert.True(t, retry.IsTransient(err))
}

func TestPoolLimitsOpenConnections(t *testing.T) {
	login := servers.SharedMySQL(t).CreateTestDatabase(t).Admin
	for role, maxConns := range map[string]int{"source": 68, sqlstore.ControlRole: 16} {
		pool := openTestPool(t, role, login)
		for range maxConns {
			conn, err := pool.db.Conn(t.Context())
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, conn.Close()) })
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		require.ErrorIs(t, pool.db.PingContext(ctx), context.DeadlineExceeded)
		cancel()
	}
}
