// Package sim runs the real import over the memory stores, in virtual time, under seeded
// schedules of faults, and compares the stored data with a reference model. It consists of tests:
//
//	go test ./dev/sim -v                                       the default number of schedules
//	go test ./dev/sim -v -run 'Schedules$' -schedules 100000   more
//	go test ./dev/sim -v -run 'Schedules$' -seed 42            one, with every call traced
//
// The simulation makes two assumptions about ClickHouse. It retains a deduplication token for
// longer than an insert can be in flight. And if it accepts a batch in time, but makes it visible only
// after the deadline, the source does not delete or redate all of the batch's rows in the meantime.
package sim
