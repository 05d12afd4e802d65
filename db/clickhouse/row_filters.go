package clickhouse

import (
	"context"
	"regexp"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

var (
	// The plan for an empty table has no filter, but its only step lists the policy's columns after the one that was selected.
	rowPolicyPattern        = regexp.MustCompile(`(?i)row.level (?:security )?filter|NullSource\)\n\s*Header: .*\n\s*\S`)
	policyExpressionPattern = regexp.MustCompile(`Row level filter column: +(.*)`)
)

// findRowFilters reports what hides rows from the account. A hidden row would be taken for a lost one, and stored again.
func (t *Target) findRowFilters(ctx context.Context, kind model.Kind) (findings []inspect.Finding, _ error) {
	table := kind.TargetTable()
	addFilter := func(filter string) {
		findings = append(findings, inspect.Failf(errcode.TargetRowsHidden, errcode.Values{Name: table}, "%s hides rows of %s from the account", filter, table))
	}
	settings, err := t.collectRows(ctx, query{name: "ListFilterSettings", params: newTableParams(kind)}, scanText)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		addFilter("the setting " + setting)
	}
	plan, err := t.collectRows(ctx, query{name: "ExplainRead", params: newTableParams(kind)}, scanText)
	if err != nil {
		return nil, err
	}
	if planText := strings.Join(plan, "\n"); rowPolicyPattern.MatchString(planText) {
		addFilter(t.describeRowPolicies(ctx, kind, planText))
	}
	return findings, nil
}

// describeRowPolicies names the table's policies. An account without a grant on system.row_policies gets their expression from planText.
func (t *Target) describeRowPolicies(ctx context.Context, kind model.Kind, planText string) string {
	policies, err := t.collectRows(ctx, query{name: "ListRowPolicies", params: newTableParams(kind)}, scanText)
	if err == nil && len(policies) > 0 {
		return "the row policy " + strings.Join(policies, " or ")
	}
	if match := policyExpressionPattern.FindStringSubmatch(planText); match != nil {
		return "a row policy (USING " + match[1] + ")"
	}
	return "a row policy"
}
