// Package modeltest runs generated histories of commands, source changes, damage and kills against the in-memory
// stores, and compares each outcome with a model that shares no code with the commands. It checks that
//   - no only copy is deleted unless its count was confirmed;
//   - each verdict and exit status equals the model's;
//   - following the advice of each refusal reaches exit 0, and loses no row.
//
// For a long run with new histories: go test ./dev/modeltest -run Histories$ -rapid.checks=50000 -rapid.seed=0
package modeltest
