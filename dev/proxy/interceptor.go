package proxy

import (
	"bytes"
	"math"
	"slices"
	"sync"
)

// Interceptor injects one fault into the request that matches its marker.
type Interceptor struct {
	Triggered <-chan struct{}

	marker     []byte
	skip       int
	replyLimit int
	triggered  chan struct{}
	released   chan struct{}

	mutex sync.Mutex
	reply []byte
}

// HoldRequest lets skip requests that contain marker through, then blocks the next one until
// Release. The server receives it even if the client has disconnected.
func (p *Proxy) HoldRequest(marker string, skip int) *Interceptor {
	return p.addInterceptor(marker, skip, math.MaxInt)
}

// TruncateReply matches like Hold, but forwards the request and closes the client connection after afterBytes of the reply.
func (p *Proxy) TruncateReply(marker string, skip, afterBytes int) *Interceptor {
	interceptor := p.addInterceptor(marker, skip, afterBytes)
	interceptor.Release()
	return interceptor
}

func (p *Proxy) addInterceptor(marker string, skip, replyLimit int) *Interceptor {
	interceptor := &Interceptor{marker: []byte(marker), skip: skip, replyLimit: replyLimit, triggered: make(chan struct{}), released: make(chan struct{})}
	interceptor.Triggered = interceptor.triggered
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.interceptors = append(p.interceptors, interceptor)
	return interceptor
}

func (p *Proxy) matchInterceptor(request []byte) *Interceptor {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, interceptor := range p.interceptors {
		if !bytes.Contains(request, interceptor.marker) {
			continue
		}
		interceptor.skip--
		if interceptor.skip < 0 {
			p.interceptors = slices.Delete(p.interceptors, i, i+1)
			close(interceptor.triggered)
			return interceptor
		}
	}
	return nil
}

// Release forwards the blocked request.
func (t *Interceptor) Release() { close(t.released) }

// Reply returns the bytes that the server has sent since the interceptor was triggered.
func (t *Interceptor) Reply() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.reply)
}

// recordReply appends data to the reply and returns the number of bytes to forward to the client.
func (t *Interceptor) recordReply(data []byte) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	remainingBytes := max(t.replyLimit-len(t.reply), 0)
	t.reply = append(t.reply, data...)
	return min(remainingBytes, len(data))
}
