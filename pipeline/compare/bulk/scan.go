package bulk

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// Number of sampled ids per bucket.
	samplesPerBucket = 50
	// An activation with more than this many partitions' worth of rows is read in shards, split by device.
	partitionsPerShard = 5
	// With two scanners, ClickHouse reads one partition while another is hashed.
	scannerCount = 2
)

// Scanner receives the stored rows of one goroutine, a partition at a time. A partition has all rows of its
// activations, also those outside the scope, or all rows of some devices of one large activation.
type Scanner interface {
	// Begin discards the rows since the last End, because a failed query is retried.
	Begin()
	// Add must not retain row.
	Add(row *model.StoredRow, isInScope bool)
	End() error
}

// Scan reads each activation that has a row in scope, or all if scope is nil. It calls newScanner once per goroutine.
func (c Config) Scan(ctx context.Context, scope *store.StoredRowScope, newScanner func() Scanner) error {
	c = c.withDefaults()
	sizes, err := c.listActivationSizes(ctx, scope)
	if err != nil {
		return err
	}
	return c.scanActivations(ctx, scope, sizes, newScanner)
}

func (c *Config) listActivationSizes(ctx context.Context, scope *store.StoredRowScope) ([]store.ActivationSize, error) {
	sizes, err := c.Retry.Do(ctx, func(ctx context.Context) ([]store.ActivationSize, error) {
		return c.Target.ListActivationSizes(ctx, c.Kind, scope, max(c.PartitionRows/samplesPerBucket, 1))
	})
	if err != nil {
		return nil, fmt.Errorf("count stored %s rows by activation: %w", c.Kind, err)
	}
	return sizes, nil
}

func (c *Config) scanActivations(ctx context.Context, scope *store.StoredRowScope, sizes []store.ActivationSize, newScanner func() Scanner) error {
	partitions := c.splitPartitions(sizes, scope != nil)
	return runInParallel(ctx, scannerCount, len(partitions), func() func(context.Context, int) error {
		scanner := newScanner()
		return func(ctx context.Context, index int) (err error) {
			for partition := partitions[index]; partition.ShardIndex < partition.ShardCount && err == nil; partition.ShardIndex++ {
				err = c.scanPartition(ctx, scope, partition, scanner)
			}
			return err
		}
	})
}

func (c *Config) scanPartition(ctx context.Context, scope *store.StoredRowScope, partition store.Partition, scanner Scanner) error {
	_, err := c.Retry.Do(ctx, retry.WithEmptyResult(func(ctx context.Context) error {
		scanner.Begin()
		return c.Target.ScanStoredRows(ctx, c.Kind, partition, func(row *model.StoredRow) { scanner.Add(row, scope.Contains(row)) })
	}))
	if err != nil {
		return fmt.Errorf("read stored %s rows of activations %d to %d: %w", c.Kind, partition.ActivationRange.First, partition.ActivationRange.Last, err)
	}
	return scanner.End()
}

func (c *Config) splitPartitions(sizes []store.ActivationSize, isScoped bool) (partitions []store.Partition) {
	var rowCount int64
	for _, size := range sizes {
		activation := idrange.Range{First: size.ActivationID, Last: size.ActivationID}
		if last := len(partitions) - 1; last < 0 || rowCount+size.Rows > c.PartitionRows || len(partitions[last].ActivationIDs) == store.MaxRecords {
			shardCount := size.Rows/(partitionsPerShard*c.PartitionRows) + 1
			partitions = append(partitions, store.Partition{First: size.SortKey, ActivationRange: activation, ShardCount: shardCount})
			rowCount = 0
		}
		partition := &partitions[len(partitions)-1]
		partition.Last = size.SortKey
		partition.ActivationRange = partition.ActivationRange.Cover(activation)
		rowCount += size.Rows
		if isScoped {
			partition.ActivationIDs = append(partition.ActivationIDs, size.ActivationID)
		}
	}
	return partitions
}

// selectBucketStarts returns ids that split the stored rows into buckets of about one partition's size.
func selectBucketStarts(sizes []store.ActivationSize) (startIDs []int64, rowCount int64) {
	var sample []int64
	for _, size := range sizes {
		sample = append(sample, size.SampleIDs...)
		rowCount += size.Rows
	}
	slices.Sort(sample)
	for index := samplesPerBucket; index < len(sample); index += samplesPerBucket {
		startIDs = append(startIDs, sample[index])
	}
	return startIDs, rowCount
}

// runInParallel runs jobs 0 to count-1 in approximate order. newWorker is called once per worker, so buffers are reused.
func runInParallel(ctx context.Context, workerCount, count int, newWorker func() func(context.Context, int) error) error {
	jobs := make(chan int, count)
	for job := range count {
		jobs <- job
	}
	close(jobs)
	group, ctx := errgroup.WithContext(ctx)
	for range min(workerCount, count) {
		work := newWorker()
		group.Go(func() error {
			for job := range jobs {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := work(ctx, job); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
