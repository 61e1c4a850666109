package jupyter

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
)

// Limits on what a peer may send. zmq4 allocates whatever size a frame declares, before anything
// could check a signature.
const (
	maxCommand = 4 << 10
	maxMessage = 128 << 20
	maxFrames  = 1024
)

// The framing of ZMTP 3.
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
	flagCommand  = 4
	pingCommand  = "\x04PING"
)

// guard is the connection that zmq4 sees. It checks each frame's header first, and batches writes.
type guard struct {
	net.Conn
	in  *bufio.Reader
	out io.Writer
	// onPing is set once the handshake is over. zmq4 would answer a ping by itself, in the middle of
	// another goroutine's message.
	onPing func(context []byte)

	unread       uint64 // bytes to pass on before the next header
	size, frames uint64 // of the message so far
}

func newGuard(conn net.Conn) *guard {
	return &guard{Conn: conn, in: bufio.NewReader(conn), out: conn, unread: greetingSize}
}

func (g *guard) Write(p []byte) (int, error) { return g.out.Write(p) }

func (g *guard) Read(p []byte) (int, error) {
	for g.unread == 0 {
		if err := g.nextFrame(); err != nil {
			return 0, err
		}
	}
	n, err := g.in.Read(p[:min(uint64(len(p)), g.unread)])
	g.unread -= uint64(n)
	return n, err
}

// nextFrame lets the next frame through, or consumes it if it is a command.
func (g *guard) nextFrame() error {
	header, err := g.in.Peek(2)
	if err != nil {
		return err
	}
	flags, size := header[0], uint64(header[1])
	if flags&flagLong != 0 {
		if header, err = g.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	isCommand, inHandshake := flags&flagCommand != 0, g.onPing == nil
	limit := maxMessage - g.size
	if isCommand || inHandshake {
		limit = min(limit, maxCommand)
	}
	if size > limit {
		return fmt.Errorf("a frame of %d bytes is over the limit", size)
	}
	g.size += size
	if g.frames++; g.frames > maxFrames {
		return fmt.Errorf("a message has more than %d frames", maxFrames)
	}
	if flags&flagMore == 0 {
		g.size, g.frames = 0, 0
	}
	length := uint64(len(header)) + size
	if !isCommand || inHandshake {
		g.unread = length
		return nil
	}
	command := make([]byte, length)
	if _, err := io.ReadFull(g.in, command); err != nil {
		return err
	}
	// A ping has two bytes of time to live, and then a context for the pong to repeat.
	if ping, ok := bytes.CutPrefix(command[len(header):], []byte(pingCommand)); ok {
		g.onPing(ping[min(2, len(ping)):])
	}
	return nil
}
