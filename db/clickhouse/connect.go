// Package clickhouse implements the target store. Its statements are in sql/clickhouse.
package clickhouse

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

const (
	// An idle ClickHouse Cloud service blocks the first connection until it has resumed.
	resumeTimeout = time.Minute
	// The shorter dial timeout for a URL with several hosts.
	failoverTimeout = 10 * time.Second
)

var statements = sqlfiles.Load("clickhouse/")

// Target is a ClickHouse database, over the native protocol or HTTP.
type Target struct {
	*pool
	label string
	// Not a sync.Pool, which garbage collections between two batches would empty.
	spareBlock atomic.Pointer[block]

	mutex  sync.Mutex
	tables map[model.Kind]tableInfo
}

// Open creates the connection pool without connecting.
func Open(u *url.URL) (*Target, error) {
	options, err := parseOptions(u)
	if err != nil {
		return nil, err
	}
	label := fmt.Sprintf("ClickHouse (%s/%s)", strings.Join(options.Addr, ","), options.Auth.Database)
	if options.ConnOpenStrategy != ch.ConnOpenInOrder {
		rand.Shuffle(len(options.Addr), func(i, j int) { options.Addr[i], options.Addr[j] = options.Addr[j], options.Addr[i] })
	}
	return &Target{pool: newPool(options), label: label, tables: map[model.Kind]tableInfo{}}, nil
}

// parseOptions parses a URL whose options are driver options, server settings or tls_ca.
func parseOptions(u *url.URL) (*ch.Options, error) {
	query := u.Query()
	driverURL := *u
	rootCAs, err := dburl.ExtractRootCAs(query)
	if err != nil {
		return nil, err
	}
	if !query.Has("secure") && (u.Scheme == "https" || rootCAs != nil) {
		query.Set("secure", "true")
	}
	driverURL.RawQuery = query.Encode()
	options, err := ch.ParseDSN(driverURL.String())
	if err != nil {
		return nil, fmt.Errorf("parse URL options: %w", err)
	}
	for name := range options.Settings {
		if !dburl.IsSessionVariableName(name) {
			return nil, errcode.TargetSettingUnknown.Errorf(errcode.Values{},
				"URL option %.40q is neither a driver option nor a ClickHouse setting; remove it (for TLS, set secure=true)", name)
		}
	}
	if rootCAs != nil {
		if options.TLS == nil || options.TLS.InsecureSkipVerify {
			return nil, errors.New("URL option tls_ca has no effect with secure=false or skip_verify; remove tls_ca or those options")
		}
		options.TLS.RootCAs = rootCAs
	}
	for i, host := range options.Addr {
		if _, _, err := net.SplitHostPort(host); err != nil && options.Protocol == ch.Native {
			options.Addr[i] = host + getNativePort(options.TLS)
		}
	}
	if len(options.Addr) > 1 {
		options.DialTimeout = cmp.Or(options.DialTimeout, failoverTimeout)
	}
	options.DialTimeout = cmp.Or(options.DialTimeout, resumeTimeout)
	// A block is sent in chunks of about this size, which fit in the CPU cache.
	options.MaxCompressionBuffer = cmp.Or(options.MaxCompressionBuffer, 512<<10)
	// Override any settings profile that truncates or caches results, or shows deleted rows. These values are the server's
	// defaults, so an account with readonly = 1 may send them.
	for _, name := range []string{
		"limit", "offset", "use_query_cache", "empty_result_for_aggregation_by_empty_set", "aggregate_functions_null_for_empty", "ignore_cold_parts_seconds",
	} {
		options.Settings[name] = 0
	}
	for _, limit := range []string{"read", "result", "timeout", "group_by", "distinct", "set", "sort"} {
		options.Settings[limit+"_overflow_mode"] = "throw"
	}
	options.Settings["read_overflow_mode_leaf"] = "throw"
	options.Settings["timeout_overflow_mode_leaf"] = "throw"
	options.Settings["apply_deleted_mask"] = 1
	return options, nil
}

func getNativePort(tlsConfig *tls.Config) string {
	if tlsConfig != nil {
		return ":9440"
	}
	return ":9000"
}
