package jupyter

import (
	"bufio"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

const (
	// Output waits for a peer that is queueLimit behind, and is dropped if it has read nothing for stallLimit.
	queueLimit = 8 << 20
	stallLimit = time.Second
	// backlogLimit is where a peer that reads nothing at all loses its connection.
	backlogLimit = 2 * maxMessage
	// writeChunk is small enough that a slow link shows progress inside one large message.
	writeChunk = 64 << 10
)

// outgoing is a message, or else the answer to a ping.
type outgoing struct {
	frames frames
	pong   bool
}

func (o outgoing) size() int {
	const overhead = 32
	size := 0
	for _, frame := range o.frames {
		size += len(frame) + overhead
	}
	return size
}

// peer is one client's connection to one socket. It has its own queue and writer, so that a client
// that stops reading holds up no other.
type peer struct {
	conn net.Conn

	mu         sync.Mutex
	changed    *sync.Cond
	queue      []outgoing
	backlog    int       // bytes that are queued or being written
	progressed time.Time // when the peer last took some
	dropping   bool
	closed     bool
}

func newPeer(conn net.Conn) *peer {
	p := &peer{conn: conn}
	p.changed = sync.NewCond(&p.mu)
	return p
}

// send queues a message without waiting.
func (p *peer) send(message frames) { p.enqueue(outgoing{frames: message}) }

func (p *peer) enqueue(o outgoing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.backlog > backlogLimit {
		_ = p.conn.Close()
		return
	}
	if p.backlog == 0 {
		p.progressed = time.Now()
	}
	p.queue = append(p.queue, o)
	p.backlog += o.size()
	p.changed.Broadcast()
}

// offer queues a message that can be spared. It waits for a slow peer. A stalled one gets notice
// instead, once for each gap.
func (p *peer) offer(message frames, notice func() frames) {
	p.mu.Lock()
	fits := p.await(queueLimit, func() time.Time { return p.progressed.Add(stallLimit) })
	warned := p.dropping
	p.dropping = !fits
	p.mu.Unlock()
	if fits {
		p.send(message)
	} else if !warned {
		p.send(notice())
	}
}

// flush waits until all is written, or until the deadline.
func (p *peer) flush(deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.await(0, func() time.Time { return deadline })
}

// await reports whether the backlog fell to size before the deadline. The caller holds the lock.
func (p *peer) await(size int, deadline func() time.Time) bool {
	for p.backlog > size {
		left := time.Until(deadline())
		if left <= 0 || p.closed {
			return false
		}
		timer := time.AfterFunc(left, func() { p.update(func() {}) })
		p.changed.Wait()
		timer.Stop()
	}
	return true
}

// update makes a change under the lock, and wakes whoever waits for one.
func (p *peer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *peer) close() {
	_ = p.conn.Close()
	p.update(func() { p.closed = true })
}

// Write writes to the connection, and notes the progress.
func (p *peer) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		n, err := p.conn.Write(data[written:min(len(data), written+writeChunk)])
		written += n
		if err != nil {
			return written, err
		}
		p.update(func() { p.progressed = time.Now() })
	}
	return written, nil
}

// next waits for a message, and reports whether more are queued behind it.
func (p *peer) next() (o outgoing, more, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 && !p.closed {
		p.changed.Wait()
	}
	if p.closed {
		return o, false, false
	}
	o, p.queue[0] = p.queue[0], outgoing{}
	p.queue = p.queue[1:]
	return o, len(p.queue) > 0, true
}

// writeQueue sends what is queued until the peer closes. conn writes to buffer.
func (p *peer) writeQueue(conn *zmq4.Conn, buffer *bufio.Writer) {
	defer p.close()
	for {
		o, more, ok := p.next()
		if !ok {
			return
		}
		var err error
		if o.pong {
			err = conn.SendCmd(zmq4.CmdPong, o.frames[0])
		} else {
			err = conn.SendMsg(zmq4.NewMsgFrom(o.frames...))
		}
		if err == nil && !more {
			err = buffer.Flush()
		}
		if err != nil {
			return
		}
		p.update(func() { p.backlog -= o.size() })
	}
}
