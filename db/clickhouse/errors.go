package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/retry"
)

const (
	codeNoSuchColumn       = 16
	codeUnknownIdentifier  = 47
	codeUnknownTable       = 60
	codeUnknownDatabase    = 81
	codeUnknownSetting     = 115
	codeTooManyRows        = 158
	codeTimeout            = 159
	codeReadOnlyAccount    = 164
	codeSocketTimeout      = 209
	codeNoMemory           = 241
	codeNoDiskSpace        = 243
	codeTooFewReplicas     = 285
	codeTooManyBytes       = 307
	codeResultTooLarge     = 396
	codeSettingConstraint  = 452
	codeViolatedConstraint = 469
	codeAccessDenied       = 497
	codeWrongPassword      = 516
)

var transientCodes = []int32{
	3, 32, 33, codeSocketTimeout, 210, // the connection broke or timed out
	codeTimeout, 202, 203, codeNoMemory, 252, 439, 473, 745, // timeout, too many queries or parts, out of memory
	201, 700, // a quota is exhausted, or the account has too many sessions
	236, 394, 667, 735, // canceled, starting or shutting down
	225, 242, 244, 254, codeTooFewReplicas, 286, 289, 319, 999, // a replica is read-only or lagging, or Keeper is unavailable
	499,                    // the object storage failed
	codeViolatedConstraint, // the batch arrived after its deadline
}

// causes maps a server's error code to ours.
var causes = map[int32]errcode.Code{
	codeUnknownDatabase: errcode.LoginDenied, codeWrongPassword: errcode.LoginDenied,
	codeAccessDenied: errcode.TargetGrantMissing, codeReadOnlyAccount: errcode.TargetAccountReadOnly,
	codeUnknownTable: errcode.TargetTableMissing, codeNoDiskSpace: errcode.ServerDiskFull,
	codeNoSuchColumn: errcode.TargetColumnMissing, codeUnknownIdentifier: errcode.TargetColumnMissing,
	codeUnknownSetting: errcode.TargetSettingUnknown, codeSettingConstraint: errcode.TargetSettingLocked,
	codeTooManyRows: errcode.TargetLimitReached, codeTooManyBytes: errcode.TargetLimitReached, codeResultTooLarge: errcode.TargetLimitReached,
}

var violationPattern = regexp.MustCompile("(?s)Constraint `(.*?)` for table .*? Expression: \\((.*?)\\)\\. Column values")

// findForeignConstraint returns the name of the CHECK constraint that err violates, unless that is the batch's deadline.
func findForeignConstraint(err error) (name string, found bool) {
	if getErrorCode(err) != codeViolatedConstraint {
		return "", false
	}
	match := violationPattern.FindStringSubmatch(err.Error())
	if match == nil || match[2] == deadlineExpression {
		return "", false
	}
	return match[1], true
}

// permanentError marks a non-retryable error that this package detected, such as a misconfiguration.
type permanentError struct{ error }

func (r permanentError) Unwrap() error { return r.error }

// wrapError prefixes err with the database label. An error without a server error code is treated
// as a broken connection, and marked transient.
func (t *Target) wrapError(err error) error {
	if err == nil {
		return nil
	}
	code := getErrorCode(err)
	labeledErr := fmt.Errorf("%s: %w", t.label, err)
	if name, found := findForeignConstraint(err); found {
		return errcode.TargetConstraintViolated.Errorf(errcode.Values{Name: name}, "%w", labeledErr)
	}
	if code == 0 && sqlstore.IsTLSError(err) {
		return errcode.TargetTLSFailed.Errorf(errcode.Values{}, "%w", labeledErr)
	}
	if cause, found := causes[code]; found {
		return cause.Errorf(errcode.Values{}, "%w", labeledErr)
	}
	if code != 0 && !slices.Contains(transientCodes, code) || code == 0 && isPermanent(err) {
		return labeledErr
	}
	return retry.MarkTransient(labeledErr)
}

func isPermanent(err error) bool {
	if httpErr, ok := errors.AsType[*ch.HTTPError](err); ok {
		return httpErr.StatusCode < http.StatusInternalServerError &&
			httpErr.StatusCode != http.StatusRequestTimeout && httpErr.StatusCode != http.StatusTooManyRequests
	}
	return errors.As(err, new(permanentError))
}

// isTimeout reports whether err is a client, proxy or server timeout.
func isTimeout(err error) bool {
	if errors.Is(err, errcode.TargetConstraintViolated) {
		return false
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return true
	}
	if httpErr, ok := errors.AsType[*ch.HTTPError](err); ok && slices.Contains([]int{http.StatusRequestTimeout, http.StatusGatewayTimeout}, httpErr.StatusCode) {
		return true
	}
	return errors.Is(err, context.DeadlineExceeded) || slices.Contains([]int32{codeTimeout, codeSocketTimeout, codeViolatedConstraint}, getErrorCode(err))
}

// isTooLarge reports whether the server or a proxy rejected a request because of its size.
func isTooLarge(err error) bool {
	httpErr, ok := errors.AsType[*ch.HTTPError](err)
	return ok && httpErr.StatusCode == http.StatusRequestEntityTooLarge || getErrorCode(err) == codeNoMemory
}

// getErrorCode returns the server's error code in err, or 0.
func getErrorCode(err error) int32 {
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		return exception.Code
	}
	return 0
}
