// Package verify compares every stored row with the source, and the activations and fleets with
// the stored rows. It shares the map stage with the import, but not the rank stage.
//
// Each step in verify.go takes the results of the earlier ones, and returns its own.
package verify
