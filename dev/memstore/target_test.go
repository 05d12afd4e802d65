package memstore_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestDeduplicationTokensExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := memstore.NewTarget()
		target.TokenWindow = 2
		target.TokenLifetime = time.Minute
		storeToken := func(token string) bool {
			return target.StoreBlock(memstore.Block{Kind: model.Speed, Token: token, Rows: make([]memstore.StoredRow, 1)})
		}
		assert.True(t, storeToken("a"))
		assert.True(t, storeToken("b"))
		assert.False(t, storeToken("a"), "token is within TokenWindow")
		assert.True(t, storeToken("c"))
		assert.True(t, storeToken("a"), "token was evicted from TokenWindow")
		time.Sleep(time.Minute)
		assert.False(t, storeToken("a"), "token is within TokenLifetime")
		time.Sleep(time.Second)
		assert.True(t, storeToken("a"), "token is older than TokenLifetime")
		assert.Len(t, target.Rows(model.Speed), 5)
	})
}
