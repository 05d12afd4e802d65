package errcode

// StateChanged means that the import is no longer in the state that the request expects. It sets Kind,
// and PassID, the current pass.
const StateChanged Code = "STATE_CHANGED"

// Codes of a request that the API refuses before it reaches the service.
const (
	// ParameterInvalid sets Name, the first invalid parameter or header, or "query" or "body".
	ParameterInvalid Code = "PARAMETER_INVALID"
	TokenInvalid     Code = "TOKEN_INVALID"
	ScopeInvalid     Code = "SCOPE_INVALID"
)

// Codes of the commands that call the API or watch an import.
const (
	// ServerUnreachable and ServerUnrecognized mean that the server's URL gave no response, or not one of this API.
	ServerUnreachable  Code = "SERVER_UNREACHABLE"
	ServerUnrecognized Code = "SERVER_UNRECOGNIZED"
	WatchDetached      Code = "WATCH_DETACHED"
	NoPassStarted      Code = "NO_PASS_STARTED"
	// KindNotClaimed sets Kind.
	KindNotClaimed Code = "KIND_NOT_CLAIMED"
	// WatchedPassStale, WatchedPassFailed and WatchedPassInterrupted set Kind, and Name: "start" or "backfill".
	WatchedPassStale       Code = "HOLDER_STALE"
	WatchedPassFailed      Code = "ATTEMPT_FAILED"
	WatchedPassInterrupted Code = "ATTEMPT_INTERRUPTED"
)
