package proxy

import (
	"context"
	"fmt"
	"net"
	"time"
)

// Up to 8 MB can be in flight in each direction, similar to a Linux TCP window.
const (
	bufferBytes = 256 << 10
	bufferCount = 32
)

// StartDelayProxy starts a proxy that adds roundTrip of latency to serverAddr, and returns its address. It stops when ctx is canceled.
func StartDelayProxy(ctx context.Context, serverAddr string, roundTrip time.Duration) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("listen on loopback for proxy to %s: %w", serverAddr, err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // This is the only Close call.
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := new(net.Dialer).DialContext(ctx, "tcp", serverAddr)
			if err != nil {
				closeConns(client)
				continue
			}
			go copyWithDelay(upstream, client, roundTrip/2)
			go copyWithDelay(client, upstream, roundTrip/2)
		}
	}()
	return listener.Addr().String(), nil
}

// copyWithDelay copies src to dst, delivering each packet after delay without blocking later reads.
func copyWithDelay(dst, src net.Conn, delay time.Duration) {
	type packet struct {
		data       []byte
		deliverAt  time.Time
		fullBuffer []byte // the buffer to recycle after this packet, if any
	}
	queue := make(chan packet, 1<<12)
	freeBuffers := make(chan []byte, bufferCount)
	for range bufferCount {
		freeBuffers <- make([]byte, bufferBytes)
	}
	go func() {
		defer close(queue)
		for buffer := range freeBuffers {
			for unusedBuffer := buffer; len(unusedBuffer) > 0; {
				n, err := src.Read(unusedBuffer)
				if err != nil {
					return
				}
				p := packet{data: unusedBuffer[:n], deliverAt: time.Now().Add(delay)}
				unusedBuffer = unusedBuffer[n:]
				if len(unusedBuffer) == 0 {
					p.fullBuffer = buffer
				}
				queue <- p
			}
		}
	}()
	for p := range queue {
		time.Sleep(time.Until(p.deliverAt))
		if _, err := dst.Write(p.data); err != nil {
			closeConns(src)
		}
		if p.fullBuffer != nil {
			freeBuffers <- p.fullBuffer
		}
	}
	closeConns(dst, src)
}
