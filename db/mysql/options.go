package mysql

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/db/internal/sqlstore"
)

// parseConfig parses a mysql:// URL. It accepts the driver's options and tls_ca.
func parseConfig(u *url.URL) (*mysqldriver.Config, error) {
	if dburl.DatabaseName(u) == "" {
		return nil, errors.New("the URL has no schema: use mysql://user:password@host:port/schema")
	}
	options := u.Query()
	rootCAs, err := dburl.ExtractRootCAs(options)
	if err != nil {
		return nil, err
	}
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	config, err := mysqldriver.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("parse URL options: %w", err)
	}
	config.Net = "tcp"
	config.Addr = dburl.Address(u, "3306")
	config.DBName = dburl.DatabaseName(u)
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	config.TLS = nil // The connector rebuilds it with the actual host name.
	switch {
	case rootCAs != nil && cmp.Or(config.TLSConfig, "true") != "true":
		return nil, fmt.Errorf("the URL option tls_ca conflicts with tls=%s; remove one of them", config.TLSConfig)
	case rootCAs != nil:
		config.TLS = &tls.Config{RootCAs: rootCAs}
	case config.TLSConfig == "" && !dburl.IsLoopback(u):
		config.TLS = newOpportunisticTLSConfig()
		config.AllowFallbackToPlaintext = true
	}
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, sqlstore.ReadTimeout)
	config.Loc = time.UTC
	config.MultiStatements = false
	config.Logger = &mysqldriver.NopLogger{}
	return config, nil
}

// newOpportunisticTLSConfig returns the default for non-loopback hosts. Like the MySQL client, it skips certificate verification.
// Since the fallback is plaintext, it also accepts TLS 1.1 and RSA key exchange, the best that MySQL supported before 5.7.28.
func newOpportunisticTLSConfig() *tls.Config {
	config := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS11, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_256_CBC_SHA}}
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	return config
}

// checkOptions parses each option separately, because the driver's errors do not name the invalid option.
func checkOptions(options url.Values) error {
	for name, values := range options {
		if name == "strict" { // The driver panics on it.
			return errors.New("the URL option strict is not supported; remove it")
		}
		config, err := mysqldriver.ParseDSN("/?" + url.Values{name: values}.Encode())
		if err != nil {
			return fmt.Errorf("the URL option %.40q: %w", name, err)
		}
		if len(config.Params) > 0 && !dburl.IsSessionVariableName(name) {
			return fmt.Errorf("the URL option %.40q is not a driver option; remove it (for TLS, set tls=true, tls=skip-verify or tls_ca=FILE)", name)
		}
	}
	return nil
}
