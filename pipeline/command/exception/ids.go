package exception

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/idrange"
)

// MaxIDs is the maximum number of ids per command.
const MaxIDs = 100_000

// ParseIDs parses lists such as "7, 10-12" into distinct ascending ids.
func ParseIDs(lists []string) ([]int64, error) {
	ranges, err := idrange.Parse(strings.Join(lists, ","))
	switch {
	case errors.Is(err, idrange.ErrOverflow):
		return nil, fmt.Errorf("%w; omit such a row with a view (docs/source.md)", err)
	case err != nil:
		return nil, err
	case len(ranges) == 0:
		return nil, errors.New("name at least one result id")
	case idrange.Width(ranges) > MaxIDs:
		return nil, fmt.Errorf("at most %d ids can be given at once", MaxIDs)
	}
	return slices.Collect(idrange.IDs(ranges)), nil
}
