package jupyter

import (
	"errors"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// Output is coalesced, because Jupyter Server drops messages beyond a thousand a second.
const (
	chunkSize  = 64 << 10
	chunkDelay = 50 * time.Millisecond
	// maxRuns bounds the messages in one chunk, for output that keeps changing between the two streams.
	maxRuns = 16
)

// pipeSize is the most that a pipe holds. One read must be able to empty it.
const pipeSize = 1 << 20

// stream is standard output or error, redirected into a pipe.
type stream struct {
	name     string
	fd       int
	original *os.File
	pipe     *os.File
	partial  []byte // the start of a character whose end hasn't come yet
}

// run is a stretch of output on one stream.
type run struct {
	stream *stream
	text   []byte
}

// streams captures file descriptors 1 and 2, so that it gets what C libraries and child processes write too.
type streams struct {
	stdout, stderr *stream
	emit           func(name, text string)

	mu      sync.Mutex
	buffer  []byte
	pending []run
	size    int
	timer   *time.Timer
}

func captureStreams(emit func(name, text string)) (*streams, error) {
	stdout, err := redirect("stdout", unix.Stdout)
	if err != nil {
		return nil, err
	}
	stderr, err := redirect("stderr", unix.Stderr)
	if err != nil {
		stdout.restore()
		return nil, err
	}
	enlargePipe(unix.Stderr)
	s := &streams{stdout: stdout, stderr: stderr, emit: emit, buffer: make([]byte, pipeSize)}
	go s.follow(stdout)
	go s.follow(stderr)
	return s, nil
}

func redirect(name string, fd int) (*stream, error) {
	saved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	original := os.NewFile(uintptr(saved), name)
	r, w, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, original.Close())
	}
	if err := moveTo(w, fd); err != nil {
		return nil, errors.Join(err, original.Close(), r.Close())
	}
	return &stream{name: name, fd: fd, original: original, pipe: r}, nil
}

// moveTo makes file descriptor fd refer to file, in blocking mode, and closes file.
func moveTo(file *os.File, fd int) error {
	return errors.Join(os.NewSyscallError("dup2", unix.Dup2(int(file.Fd()), fd)), file.Close())
}

func (st *stream) restore() {
	_ = moveTo(st.original, st.fd)
	_ = st.pipe.Close()
}

// follow collects a stream's output as it comes, until its pipe is closed.
func (s *streams) follow(st *stream) {
	raw, err := st.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(uintptr) bool {
		for more := true; more; {
			s.mu.Lock()
			more = s.collect()
			s.schedule()
			s.mu.Unlock()
		}
		return false
	})
}

// collect takes what is in the pipes, without waiting, and reports whether there was anything.
// Nothing records which was written first; the likelier is the one that spoke last.
func (s *streams) collect() bool {
	first, second := s.stdout, s.stderr
	if n := len(s.pending); n > 0 && s.pending[n-1].stream == second {
		first, second = second, first
	}
	return s.read(first)+s.read(second) > 0
}

func (s *streams) read(st *stream) int {
	n := 0
	if raw, err := st.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), s.buffer) })
	}
	if n <= 0 {
		return 0
	}
	text := append(st.partial, s.buffer[:n]...)
	whole := wholeRunes(text)
	s.add(st, text[:whole])
	st.partial = append([]byte(nil), text[whole:]...)
	return n
}

// wholeRunes gives the length of text without an unfinished character at its end.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

func (s *streams) add(st *stream, text []byte) {
	if len(text) == 0 {
		return
	}
	s.size += len(text)
	last := len(s.pending) - 1
	if last < 0 || s.pending[last].stream != st {
		if len(s.pending) < maxRuns {
			s.pending = append(s.pending, run{stream: st})
			last++
		} else {
			last-- // runs alternate between the streams
		}
	}
	s.pending[last].text = append(s.pending[last].text, text...)
}

// schedule sends a full chunk now, and anything less soon.
func (s *streams) schedule() {
	if s.size >= chunkSize {
		s.send()
	} else if s.size > 0 && s.timer == nil {
		s.timer = time.AfterFunc(chunkDelay, s.flush)
	}
}

func (s *streams) send() {
	for _, r := range s.pending {
		s.emit(r.stream.name, string(r.text))
	}
	s.pending, s.size = nil, 0
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}

// flush emits all that has been written so far.
func (s *streams) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collect()
	s.send()
}

func (s *streams) close() {
	s.flush()
	s.stdout.restore()
	s.stderr.restore()
}
