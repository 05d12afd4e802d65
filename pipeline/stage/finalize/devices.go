package finalize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// FleetLister is the part of the control database that lists fleet devices.
type FleetLister interface {
	ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error)
}

// DeviceResolver looks up measured serials in the source. It caches the results, so that validating
// the devices before a pass and inserting them afterward scan the cpe table only once.
type DeviceResolver struct {
	reader  *read.Reader
	control FleetLister

	bySerial map[model.CampaignSerial]model.Device // the stored fleet devices
	byCPE    map[[2]int64]model.Device
	cpes     map[string]*model.CPE // nil for a serial that is not in cpe
	models   map[int64]model.DeviceModel
}

// NewDeviceResolver returns a resolver with an empty cache.
func NewDeviceResolver(reader *read.Reader, control FleetLister) *DeviceResolver {
	return &DeviceResolver{reader: reader, control: control, cpes: map[string]*model.CPE{}}
}

// Resolve partitions the serials that are not yet in their fleets into devices to insert and serials
// missing from the source, both sorted by anchor and serial. It writes nothing.
func (d *DeviceResolver) Resolve(ctx context.Context, serials []model.CampaignSerial) (devices []model.Device, unresolved []model.CampaignSerial, err error) {
	if len(serials) == 0 {
		return nil, nil, nil
	}
	if err := d.loadFleets(ctx); err != nil {
		return nil, nil, err
	}
	serials = slices.DeleteFunc(slices.Clone(serials), func(m model.CampaignSerial) bool { _, exists := d.bySerial[m]; return exists })
	slices.SortFunc(serials, func(a, b model.CampaignSerial) int {
		return cmp.Or(cmp.Compare(a.AnchorID, b.AnchorID), cmp.Compare(a.Serial, b.Serial))
	})
	if err := d.loadUncachedSerials(ctx, serials); err != nil {
		return nil, nil, err
	}
	for _, serial := range serials {
		if cpe := d.cpes[serial.Serial]; cpe == nil {
			unresolved = append(unresolved, serial)
		} else if _, exists := d.byCPE[[2]int64{serial.AnchorID, cpe.ID}]; !exists {
			var deviceModel model.DeviceModel
			if cpe.ProductClass.Valid {
				deviceModel = d.models[cpe.ProductClass.Int64]
			}
			devices = append(devices, model.Device{CampaignSerial: serial, CPEID: cpe.ID, Manufacturer: deviceModel.Manufacturer, Model: deviceModel.Name})
		}
	}
	return devices, unresolved, nil
}

// FindUnstorableValues returns the distinct values of devices that the control database cannot store.
func (d *DeviceResolver) FindUnstorableValues(devices []model.Device) (values []model.UnreadableRow) {
	seen := map[model.UnreadableRow]bool{}
	checkValue := func(text, table string, id int64, column string) {
		if value := (model.UnreadableRow{Table: table, ID: id, Column: column}); !model.IsStorable(text) && !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	for _, device := range devices {
		productClassID := d.cpes[device.Serial].ProductClass.Int64
		checkValue(device.Serial, "cpe", device.CPEID, "serial")
		checkValue(device.Manufacturer.String, "product_class", productClassID, "manufacturer_name of its product_class_group")
		checkValue(device.Model.String, "product_class", productClassID, "product_class of its product_class_group")
	}
	return values
}

func (d *DeviceResolver) loadFleets(ctx context.Context) error {
	if d.bySerial != nil {
		return nil
	}
	fleetDevices, err := d.control.ListFleetDevices(ctx, d.reader.Kind)
	if err != nil {
		return fmt.Errorf("list fleet devices of %s: %w", d.reader.Kind, err)
	}
	d.bySerial = model.IndexBy(fleetDevices, func(d model.Device) model.CampaignSerial { return d.CampaignSerial })
	d.byCPE = model.IndexBy(fleetDevices, func(d model.Device) [2]int64 { return [2]int64{d.AnchorID, d.CPEID} })
	return nil
}

// loadUncachedSerials loads the CPEs and models of the serials that are not cached.
func (d *DeviceResolver) loadUncachedSerials(ctx context.Context, serials []model.CampaignSerial) error {
	requestedCPEs := map[string]*model.CPE{}
	for _, serial := range serials {
		if _, cached := d.cpes[serial.Serial]; !cached {
			requestedCPEs[serial.Serial] = nil
		}
	}
	if len(requestedCPEs) == 0 {
		return nil
	}
	if err := d.findCPEs(ctx, requestedCPEs); err != nil {
		return err
	}
	models, err := d.reader.RunQuery(ctx, func(ctx context.Context, _ int64) ([]model.DeviceModel, int64, error) {
		models, err := d.reader.Source.ListDeviceModels(ctx)
		return models, int64(len(models)), err
	})
	if err == nil {
		maps.Copy(d.cpes, requestedCPEs)
		d.models = model.IndexBy(models, func(m model.DeviceModel) int64 { return m.ProductClass })
	}
	return err
}

// findCPEs scans cpe once by primary key, since serial may have no index and matching must not
// depend on a collation. If several rows have a serial, the one with the highest id is used.
func (d *DeviceResolver) findCPEs(ctx context.Context, requestedCPEs map[string]*model.CPE) error {
	fromID := int64(math.MinInt64)
	for hasMore := true; hasMore; {
		page, err := d.reader.RunQuery(ctx, func(ctx context.Context, limit int64) ([]model.CPE, int64, error) {
			page, err := d.reader.Source.ListCPEs(ctx, fromID, limit)
			hasMore = int64(len(page)) == limit
			return page, int64(len(page)), err
		})
		if err != nil {
			return err
		}
		for _, cpe := range page {
			if _, requested := requestedCPEs[cpe.Serial]; requested {
				requestedCPEs[cpe.Serial] = new(cpe)
			}
			fromID = cpe.ID + 1
			hasMore = hasMore && cpe.ID != math.MaxInt64
		}
	}
	return nil
}
