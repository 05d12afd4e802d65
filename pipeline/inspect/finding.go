// Package inspect has the rules by which a database adapter judges its server, tables and grants.
package inspect

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Level is the severity of a finding.
type Level string

const (
	OK   Level = "OK"
	Warn Level = "WARN"
	Fail Level = "FAIL" // the import would not work
)

// Finding is the result of one check.
type Finding struct {
	Level   Level          `json:"level"`
	Area    string         `json:"area"`
	Code    errcode.Code   `json:"code"`
	Values  errcode.Values `json:"values,omitzero"`
	Message string         `json:"message"`
	// Fix is a fix that Code and Values do not determine, such as a GRANT statement. The layer that
	// prints the finding derives any other from Code.
	Fix string `json:"fix,omitempty"`
}

// NewSuccess returns a finding with nothing to fix.
func NewSuccess(format string, args ...any) Finding {
	return Infof(errcode.CheckPassed, errcode.Values{}, format, args...)
}

// Infof returns a finding that states an assumption which cannot be checked.
func Infof(code errcode.Code, values errcode.Values, format string, args ...any) Finding {
	return Finding{Level: OK, Code: code, Values: values, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a finding that does not prevent an import.
func Warnf(code errcode.Code, values errcode.Values, format string, args ...any) Finding {
	return Finding{Level: Warn, Code: code, Values: values, Message: fmt.Sprintf(format, args...)}
}

// Failf returns a finding that prevents an import.
func Failf(code errcode.Code, values errcode.Values, format string, args ...any) Finding {
	return Finding{Level: Fail, Code: code, Values: values, Message: fmt.Sprintf(format, args...)}
}

// NewErrorFinding returns a failure with the code of err, or with defaultCode and defaultValues if it has none.
func NewErrorFinding(err error, defaultCode errcode.Code, defaultValues errcode.Values) Finding {
	if coded := errcode.Find(err); coded.Code != "" {
		return Failf(coded.Code, coded.Values, "%v", err)
	}
	return Failf(defaultCode, defaultValues, "%v", err)
}

// WithFix returns the finding with Fix set.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// JoinFailures joins the failed findings into one error that has their codes, or returns nil if there are none.
func JoinFailures(findings []Finding) (joined error) {
	for _, finding := range findings {
		if finding.Level != Fail {
			continue
		}
		if finding.Fix != "" {
			finding.Message += " (fix: " + finding.Fix + ")"
		}
		err := finding.Code.Errorf(finding.Values, "%s", finding.Message)
		if joined != nil {
			err = fmt.Errorf("%w; %w", joined, err)
		}
		joined = err
	}
	return joined
}

// InspectVersion compares the first two components of version with minMajor and minMinor.
func InspectVersion(product, version string, minMajor, minMinor int) Finding {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // An unparsable version is treated as too old.
	if major < minMajor || major == minMajor && minor < minMinor {
		minVersion := fmt.Sprintf("%s %d.%d", product, minMajor, minMinor)
		return Warnf(errcode.VersionUnsupported, errcode.Values{Name: minVersion}, "%s %s is not supported", product, version)
	}
	return NewSuccess("connected to %s %s", product, version)
}

// NewMigrationFinding converts err, the result of a migration check, into a finding.
func NewMigrationFinding(err error) Finding {
	if err != nil {
		return NewErrorFinding(err, errcode.MigrationsDiffer, errcode.Values{})
	}
	return NewSuccess("the schema is up to date")
}

// Inspector is a database that can check its own version, tables and grants.
type Inspector interface {
	// Inspect returns an error only if a check could not run, along with the findings collected so far.
	Inspect(ctx context.Context, kinds []model.Kind) ([]Finding, error)
}
