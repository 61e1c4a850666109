package jupyter

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// inputPoll is how often a running cell is checked for a read of standard input.
	inputPoll = 25 * time.Millisecond
	// endOfInput is what consoles send for Ctrl-D.
	endOfInput = "\x04"
)

// openInput gives a cell a standard input of its own, which asks the client for a line whenever the
// cell waits for one. It ends when ctx does; closeInput waits for that.
func (s *server) openInput(ctx context.Context, cell *request) (closeInput func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if err := moveTo(r, unix.Stdin); err != nil {
		_ = w.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = w.SetWriteDeadline(time.Now()) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = w.Close() }()
		for s.awaitRead(ctx) {
			line, ok := s.askForLine(ctx, cell)
			if !ok || line == endOfInput {
				return
			}
			if _, err := w.WriteString(line + "\n"); err != nil {
				return
			}
		}
	}()
	return func() { cancel(); <-done }, nil
}

// emptyInput makes standard input read as an empty file.
func emptyInput() error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	return moveTo(null, unix.Stdin)
}

// awaitRead waits until some goroutine is blocked reading standard input. A file serves one read at a
// time, so even an empty read then has to wait.
func (s *server) awaitRead(ctx context.Context) bool {
	for sleep(ctx, inputPoll) {
		started, returned := make(chan struct{}), make(chan struct{})
		go func() {
			close(started)
			_, _ = s.processStdin.Read(nil)
			close(returned)
		}()
		<-started
		if !sleep(ctx, inputPoll) {
			break
		}
		select {
		case <-returned:
		default:
			return true
		}
	}
	return false
}

func (s *server) askForLine(ctx context.Context, cell *request) (string, bool) {
	s.streams.flush() // the prompt is whatever the cell has printed
	for len(s.inputReplies) > 0 {
		<-s.inputReplies // answers to questions that were interrupted
	}
	question := s.codec.encode(cell.route, "input_request", cell, object{"prompt": "", "password": false})
	for !s.stdin.sendTo(cell.client, question) { // clients connect this socket last
		if !sleep(ctx, inputPoll) {
			return "", false
		}
	}
	select {
	case reply := <-s.inputReplies:
		var content struct{ Value string }
		err := json.Unmarshal(reply.content, &content)
		return content.Value, err == nil
	case <-ctx.Done():
		return "", false
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
