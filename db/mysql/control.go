package mysql

import (
	"context"
	"net/url"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/migrations"
)

var controlSessionStatements = []string{"ConfigureControlSession", "SetControlIsolation"}

// Control implements the control store for MySQL.
type Control struct {
	server
	queries *controldb.Queries
	config  *mysqldriver.Config
}

// OpenControl creates the connection pool for u. It does not connect.
func OpenControl(u *url.URL) (*Control, error) {
	config, err := parseConfig(u)
	if err != nil {
		return nil, err
	}
	config.ParseTime = true
	config.ClientFoundRows = true   // An UPDATE must report matched rows, not changed rows.
	config.InterpolateParams = true // One round trip per statement.
	pool, err := openPool("control", config, controlSessionStatements...)
	if err != nil {
		return nil, err
	}
	return &Control{pool, controldb.New(pool.db), config}, nil
}

func (c *Control) CheckReady(ctx context.Context) error {
	versions, err := c.ListAppliedVersions(ctx)
	if err != nil {
		return err
	}
	return c.wrapError(c.Dialect().CheckVersions(versions))
}

func (*Control) Dialect() migrations.Dialect { return migrations.MySQL }

func (c *Control) ListAppliedVersions(ctx context.Context) ([]int64, error) {
	queries := map[string]func(context.Context) ([]int64, error){
		"ListRecordedVersions": c.queries.ListRecordedVersions, "DetectVersion1": c.queries.DetectVersion1, "DetectVersion2": c.queries.DetectVersion2,
	}
	return migrations.ListAppliedVersions(ctx, func(ctx context.Context, name string) ([]int64, error) {
		rows, err := queries[name](ctx)
		if errorNumber(err) == errNoSuchTable {
			return nil, nil
		}
		return rows, c.wrapError(err)
	})
}
