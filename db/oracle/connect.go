// Package oracle implements the source and control stores for Oracle. Its statements are in
// sql/oracle.
package oracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/configurations"

	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/db/internal/sqlstore"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

const (
	prefetchRows   = "5000"
	asciiCharsetID = 1 // US7ASCII
)

var (
	statements        = sqlfiles.Load("oracle/")
	identifierPattern = regexp.MustCompile(`^[A-Za-z][\w$#]{0,127}$`)
)

// endpoint is a database's address and dial function.
type endpoint struct {
	address string
	dial    func(context.Context) (*abortableConn, error)
	// hasClientCharset is set if the URL names the character set in which the driver decodes text.
	hasClientCharset bool
}

// parseEndpoint parses an oracle:// URL. It accepts the driver's options and readTimeout.
func parseEndpoint(u *url.URL) (endpoint, error) {
	options := u.Query()
	// Option names are case-insensitive, as in the driver.
	findOptionKey := func(name string) string {
		for key := range options {
			if strings.EqualFold(key, name) {
				return key
			}
		}
		return name
	}
	getOption := func(name string) string { return options.Get(findOptionKey(name)) }
	if cmp.Or(dburl.DatabaseName(u), getOption("SID"), getOption("SERVICE NAME"), getOption("connStr")) == "" {
		return endpoint{}, errors.New("the URL has no service name: use oracle://user:password@host:port/service")
	}
	options.Set(findOptionKey("PREFETCH_ROWS"), cmp.Or(getOption("PREFETCH_ROWS"), prefetchRows))
	readTimeout, err := time.ParseDuration(cmp.Or(getOption("readTimeout"), sqlstore.ReadTimeout.String()))
	if err != nil || readTimeout <= 0 {
		return endpoint{}, errors.New("the URL option readTimeout must be a duration such as 30m")
	}
	options.Del(findOptionKey("readTimeout"))
	// The driver opens a wallet only if the URL has a service name. The SID still takes precedence when it connects.
	name := cmp.Or(dburl.DatabaseName(u), getOption("SID"))
	dsn := url.URL{Scheme: u.Scheme, User: u.User, Host: dburl.Address(u, "1521"), Path: "/" + name, RawQuery: options.Encode()}
	config, err := configurations.ParseConfig(dsn.String())
	if err != nil {
		return endpoint{}, fmt.Errorf("parse URL options: %w", err)
	}
	if config.Timeout != 0 {
		return endpoint{}, errors.New("the URL option TIMEOUT is not supported, because the driver may report a timed-out fetch as the end of the result set; use readTimeout=30m")
	}
	dial := func(ctx context.Context) (*abortableConn, error) { return dialOracle(ctx, dsn.String(), readTimeout) }
	return endpoint{address: dsn.Host + dsn.Path, dial: dial, hasClientCharset: config.CharsetID > asciiCharsetID}, nil
}

// openPool creates a pool whose connections run the statement settingsName and, if schema is not empty, switch to it.
func openPool(role string, dbEndpoint endpoint, settingsName, schema string) server {
	sessionStatements := []string{statements.Get(settingsName)}
	if role == sqlstore.ControlRole {
		sessionStatements = append(sessionStatements, statements.Get("SetControlIsolation"))
	}
	if schema != "" {
		sessionStatements = append(sessionStatements, strings.TrimSuffix(statements.Get("UseSchema"), "FTACS")+schema)
	}
	db := sqlstore.OpenPool(role, sessionConnector{dbEndpoint, sessionStatements})
	return server{db: db, label: fmt.Sprintf("%s database (%s)", role, dbEndpoint.address)}
}

type sessionConnector struct {
	endpoint
	statements []string
}

func (sessionConnector) Driver() driver.Driver { return goora.NewDriver() }

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, conn.abort)()
	for _, statement := range c.statements {
		if _, err := conn.ExecContext(context.WithoutCancel(ctx), statement, nil); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", statement, cmp.Or(conn.timeoutError(), err)), conn.Close())
		}
	}
	return conn, nil
}
