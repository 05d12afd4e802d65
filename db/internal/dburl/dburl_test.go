package dburl

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseAcceptsUnescapedPasswords(t *testing.T) {
	for input, expected := range map[string]string{
		"plain": "plain", "p@ss": "p@ss", "p%40ss": "p@ss", "a:b/c#d?e": "a:b/c#d?e", "100%": "100%", "sp ace+": "sp ace+", "pässword": "pässword", "": "",
		"a/b?c=d": "a/b?c=d", "a/b?c=d@e": "a/b?c=d@e", "p@ss?c=d": "p@ss?c=d", "12/b%3Fc=d": "12/b?c=d",
	} {
		u, err := Parse(" MySQL://user:" + input + "@[::1]:3307/ftacs?tls=true\n")
		require.NoError(t, err, input)
		password, _ := u.User.Password()
		assert.Equal(t, []string{"mysql", "user", expected, "[::1]:3307", "ftacs", "tls=true"},
			[]string{u.Scheme, u.User.Username(), password, Address(u, "3306"), DatabaseName(u), u.RawQuery})
	}
}

func TestErrorsOmitURL(t *testing.T) {
	for _, text := range []string{
		"hunter2", "user:hunter2@tcp(host)/db", "mysql://user:hunter2", "mysql://user:hunter2@", "mysql://user:hunter2@host:x/db",
		"mysql://user:hunter2@host/db?a=%zz", "mysql://user:hunter2@host/db?owner=a@b", "mysql://user:hunter2@host/db#part", "user:hunter2://",
	} {
		_, err := Parse(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// Misparsing such a URL would send part of the password to a host named by the remainder.
func TestAmbiguousURLErrorSuggestsBothEscapes(t *testing.T) {
	for _, text := range []string{
		"mysql://user:12/b?c=d@host/db", "mysql://user:p@ss/b?c=d@host/db", "mysql://user:pass@host/db?ssl-ca=a@b/c",
		"clickhouse://host:9000/db?password=a@b", "clickhouse://a:1,b:2/db?password=a@b", "clickhouse://[::1]:9000/db?password=a@b",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, "an @ in an option as %40, and a ? in the password as %3F", text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("mysql://u:p@h:1/d?a=b", "p@ss/?x=%")
	f.Fuzz(func(t *testing.T, text, password string) {
		if u, err := Parse(text); err == nil {
			assert.NotEmpty(t, u.Hostname())
		}
		encodedURL := url.URL{Scheme: "mysql", User: url.UserPassword("user", password), Host: "host", Path: "/db"}
		u, err := Parse(encodedURL.String())
		require.NoError(t, err)
		actual, _ := u.User.Password()
		assert.Equal(t, []string{password, "host:3306"}, []string{actual, Address(u, "3306")})
	})
}
