package mysql

import (
	"bufio"
	"context"
	"net"
)

// bufferedSocket reduces read system calls on large result sets, which the driver reads 4 KB at a time.
type bufferedSocket struct {
	*net.TCPConn
	reader *bufio.Reader
}

func (s bufferedSocket) Read(buffer []byte) (int, error) { return s.reader.Read(buffer) }

func dialBuffered(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return bufferedSocket{socket.(*net.TCPConn), bufio.NewReaderSize(socket, 256<<10)}, nil
}
