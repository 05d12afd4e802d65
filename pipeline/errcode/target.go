package errcode

// Codes of ClickHouse's tables. They set Name, the table, unless they say otherwise.
const (
	TargetTableMissing Code = "TARGET_TABLE_MISSING"
	// TargetTableUnsafe means that a batch could be stored in part, twice or after its deadline.
	TargetTableUnsafe Code = "TARGET_TABLE_UNSAFE"
	// TargetNotDurable means that an acknowledged batch may be lost with one server.
	TargetNotDurable Code = "TARGET_NOT_DURABLE"
	// TargetNotReplicated means that a plain table is in a Replicated database.
	TargetNotReplicated Code = "TARGET_NOT_REPLICATED"
	// TargetHostsNotReplicas means that the URL names several hosts for a plain table.
	TargetHostsNotReplicas Code = "TARGET_HOSTS_NOT_REPLICAS"
	TargetTokensIgnored    Code = "TARGET_TOKENS_IGNORED"
	TargetQuorumDisabled   Code = "TARGET_QUORUM_DISABLED"
	// TargetColumnMissing and TargetColumnType set Name to table.column if the column is known.
	TargetColumnMissing Code = "TARGET_COLUMN_MISSING"
	TargetColumnType    Code = "TARGET_COLUMN_TYPE"
	// TargetRowsHidden means that a row policy or a setting filters what the account reads.
	TargetRowsHidden Code = "TARGET_ROWS_HIDDEN"
	// TargetConstraintViolated sets Name, a CHECK constraint other than the deadline.
	TargetConstraintViolated Code = "TARGET_CONSTRAINT_VIOLATED"
)

// Codes of ClickHouse's account and connection.
const (
	TargetGrantMissing    Code = "TARGET_GRANT_MISSING"
	TargetAccountReadOnly Code = "TARGET_ACCOUNT_READ_ONLY"
	TargetSettingUnknown  Code = "TARGET_SETTING_UNKNOWN"
	TargetSettingLocked   Code = "TARGET_SETTING_LOCKED"
	TargetLimitReached    Code = "TARGET_LIMIT_REACHED"
	TargetTLSFailed       Code = "TARGET_TLS_FAILED"

	// BatchTimedOut and BatchTooLarge mean that an insert failed and is retried.
	BatchTimedOut Code = "BATCH_TIMED_OUT"
	BatchTooLarge Code = "BATCH_TOO_LARGE"
)

// Codes of replication and mutations.
const (
	// ReplicaUnavailable sets Name, the inactive replicas.
	ReplicaUnavailable Code = "REPLICA_UNAVAILABLE"
	// QuorumPending means that a batch is not yet on enough replicas.
	QuorumPending Code = "QUORUM_PENDING"
	// QuorumUnknown means that the table is not in the server's default Keeper.
	QuorumUnknown Code = "QUORUM_UNKNOWN"
	// MutationFailing sets Name, the id of a mutation that the server keeps retrying.
	MutationFailing Code = "MUTATION_FAILING"
)
