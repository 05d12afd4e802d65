package inspect

import (
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// InspectSourceGrants warns if the source account has a privilege that can modify data.
func InspectSourceGrants(account string, hasPrivilege func(privilege string) bool) Finding {
	writePrivileges := slices.DeleteFunc([]string{"INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "CREATE"}, func(p string) bool { return !hasPrivilege(p) })
	if len(writePrivileges) == 0 {
		return NewSuccess("the account %s can only read", account)
	}
	return Warnf(errcode.SourceAccountWritable, errcode.Values{Name: account}, "the account %s can write: it holds %v", account, writePrivileges)
}

// InspectControlGrants reports the required control database privileges that the account lacks.
// buildGrant returns the GRANT statement for the fix.
func InspectControlGrants(hasPrivilege func(table, privilege string) bool, buildGrant func(table string, privileges ...string) string) []Finding {
	requiredPrivileges := map[string][]string{"fcc_legacy_import": {"SELECT", "UPDATE"}, "fcc_legacy_throttle": {"SELECT", "UPDATE"}, "fcc_legacy_version": {"SELECT"}}
	for _, table := range []string{"fcc_test", "fcc_activation", "fcc_test_device", "fcc_legacy_pass", "fcc_legacy_exception", "fcc_legacy_views", "fcc_legacy_task"} {
		requiredPrivileges[table] = []string{"SELECT", "INSERT", "UPDATE"}
	}
	var findings []Finding
	for _, table := range slices.Sorted(maps.Keys(requiredPrivileges)) {
		if missing := slices.DeleteFunc(requiredPrivileges[table], func(privilege string) bool { return hasPrivilege(table, privilege) }); len(missing) > 0 {
			finding := Failf(errcode.ControlGrantMissing, errcode.Values{Name: table}, "the account lacks %v on %s", missing, table)
			findings = append(findings, finding.WithFix("%s", buildGrant(table, missing...)))
		}
	}
	return findings
}
