package sqlstore

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

var transientCauses = []error{driver.ErrBadConn, io.EOF, io.ErrUnexpectedEOF, context.Canceled, store.ErrQueryTimeout, store.ErrTooManyConnections}

// WrapError prefixes err with the database label. It marks err as retryable if the connection
// broke or transient is set, unless it is a TLS error.
func WrapError(label string, err error, transient bool) error {
	if err == nil {
		return nil
	}
	if emitErr, ok := errors.AsType[resultrows.EmitError](err); ok {
		return emitErr.Err
	}
	labeledErr := fmt.Errorf("%s: %w", label, err)
	_, isNetworkError := errors.AsType[net.Error](err)
	hasTransientCause := slices.ContainsFunc(transientCauses, func(cause error) bool { return errors.Is(err, cause) })
	if (isNetworkError || hasTransientCause || transient) && !IsTLSError(err) {
		return retry.MarkTransient(labeledErr)
	}
	return labeledErr
}

// ErrorCodes maps an error code to a vendor's error numbers.
type ErrorCodes[Number comparable] map[errcode.Code][]Number

// AddCode gives err the code for number, if there is one.
func (c ErrorCodes[Number]) AddCode(err error, number Number) error {
	for code, numbers := range c {
		if slices.Contains(numbers, number) {
			return code.Errorf(errcode.Values{}, "%w", err)
		}
	}
	return err
}

// WrapLimitError wraps the error of a query that the server aborted at limit. The DBA sets that limit, so it is never overridden.
func WrapLimitError(limit string, err error) error {
	return errcode.QueryLimitReached.Errorf(errcode.Values{Name: limit}, "server aborted the query: %w for %s: %w", store.ErrQueryTimeout, limit, err)
}

// WrapConnectionLimitError wraps the error of a connection that was rejected by a connection limit.
func WrapConnectionLimitError(err error) error {
	return errcode.ConnectionLimitReached.Errorf(errcode.Values{}, "%w: %w", store.ErrTooManyConnections, err)
}

// IsTLSError reports whether err is a certificate or protocol failure in the TLS handshake,
// which is not retryable.
func IsTLSError(err error) bool {
	if err == nil {
		return false
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return !strings.Contains(alert.Error(), "internal error") // A load balancer may send that alert under load.
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) || errors.Is(err, http.ErrSchemeMismatch) ||
		strings.Contains(err.Error(), "tls: server ") // Go has no type for an outdated version or cipher.
}
