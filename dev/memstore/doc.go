// Package memstore holds the three stores of the import in memory, for tests only.
//
// They pass the same conformance suite as the real adapters. Their clock is time.Now, so
// inside a testing/synctest bubble it is virtual.
package memstore

import (
	"github.com/fccimport/fccimport/pipeline/store"
)

var (
	_ store.Source  = (*Source)(nil)
	_ store.Control = (*Control)(nil)
	_ store.Catalog = (*Control)(nil)
	_ store.Target  = (*Target)(nil)
)
