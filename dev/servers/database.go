package servers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
)

// Database is a uniquely named database on a MySQL or ClickHouse server.
type Database struct {
	Name  string
	Admin Login
	DB    *sql.DB // as Admin, with this database as the default

	server *sql.DB
	// staticAccounts holds the accounts of a server that cannot create accounts at run time.
	staticAccounts map[Privileges]Login

	mutex             sync.Mutex
	cleanupStatements []string
}

// CreateDatabase creates an empty database; an empty charset means utf8mb4.
func (m *MySQL) CreateDatabase(ctx context.Context, charset string) (*Database, error) {
	if charset == "" {
		charset = "utf8mb4"
	}
	return createDatabase(ctx, m.DB, m.Admin, OpenMySQL, " CHARACTER SET "+charset, "")
}

// CreateDatabase creates an empty database.
func (c *ClickHouse) CreateDatabase(ctx context.Context) (*Database, error) {
	database, err := createDatabase(ctx, c.DB, c.Admin, OpenClickHouse, "", " SYNC")
	if err != nil {
		return nil, err
	}
	database.staticAccounts = c.accounts
	return database, nil
}

func createDatabase(ctx context.Context, server *sql.DB, admin Login, open func(Login) (*sql.DB, error), createClause, dropClause string) (*Database, error) {
	name := newUniqueName()
	pool, err := open(admin.WithDatabase(name))
	if err != nil {
		return nil, err
	}
	if _, err := server.ExecContext(ctx, "CREATE DATABASE "+name+createClause); err != nil {
		return nil, errors.Join(fmt.Errorf("create database %s: %w", name, err), pool.Close())
	}
	return &Database{
		Name: name, Admin: admin.WithDatabase(name), DB: pool,
		server: server, cleanupStatements: []string{"DROP DATABASE IF EXISTS " + name + dropClause},
	}, nil
}

// CreateAccount returns a password-protected account that has only these privileges.
// On ClickHouse, privileges must be a constant of this package, and applies to all test databases.
func (d *Database) CreateAccount(ctx context.Context, privileges Privileges) (Login, error) {
	if d.staticAccounts != nil {
		account, found := d.staticAccounts[privileges]
		if !found {
			return Login{}, fmt.Errorf("no ClickHouse account has privileges %q", privileges)
		}
		return account.WithDatabase(d.Name), nil
	}
	account := d.Admin.withCredentials(newUniqueName(), newPassword())
	if _, err := d.server.ExecContext(ctx, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", account.User, account.Password)); err != nil {
		return Login{}, fmt.Errorf("create user %s: %w", account.User, err)
	}
	d.mutex.Lock()
	d.cleanupStatements = append(d.cleanupStatements, "DROP USER IF EXISTS "+account.User)
	d.mutex.Unlock()
	if _, err := d.server.ExecContext(ctx, fmt.Sprintf("GRANT %s ON %s.* TO %s", privileges, d.Name, account.User)); err != nil {
		return Login{}, fmt.Errorf("grant %s: %w", privileges, err)
	}
	return account, nil
}

// Drop drops the database and the accounts created for it.
func (d *Database) Drop(ctx context.Context) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	joinedErr := d.DB.Close()
	for _, statement := range d.cleanupStatements {
		if _, err := d.server.ExecContext(ctx, statement); err != nil {
			joinedErr = errors.Join(joinedErr, fmt.Errorf("%s: %w", statement, err))
		}
	}
	d.cleanupStatements = nil
	return joinedErr
}
