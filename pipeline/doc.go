// Package pipeline wires the import: [Service] acquires a kind's lease and runs an attempt, and reports
// on both. The packages below it, each of which imports only those after it, are:
//
//	command/*     one package for each command; these import pipeline too
//	stage, stage/*  read, rank, convert (map), insert (and commit), finalize
//	compare       the comparison of source rows with stored rows
//	state         the lease, the checkpoint, the history and the row accounting
//	store         the interfaces to the three databases
//	model         values
package pipeline
