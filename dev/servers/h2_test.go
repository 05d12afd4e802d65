package servers_test

import (
	"database/sql"
	"errors"
	"os"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
)

func TestH2AcceptsOracleSQL(t *testing.T) {
	server, err := servers.StartH2(t.Context())
	if errors.Is(err, servers.ErrNoJava) && os.Getenv("CI") == "" {
		t.Skip("NOT TESTED:", err)
	}
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Stop()) }()

	db, err := sql.Open("pgx", server.DSN("trial"))
	require.NoError(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	execStatements(t, db, "SET MODE Oracle")
	require.Equal(t, "empty is null", queryScalar[string](t, db, "SELECT NVL('', 'empty is null') FROM dual"))
}
