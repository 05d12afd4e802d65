package servers

import (
	"crypto/rand"
	"net/url"
	"strings"
)

// Privileges is the privilege list of a GRANT statement on one database.
type Privileges string

// The runbook's grants, plus SYSTEM SYNC REPLICA for replicated tables.
const (
	ReadOnly           Privileges = "SELECT"
	MySQLWriter        Privileges = "SELECT, INSERT, UPDATE"
	MySQLMigrator      Privileges = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP"
	ClickHouseImporter Privileges = "SELECT, INSERT"
	ClickHouseMigrator Privileges = "SELECT, INSERT, CREATE TABLE, ALTER ADD COLUMN, ALTER DELETE"
	ClickHouseWriter   Privileges = ClickHouseImporter + ", SYSTEM SYNC REPLICA"
)

// Login holds the connection parameters for one database and account.
type Login struct {
	Scheme   string
	Addr     string // host:port
	User     string
	Password string
	Database string
	Options  string // the URL's query
}

// URL formats l as a database URL for fccimport's settings.
func (l Login) URL() string {
	u := url.URL{
		Scheme:   l.Scheme,
		User:     url.UserPassword(l.User, l.Password),
		Host:     l.Addr,
		Path:     "/" + l.Database,
		RawQuery: l.Options,
	}
	return u.String()
}

// WithAddr returns a copy of l that connects to addr, such as a proxy's address.
func (l Login) WithAddr(addr string) Login {
	l.Addr = addr
	return l
}

// WithDatabase returns a copy of l with database as its default database.
func (l Login) WithDatabase(database string) Login {
	l.Database = database
	return l
}

func (l Login) withCredentials(user, password string) Login {
	l.User = user
	l.Password = password
	return l
}

const namePrefix = "fcc_"

// newUniqueName returns a random database or account name. MySQL limits account names to 32 characters.
func newUniqueName() string {
	return namePrefix + strings.ToLower(rand.Text()[:12])
}

// newPassword includes URL and DSN delimiters, to test escaping.
func newPassword() string {
	return "p@ss:" + rand.Text()
}
