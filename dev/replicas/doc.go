// Package replicas tests the binary on three real ClickHouse replicas. It needs the build tag replicas, and these variables:
//
//   - FCC_TEST_REPLICA_URLS: an administrator's URL of each replica, separated by spaces. The replicas share one Keeper,
//     and have the macros {shard} and {replica}.
//   - FCC_TEST_REPLICA_COMMAND: a shell command that gets the arguments "kill N" or "start N", for N from 1 to 3.
//     kill must end the replica as SIGKILL does.
//   - FCC_TEST_REPLICA_CLUSTER, optional: their name for ON CLUSTER. Without it, that DDL is sent to each replica separately.
package replicas
