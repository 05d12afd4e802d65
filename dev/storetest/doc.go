// Package storetest is the conformance test suite for the interfaces in pipeline/store.
//
// An adapter's tests call [TestSource], [TestControl] or [TestTarget] with a store factory.
// Cases run sequentially, and share a store where possible. No case distinguishes an
// empty string from NULL, since Oracle cannot.
package storetest
