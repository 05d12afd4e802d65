package servers

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Flavor is a MySQL server version or fork.
type Flavor string

const (
	MySQL84 Flavor = "8.4"
	MySQL9  Flavor = "9"
	MySQL80 Flavor = "8.0"
	MySQL57 Flavor = "5.7"
	MariaDB Flavor = "mariadb"
)

// Protocol is a ClickHouse wire protocol.
type Protocol string

const (
	Native Protocol = "native"
	HTTP   Protocol = "http"
)

// SourceCharset returns the character set for legacy databases, from FCC_TEST_CHARSET.
func SourceCharset() (string, error) {
	return getEnvChoice("FCC_TEST_CHARSET", "utf8mb4", "utf8mb3", "latin1")
}

// ParseReplicaLogins returns an administrator's login on each of the three ClickHouse replicas in FCC_TEST_REPLICA_URLS.
func ParseReplicaLogins() (logins []Login, err error) {
	const replicaCount = 3
	for text := range strings.FieldsSeq(os.Getenv("FCC_TEST_REPLICA_URLS")) {
		u, err := url.Parse(text)
		if err != nil { // The error would show the password.
			return nil, fmt.Errorf("FCC_TEST_REPLICA_URLS: URL %d is invalid", len(logins)+1)
		}
		password, _ := u.User.Password()
		logins = append(logins, Login{Scheme: u.Scheme, Addr: u.Host, User: u.User.Username(), Password: password, Options: u.RawQuery})
	}
	if len(logins) != replicaCount {
		return nil, fmt.Errorf("FCC_TEST_REPLICA_URLS has %d URLs, expected %d; see dev/replicas/doc.go", len(logins), replicaCount)
	}
	return logins, nil
}

// getEnvChoice returns the value of the environment variable, which must be in choices. The default is choices[0].
func getEnvChoice[T ~string](variable string, choices ...T) (T, error) {
	value := cmp.Or(T(os.Getenv(variable)), choices[0])
	if !slices.Contains(choices, value) {
		return "", fmt.Errorf("%s: %q is not one of %q", variable, value, choices)
	}
	return value, nil
}
