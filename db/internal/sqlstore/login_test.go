package sqlstore

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestOSLoginComesFromUserIDAndFitsItsColumn(t *testing.T) {
	t.Setenv("USER", "someone-else")
	assert.Equal(t, "root@db1", formatOSLogin(0, "db1", ""))
	assert.Equal(t, "root@db1 (sudo by dana)", formatOSLogin(0, "db1", "dana"))
	assert.Equal(t, "uid 1234567", formatOSLogin(1234567, "", ""))
	login := formatOSLogin(0, "db1", "\xff"+strings.Repeat("é", 300))
	assert.True(t, utf8.ValidString(login))
	assert.Equal(t, 255, utf8.RuneCountInString(login))
}
