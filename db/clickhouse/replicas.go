package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	// The server's default of five minutes would delay the error that names an inactive replica.
	syncTimeoutSeconds = 20
	diagnosisTimeout   = 3 * time.Second
)

// syncReplica waits until the client's replica has every part that was inserted before.
func syncReplica(ctx context.Context, client *client, kind model.Kind) error {
	ctx = ch.Context(ctx, ch.WithSettings(ch.Settings{"receive_timeout": syncTimeoutSeconds}))
	if err := client.Exec(ctx, statements.Get("SyncReplica")); err != nil {
		return fmt.Errorf("sync replica of %s: %w", kind.TargetTable(), err)
	}
	return nil
}

// checkReplicasActive returns an error that names the replicas without a Keeper session.
func (t *Target) checkReplicasActive(ctx context.Context, kind model.Kind) error {
	replicas, err := t.collectRows(ctx, query{name: "ListInactiveReplicas", params: newTableParams(kind)}, scanText)
	if err != nil || len(replicas) == 0 {
		return err
	}
	names := strings.Join(replicas, ", ")
	return errcode.ReplicaUnavailable.Errorf(errcode.Values{Name: names}, "replica %s of %s is inactive", names, kind.TargetTable())
}

// addInactiveReplicas adds the inactive replicas, if any can be found, to the error of a wait that they may have caused.
func (t *Target) addInactiveReplicas(ctx context.Context, kind model.Kind, waitErr error) error {
	// The wait may have used up the caller's timeout.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), diagnosisTimeout)
	defer cancel()
	if err := t.checkReplicasActive(ctx, kind); errcode.Find(err).Code == errcode.ReplicaUnavailable {
		return fmt.Errorf("%w: %w", err, waitErr)
	}
	return waitErr
}
