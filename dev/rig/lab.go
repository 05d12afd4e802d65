package rig

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
)

// Lab holds a compiled fccimport binary and the MySQL and ClickHouse servers that it uses.
type Lab struct {
	Binary     Binary
	MySQL      *servers.MySQL
	ClickHouse *servers.ClickHouse
	directory  string
}

// StartLab concurrently builds the binary and starts the servers, installing them if necessary.
func StartLab(ctx context.Context, mysql servers.MySQLOptions) (*Lab, error) {
	directory, err := os.MkdirTemp("", "fccimport-lab-")
	if err != nil {
		return nil, fmt.Errorf("create temporary directory: %w", err)
	}
	lab := &Lab{directory: directory}
	var group errgroup.Group
	group.Go(func() (err error) { lab.Binary, err = Build(ctx, directory); return err })
	group.Go(func() (err error) { lab.MySQL, err = servers.StartMySQL(ctx, mysql); return err })
	group.Go(func() (err error) { lab.ClickHouse, err = servers.StartClickHouse(ctx); return err })
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, lab.Stop())
	}
	return lab, nil
}

// Stop stops the servers and deletes the lab's temporary files.
func (l *Lab) Stop() error {
	err := os.RemoveAll(l.directory)
	if l.MySQL != nil {
		err = errors.Join(err, l.MySQL.Stop())
	}
	if l.ClickHouse != nil {
		err = errors.Join(err, l.ClickHouse.Stop())
	}
	return err
}

// Source is a legacy database and a read-only account for it.
type Source struct {
	*servers.Database
	Reader servers.Login
}

// NewSource creates a legacy database with the character set from servers.SourceCharset.
func (l *Lab) NewSource(ctx context.Context, schema string, tables ...legacy.Table) (Source, error) {
	charset, err := servers.SourceCharset()
	if err != nil {
		return Source{}, err
	}
	database, err := l.MySQL.CreateDatabase(ctx, charset)
	if err != nil {
		return Source{}, fmt.Errorf("create source database with charset %q: %w", charset, err)
	}
	reader, err := database.CreateAccount(ctx, servers.ReadOnly)
	if err != nil {
		return Source{}, fmt.Errorf("create read-only account for %s: %w", database.Name, err)
	}
	return Source{database, reader}, legacy.Create(ctx, database.DB, schema, tables...)
}
