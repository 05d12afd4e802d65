package oracle

import (
	"errors"
	"slices"

	"github.com/sijms/go-ora/v2/network"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

const (
	codeNoSuchTable      = 942
	codeNameInUse        = 955
	codeColumnExists     = 1430
	codeNoSuchUser       = 1435
	codeNativeEncryption = 12269
)

var transientCodes = []int{
	1,                       // a retried write raced with its first attempt
	1555,                    // snapshot too old, during a long query
	4031,                    // out of shared memory
	51, 54, 60, 4021, 30006, // lock waits, deadlock
	28, 1012, 1013, 2396, 2399, // the session or call was terminated
	1033, 1034, 1035, 1089, 1090, 1092, 1109, 16000, // starting, stopping, restricted, or a standby during a switchover
	1410, 1466, 8103, 8176, // a table definition changed during the statement
	3113, 3114, 3135, 3137, 3146, 12170, 12537, 12547, 12571, // connection lost
	12500, 12505, 12514, 12518, 12521, 12523, 12526, 12527, 12528, 12541, 12564, 12757, // the listener has no available handler yet
	25401, 25402, 25408, // failover
}

// Codes for an exceeded session or process limit of the instance or the account.
var connectionLimitCodes = []int{18, 20, 2391, 12516, 12519, 12520}

// callLimits maps an error code to the resource limit that causes it.
var callLimits = map[int]string{
	40: "the Resource Manager's SWITCH_TIME", 56735: "the Resource Manager's SWITCH_ELAPSED_TIME",
	2393: "the profile's CPU_PER_CALL", 2395: "the profile's LOGICAL_READS_PER_CALL",
}

var errorCodes = sqlstore.ErrorCodes[int]{
	errcode.LoginDenied:            {1017, 1045, 28000, 28001},
	errcode.StatementRejected:      {codeNoSuchTable, 904, 1031, 41900, 1400, 1438, 12899},
	errcode.ServerDiskFull:         {1536, 1652, 1653, 1654, 1691, 1950},
	errcode.OracleSchemaMissing:    {codeNoSuchUser},
	errcode.OracleNativeEncryption: {codeNativeEncryption},
}

// wrapError prefixes err with the database label and marks it as transient if it is retryable.
func (s *server) wrapError(err error) error {
	code := errorCode(err)
	switch {
	case callLimits[code] != "":
		err = sqlstore.WrapLimitError(callLimits[code], err)
	case slices.Contains(connectionLimitCodes, code):
		err = sqlstore.WrapConnectionLimitError(err)
	case sqlstore.IsTLSError(err):
		err = errcode.OracleTLSFailed.Errorf(errcode.Values{}, "%w", err)
	}
	isTransient := errors.Is(err, network.ErrConnReset) || errors.Is(err, errReadTimeout) || slices.Contains(transientCodes, code)
	return sqlstore.WrapError(s.label, errorCodes.AddCode(err, code), isTransient)
}

// errorCode returns the ORA error code in err, or 0 if it has none.
func errorCode(err error) int {
	if serverErr, ok := errors.AsType[*network.OracleError](err); ok {
		return serverErr.ErrCode
	}
	return 0
}
