package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

// replicatedImportStep imports into a Replicated database on servers that the user provides.
var replicatedImportStep = step{"import-replicas", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (measurement result, err error) {
	logins, err := servers.ParseReplicaLogins()
	if err != nil {
		return result{}, err
	}
	name := r.Target.Name
	defer func() {
		err = errors.Join(err, execOnReplicas(context.WithoutCancel(ctx), logins, "DROP DATABASE IF EXISTS "+name+" SYNC"))
	}()
	if err := execOnReplicas(ctx, logins, fmt.Sprintf("CREATE DATABASE %s ENGINE = Replicated('/fccimport_bench/%[1]s', '{shard}', '{replica}')", name)); err != nil {
		return result{}, err
	}
	var addresses []string
	for _, login := range logins {
		addresses = append(addresses, login.Addr)
	}
	settings := rig.Settings{"FCC_CLICKHOUSE_URL": logins[0].WithAddr(strings.Join(addresses, ",")).WithDatabase(name).URL()}
	replicated := withSettings(r, settings)
	replicated.Migrator = r.Migrator.With(settings)
	if err := replicated.Migrate(ctx); err != nil {
		return result{}, err
	}
	measurement, err = t.measurePass(ctx, replicated.Client, defaultPollInterval)
	measurement.note = "the replicas' CPU and reads are not counted"
	return measurement, err
}}

func execOnReplicas(ctx context.Context, logins []servers.Login, statement string) (err error) {
	for _, login := range logins {
		db, replicaErr := servers.OpenClickHouse(login)
		if replicaErr == nil {
			_, replicaErr = db.ExecContext(ctx, statement)
			replicaErr = errors.Join(replicaErr, db.Close())
		}
		if replicaErr != nil {
			err = errors.Join(err, fmt.Errorf("execute %q on %s: %w", statement, login.Addr, replicaErr))
		}
	}
	return err
}
