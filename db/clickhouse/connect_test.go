package clickhouse

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

func newMigratedDatabase(t *testing.T) *servers.Database {
	t.Helper()
	database := servers.SharedClickHouse(t).CreateTestDatabase(t)
	require.NoError(t, servers.Open(t, database.Admin, Open).Migrate(t.Context()))
	return database
}

// openTarget parses the login's URL with dburl.Parse, as the configuration does, and opens it.
func openTarget(t *testing.T, login servers.Login, options string) (*Target, error) {
	t.Helper()
	login.Options = options
	u, err := dburl.Parse(login.URL())
	require.NoError(t, err)
	target, err := Open(u)
	if err == nil {
		t.Cleanup(func() { require.NoError(t, target.Close()) })
	}
	return target, err
}

func mustOpen(t *testing.T, login servers.Login, options string) *Target {
	t.Helper()
	target, err := openTarget(t, login, options)
	require.NoError(t, err)
	return target
}

func forEachProtocol(t *testing.T, test func(t *testing.T, withProtocol func(servers.Login) servers.Login)) {
	t.Helper()
	for _, protocol := range []servers.Protocol{servers.Native, servers.HTTP} {
		t.Run(string(protocol), func(t *testing.T) {
			test(t, func(login servers.Login) servers.Login {
				return servers.SharedClickHouse(t).WithProtocol(protocol, login)
			})
		})
	}
}

// insertRows sends one block of batch 1 of pass 1.
func insertRows(ctx context.Context, target *Target, rowCount int, deadline time.Time) error {
	return target.insertBlock(ctx, model.Latency, "token", func(ctx context.Context, client ch.Conn) error {
		batch, err := client.PrepareBatch(ctx, "INSERT INTO fcc_result_latency (source, pass_id, batch_no, legacy_result_id, send_by)")
		for id := 0; id < rowCount && err == nil; id++ {
			err = batch.Append("LEGACY_ETL", int64(1), uint32(1), int64(id), deadline)
		}
		if err != nil {
			return err
		}
		return batch.Send()
	})
}

func getFutureDeadline() time.Time { return time.Now().Add(time.Hour) }

func TestBlockLimitsDoNotSplitBatch(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		database := newMigratedDatabase(t)
		target := mustOpen(t, withProtocol(database.Admin), "use_strict_insert_block_limits=1&max_insert_block_size_bytes=10000&max_insert_block_size=100")
		require.NoError(t, insertRows(t.Context(), target, 5000, getFutureDeadline()))
		var rowCount, blockCount int
		require.NoError(t, database.DB.QueryRowContext(t.Context(), "SELECT count(), uniqExact(_block_number) FROM fcc_result_latency").Scan(&rowCount, &blockCount))
		assert.Equal(t, []int{5000, 1}, []int{rowCount, blockCount})
	})
}

func TestLateOrStalledInsertReturnsTimeout(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		login := withProtocol(newMigratedDatabase(t).Admin)
		tcpProxy := proxy.New(t, login.Addr)
		target := mustOpen(t, login.WithAddr(tcpProxy.Addr), "")
		lateErr := insertRows(t.Context(), target, 1, time.Now().Add(-time.Hour))
		tcpProxy.HoldRequest("INSERT", 0)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		for _, err := range []error{lateErr, insertRows(ctx, target, 1, getFutureDeadline())} {
			require.ErrorIs(t, err, store.ErrQueryTimeout)
			assert.True(t, retry.IsTransient(err))
		}
		tcpProxy.SetDown(true)
		assert.NotErrorIs(t, insertRows(t.Context(), target, 1, getFutureDeadline()), store.ErrQueryTimeout)
	})
}

