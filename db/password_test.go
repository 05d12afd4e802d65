package db_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/db/internal/dburl"
)

func TestAddPasswordKeepsEveryCharacterAndTheRestOfTheURL(t *testing.T) {
	for _, password := range []string{"plain", "a%41b", `p@ss:/w?o=r#d&'" \`, "h:1/db?x=y@z", "pässwörd"} {
		rawURL, err := db.AddPassword("clickhouse://me%40corp@one:9000,two:9000/fcc?secure=true&tls_ca=%2Fca.pem", password)
		require.NoError(t, err)
		parsedURL, err := dburl.Parse(rawURL)
		require.NoError(t, err)
		actualPassword, _ := parsedURL.User.Password()
		assert.Equal(t, []string{"me@corp", password, "one:9000,two:9000", "/fcc", "secure=true&tls_ca=%2Fca.pem"},
			[]string{parsedURL.User.Username(), actualPassword, parsedURL.Host, parsedURL.Path, parsedURL.RawQuery})
	}
}
