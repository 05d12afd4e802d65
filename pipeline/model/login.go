package model

// Login identifies the process that wrote a record. The control store sets it, and no flag can.
// It is zero in records that an earlier version wrote.
type Login struct {
	// OS is the operating system's account and host name.
	OS string `json:"os"`
	// Database is the account that the control database reports for the connection.
	Database string `json:"database"`
}

// String returns both logins for display.
func (l Login) String() string {
	if l == (Login{}) {
		return "not recorded"
	}
	return "OS " + l.OS + ", database " + l.Database
}
