package memstore_test

import (
	"testing"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestSourceConforms(t *testing.T) {
	storetest.TestSource(t, func(_ *testing.T, fixture storetest.Fixture) store.Source {
		source := memstore.NewSource()
		for _, kind := range model.Kinds() {
			source.PutRows(kind, fixture.Results[kind]...)
			source.SetGroups(kind, model.Groups{Groups: fixture.Groups, Durations: fixture.Durations[kind], Schedules: fixture.Schedules})
		}
		source.SetDevices(fixture.CPEs, fixture.Models)
		return source
	})
}

func TestControlConforms(t *testing.T) {
	storetest.TestControl(t, func(*testing.T) storetest.ControlStore { return memstore.NewControl() })
}

func TestTargetConforms(t *testing.T) {
	storetest.TestTarget(t, func(*testing.T) store.Target { return memstore.NewTarget() })
}
