// Package e2e tests the real binary on real servers, with least-privilege accounts. It
// contains only tests; package servers lists the environment variables that select the servers.
package e2e
