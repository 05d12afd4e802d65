package advice

import "github.com/fccimport/fccimport/pipeline/errcode"

var targetFixes = map[errcode.Code]string{
	errcode.TargetTableMissing:     "grant SELECT and INSERT on it, or create it as `fccimport migrate sql` prints it",
	errcode.TargetTableUnsafe:      "make the table what `fccimport migrate sql` prints; docs/clickhouse.md has the requirements",
	errcode.TargetNotReplicated:    `convert it as docs/clickhouse.md describes under "Converting a plain table"; every row stays`,
	errcode.TargetHostsNotReplicas: "name one host in FCC_CLICKHOUSE_URL, unless all of them lead to the same server",
	errcode.TargetTokensIgnored:    "add deduplicate_insert=enable to the options of FCC_CLICKHOUSE_URL",
	errcode.TargetQuorumDisabled:   "run three replicas, and remove insert_quorum from the options of FCC_CLICKHOUSE_URL",
	errcode.TargetColumnMissing:    "add the column as `fccimport migrate sql` prints it",
	errcode.TargetColumnType:       "change the column back; if rows were imported meanwhile, `fccimport verify` names those that changed",
	errcode.TargetRowsHidden:       "exempt the account from the row policy (SHOW ROW POLICIES lists them), or remove the filter from its profile",

	errcode.TargetGrantMissing: "give the ClickHouse account that grant; docs/clickhouse.md lists what each command needs",
	errcode.TargetAccountReadOnly: "use an account whose profile has readonly = 0. A read-only account can only verify, " +
		"and only if neither its profile nor the URL changes a setting that fccimport sends",
	errcode.TargetSettingUnknown: "if that is an option of FCC_CLICKHOUSE_URL, remove it",
	errcode.TargetSettingLocked:  "allow the account to change that setting",
	errcode.TargetLimitReached:   "raise that limit for the account",
	errcode.TargetTLSFailed:      "check the port and the certificate, or name a private authority with tls_ca=FILE among the URL's options",

	errcode.BatchTimedOut: "if this persists, lower FCC_BATCH_ROWS or raise FCC_STALE_AFTER",
	errcode.BatchTooLarge: "if this persists, lower FCC_BATCH_ROWS",

	errcode.QuorumPending:   "restore the replicas that are down or do not fetch (see system.replication_queue), and start again",
	errcode.QuorumUnknown:   "once all replicas have caught up, start with insert_quorum=0 among the options of FCC_CLICKHOUSE_URL",
	errcode.MutationFailing: "remove that cause, and repeat the command; ClickHouse retries the mutation by itself",
}

func formatTargetFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.ReplicaUnavailable:
		return "start " + values.Name + " and repeat the command. Remove a decommissioned replica with SYSTEM DROP REPLICA"
	case errcode.TargetConstraintViolated:
		return "drop the constraint " + values.Name + ", or let it accept rows with source = 'LEGACY_ETL', and start again"
	default:
		return targetFixes[code]
	}
}
