// Package model defines the types that the stages and stores exchange, and the domain rules
// that need no database.
package model
