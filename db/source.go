package db

import (
	"context"
	"io"

	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/db/oracle"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/views"
)

// Source is the legacy database.
type Source interface {
	store.Source
	store.RecordSource
	inspect.Inspector
	io.Closer
	Dialect() views.Dialect
	// SetViews applies file to all queries. It must be called before the first query.
	SetViews(file views.File)
	// GetCatalog returns the data dictionary that is visible to the account.
	GetCatalog(ctx context.Context) (views.Catalog, error)
	// BuildScript returns every statement that is sent to the source, with the views applied.
	BuildScript() string
}

// OpenSource parses rawURL without connecting. Only Oracle uses schema, the owner of the tables.
func OpenSource(rawURL, schema string) (Source, error) {
	switch u, dialect, err := parseURL(rawURL); {
	case err != nil:
		return nil, err
	case dialect == migrations.Oracle:
		return oracle.OpenSource(u, schema)
	default:
		return mysql.OpenSource(u)
	}
}
