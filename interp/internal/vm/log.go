package vm

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
)

// The loggers look up the stack for the line that called them, where they would find the interpreter.
func init() {
	endings := map[string]func(text string){
		"Print": func(string) {},
		"Panic": func(text string) { panic(text) },
		"Fatal": func(string) { exit(1) },
	}
	for name, end := range endings {
		write := func(l *log.Logger, text string) {
			_ = output(l, 1, text) // as in package log, there is nowhere to report a failure
			end(text)
		}
		for suffix, spell := range map[string]func(...any) string{"": fmt.Sprint, "ln": fmt.Sprintln} {
			Intrinsics["log."+name+suffix] = func(v ...any) { write(log.Default(), spell(v...)) }
			Intrinsics["(*log.Logger)."+name+suffix] = func(l *log.Logger, v ...any) { write(l, spell(v...)) }
		}
		Intrinsics["log."+name+"f"] = func(format string, v ...any) { write(log.Default(), fmt.Sprintf(format, v...)) }
		Intrinsics["(*log.Logger)."+name+"f"] = func(l *log.Logger, format string, v ...any) { write(l, fmt.Sprintf(format, v...)) }
	}
	Intrinsics["log.Output"] = func(depth int, text string) error { return output(log.Default(), depth, text) }
	Intrinsics["(*log.Logger).Output"] = output

	Intrinsics["(log/slog.Record).Source"] = func(r slog.Record) *slog.Source {
		if r.PC == 0 {
			return nil
		}
		return caller(1)
	}
	Intrinsics["log/slog.NewTextHandler"] = func(w io.Writer, o *slog.HandlerOptions) *slog.TextHandler {
		return slog.NewTextHandler(w, withUsersSource(o))
	}
	Intrinsics["log/slog.NewJSONHandler"] = func(w io.Writer, o *slog.HandlerOptions) *slog.JSONHandler {
		return slog.NewJSONHandler(w, withUsersSource(o))
	}
}

// caller describes one of the user's calls in progress. The innermost has depth 1.
func caller(depth int) *slog.Source {
	var sites []*Site
	if t := current(); t != nil {
		sites = t.stack().Sites
	}
	if depth < 1 || depth > len(sites) {
		return &slog.Source{File: "???"}
	}
	site := sites[depth-1]
	source := &slog.Source{Function: site.Symbol, File: site.File, Line: site.Line}
	if path, err := filepath.Abs(site.File); err == nil && strings.HasSuffix(path, ".go") {
		source.File = path
	}
	return source
}

// logging stands in for the lock of a logger that output goes round.
var logging sync.Map // a *log.Logger that is writing, to a channel that is closed when it is done

func output(l *log.Logger, depth int, text string) error {
	const fileFlags = log.Lshortfile | log.Llongfile
	flags, prefix := l.Flags(), l.Prefix()
	if flags&fileFlags == 0 {
		return l.Output(1, text)
	}
	source := caller(depth)
	if flags&log.Lshortfile != 0 {
		source.File = filepath.Base(source.File)
	}
	if flags&log.Lmsgprefix != 0 {
		prefix, text = "", prefix+text
	}
	done := make(chan struct{})
	for other, busy := logging.LoadOrStore(l, done); busy; other, busy = logging.LoadOrStore(l, done) {
		<-other.(chan struct{})
	}
	defer close(done)
	defer logging.Delete(l)
	return log.New(l.Writer(), prefix, flags&^fileFlags).Output(1, fmt.Sprintf("%s:%d: %s", source.File, source.Line, text))
}

func withUsersSource(options *slog.HandlerOptions) *slog.HandlerOptions {
	if options == nil || !options.AddSource {
		return options
	}
	changed, replace := *options, options.ReplaceAttr
	changed.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
		if source, ok := a.Value.Any().(*slog.Source); ok && a.Key == slog.SourceKey && strings.HasPrefix(source.Function, "reflect.") {
			a.Value = slog.AnyValue(caller(1))
		}
		if replace != nil {
			return replace(groups, a)
		}
		return a
	}
	return &changed
}
