//go:build oracle

package oracle

import (
	"context"
	"database/sql"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// H2 has no read-only transactions, so this test requires a real Oracle server.
func TestSourceRejectsWritesFromOwner(t *testing.T) {
	const codeReadOnlyTransaction = 1456
	require.NotEmpty(t, os.Getenv(urlVariable), "the build tag oracle needs %s", urlVariable)
	s := newLegacySchema(t)
	err := closeOnCleanup(t, newSource(s.owner, s.name)).withConn(t.Context(), func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, "INSERT INTO cpe (id, serial) VALUES (1, 'a')")
		return err
	})
	assert.Equal(t, codeReadOnlyTransaction, errorCode(err), err)
}