func TestReadOnlyAccountCanRead(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		database := newMigratedDatabase(t)
		require.NoError(t, insertRows(t.Context(), mustOpen(t, database.Admin, ""), 3, getFutureDeadline()))
		auditor := mustOpen(t, withProtocol(servers.SharedClickHouse(t).Auditor.WithDatabase(database.Name)), "")
		require.NoError(t, auditor.CheckReady(t.Context()))
		stats, err := auditor.GetBatchStats(t.Context(), model.Latency, model.BatchID{Pass: 1, Number: 1})
		require.NoError(t, err)
		assert.EqualValues(t, 3, stats.Rows)
		findings, err := auditor.Inspect(t.Context(), model.Kinds())
		require.NoError(t, err)
		assert.ErrorIs(t, inspect.JoinFailures(findings), errcode.TargetAccountReadOnly)
	})
}

func TestQuotaErrorIsTransient(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		target := mustOpen(t, withProtocol(servers.SharedClickHouse(t).Admin), "allow_custom_error_code_in_throwif=1")
		for code, transient := range map[int32]bool{201: true, 62: false} {
			err := target.withConn(t.Context(), func(client ch.Conn) error {
				return client.Exec(t.Context(), fmt.Sprintf("SELECT throwIf(1, 'staged', toInt32(%d))", code))
			})
			assert.Equal(t, code, getErrorCode(err))
			assert.Equal(t, transient, retry.IsTransient(err), err)
		}
	})
}

func TestUnknownURLOptionIsReported(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		for _, name := range []string{"ssl-mode", "ssl", "connectTimeout", "pool_size"} {
			target, err := openTarget(t, withProtocol(servers.SharedClickHouse(t).Admin), name+"=1")
			if err == nil {
				err = target.CheckReady(t.Context())
			}
			require.ErrorContains(t, err, name)
			require.ErrorIs(t, err, errcode.TargetSettingUnknown)
			assert.False(t, retry.IsTransient(err))
		}
	})
}

func TestTLSWithPrivateCA(t *testing.T) {
	trustedCert, untrustedCert := servers.NewCertificate(t), servers.NewCertificate(t)
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		plainLogin := withProtocol(newMigratedDatabase(t).Admin)
		tlsLogin := plainLogin.WithAddr(proxy.NewTLS(t, plainLogin.Addr, &tls.Config{Certificates: []tls.Certificate{trustedCert.Pair}}).Addr)
		if tlsLogin.Scheme == "http" {
			tlsLogin.Scheme = "https"
			plainLogin.Scheme = "https"
		}
		caOption := "tls_ca=" + url.QueryEscape(trustedCert.AuthorityFile)
		require.NoError(t, mustOpen(t, tlsLogin, caOption).Migrate(t.Context()))
		require.NoError(t, insertRows(t.Context(), mustOpen(t, tlsLogin, caOption), 1, getFutureDeadline()))
		for _, target := range []*Target{
			mustOpen(t, tlsLogin, "secure=true"), mustOpen(t, tlsLogin, "tls_ca="+url.QueryEscape(untrustedCert.AuthorityFile)), mustOpen(t, plainLogin, caOption),
		} {
			err := target.CheckReady(t.Context())
			require.ErrorIs(t, err, errcode.TargetTLSFailed)
			assert.False(t, retry.IsTransient(err))
		}
	})
}

// newInsertRejectingProxy starts a proxy that responds to every insert with status and body, and counts the inserts.
func newInsertRejectingProxy(t *testing.T, server string, status int, body string) (address string, rejectedCount *atomic.Int32) {
	t.Helper()
	rejectedCount = new(atomic.Int32)
	reverseProxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server})
	httpProxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Query().Get("query"), "INSERT") {
			reverseProxy.ServeHTTP(w, r)
			return
		}
		rejectedCount.Add(1)
		_, _ = io.Copy(io.Discard, r.Body) // A read error does not change the response.
		http.Error(w, body, status)
	}))
	t.Cleanup(httpProxy.Close)
	return httpProxy.Listener.Addr().String(), rejectedCount
}

