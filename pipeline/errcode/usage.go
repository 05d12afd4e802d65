package errcode

// InvalidUsage means that a command, flag or setting is invalid.
const InvalidUsage Code = "INVALID_USAGE"