func TestOversizedInsertIsTransient(t *testing.T) {
	login := servers.SharedClickHouse(t).WithProtocol(servers.HTTP, newMigratedDatabase(t).Admin)
	for status, body := range map[int]string{
		http.StatusRequestEntityTooLarge: "Request Entity Too Large",
		http.StatusInternalServerError:   "Code: 241. DB::Exception: Query memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)",
	} {
		httpProxy, _ := newInsertRejectingProxy(t, login.Addr, status, body)
		err := insertRows(t.Context(), mustOpen(t, login.WithAddr(httpProxy), ""), 2, getFutureDeadline())
		require.ErrorIs(t, err, errcode.BatchTooLarge)
		assert.True(t, retry.IsTransient(err))
	}
}

func TestFailoverFromReadOnlyReplica(t *testing.T) {
	login := servers.SharedClickHouse(t).WithProtocol(servers.HTTP, newMigratedDatabase(t).Admin)
	readOnlyAddress, rejectedCount := newInsertRejectingProxy(t, login.Addr, http.StatusInternalServerError, "Code: 242. DB::Exception: Table is in readonly mode. (TABLE_IS_READ_ONLY)")
	target := mustOpen(t, login.WithAddr(readOnlyAddress+","+login.Addr), "")
	err := insertRows(t.Context(), target, 2, getFutureDeadline())
	require.ErrorContains(t, err, "readonly mode")
	assert.True(t, retry.IsTransient(err))
	require.NoError(t, insertRows(t.Context(), target, 2, getFutureDeadline()))
	assert.EqualValues(t, 1, rejectedCount.Load())
}

func TestFailoverFromUnresponsiveHost(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		login := withProtocol(newMigratedDatabase(t).Admin)
		downProxy, stalledProxy := proxy.New(t, login.Addr), proxy.New(t, login.Addr)
		downProxy.SetDown(true)
		target := mustOpen(t, login.WithAddr(downProxy.Addr+","+stalledProxy.Addr+","+login.Addr), "")
		require.NoError(t, target.CheckReady(t.Context()))
		for range 5 {
			stalledProxy.HoldRequest("", 0)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		require.ErrorIs(t, target.CheckReady(ctx), context.DeadlineExceeded)
		require.NoError(t, target.CheckReady(t.Context()))
	})
}

// An idle ClickHouse Cloud service accepts the connection immediately, and responds once it has resumed.
func TestDialWaitsForResumingServer(t *testing.T) {
	t.Parallel()
	login := servers.SharedClickHouse(t).WithProtocol(servers.Native, newMigratedDatabase(t).Admin)
	idleProxy := proxy.New(t, login.Addr)
	time.AfterFunc(failoverTimeout+time.Second, idleProxy.HoldRequest("", 0).Release)
	assert.NoError(t, mustOpen(t, login.WithAddr(idleProxy.Addr), "").CheckReady(t.Context()))
}

func TestPoolIsBoundedAndRecoversFromStalledServer(t *testing.T) {
	login := servers.SharedClickHouse(t).WithProtocol(servers.Native, newMigratedDatabase(t).Admin)
	stalledProxy := proxy.New(t, login.Addr)
	target := mustOpen(t, login.WithAddr(stalledProxy.Addr), "")
	var interceptors []*proxy.Interceptor
	for range 72 + 1 {
		interceptors = append(interceptors, stalledProxy.HoldRequest("", 0))
	}
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 300 {
		callers.Go(func() { assert.ErrorIs(t, target.CheckReady(ctx), context.Canceled) })
	}
	<-interceptors[71].Triggered
	select {
	case <-interceptors[72].Triggered:
		require.FailNow(t, "the pool opened more than maxClients connections")
	case <-time.After(200 * time.Millisecond):
	}
	cancel()
	callers.Wait()
	interceptors[72].Release()
	ctx, cancel = context.WithTimeout(t.Context(), resumeTimeout/2)
	defer cancel()
	assert.NoError(t, target.CheckReady(ctx))
}
