package jupyter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// historyLimit is how many bytes of cells and results are remembered. The oldest go first.
	historyLimit = 8 << 20
	// thisSession is the number of the only session in the history, which ends with the process.
	thisSession = 1
)

// entry is a numbered cell, and the text of its result if it had one.
type entry struct {
	number         int
	source, result string
}

func (e entry) size() int {
	const overhead = 64
	return len(e.source) + len(e.result) + overhead
}

// history is the latest numbered cells, oldest first.
type history struct {
	mu      sync.Mutex
	entries []entry
	size    int
}

func (h *history) add(e entry) {
	if e.size() > historyLimit {
		e.result = ""
	}
	if e.size() > historyLimit {
		return // it would push out all the others, and still not fit
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, e)
	for h.size += e.size(); h.size > historyLimit; h.entries = h.entries[1:] {
		h.size -= h.entries[0].size()
		h.entries[0] = entry{}
	}
}

// historyQuery is the content of a history_request.
type historyQuery struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    int    `json:"stop"`
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

func (s *server) recall(q query) object {
	s.history.mu.Lock()
	entries := slices.Clone(s.history.entries)
	s.history.mu.Unlock()
	switch q.Access {
	case "tail":
		entries = latest(entries, q.N)
	case "range":
		entries = q.between(entries)
	case "search":
		pattern, err := compileGlob(q.Pattern)
		if err != nil {
			return badRequest(fmt.Sprintf("bad pattern %.100q", q.Pattern))
		}
		entries = latest(search(entries, pattern, q.Unique), q.N)
	default:
		return badRequest(fmt.Sprintf("hist_access_type %.100q is none of tail, range and search", q.Access))
	}
	rows := []any{}
	for _, e := range entries {
		var text any = e.source
		if q.Output && e.result == "" {
			text = []any{e.source, nil}
		} else if q.Output {
			text = []any{e.source, e.result}
		}
		rows = append(rows, []any{thisSession, e.number, text})
	}
	return object{"status": "ok", "history": rows}
}

// latest gives the last n entries, or all if n is nil.
func latest(entries []entry, n *int) []entry {
	if n == nil || *n > len(entries) {
		return entries
	}
	return entries[len(entries)-max(*n, 0):]
}

// between keeps the entries from Start up to Stop. As in IPython, session 0 is the current one, a
// Stop of 0 is the end, and negative numbers count back from there.
func (q historyQuery) between(entries []entry) []entry {
	if len(entries) == 0 || q.Session != 0 && q.Session != thisSession {
		return nil
	}
	end := entries[len(entries)-1].number + 1
	if q.Start < 0 {
		q.Start += end
	}
	if q.Stop <= 0 {
		q.Stop += end
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.number < q.Start || e.number >= q.Stop })
}

// search gives the entries that match; if unique, only the latest of those with the same source.
func search(entries []entry, pattern *regexp.Regexp, unique bool) (found []entry) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if !seen[e.source] && pattern.MatchString(e.source) {
			found = append(found, e)
			seen[e.source] = unique
		}
	}
	slices.Reverse(found)
	return found
}

var wildcards = strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)

// compileGlob reads a pattern in which * is any text and ? any character. Brackets stand for
// themselves, since Go is full of them. An empty pattern matches everything.
func compileGlob(glob string) (*regexp.Regexp, error) {
	if glob == "" {
		glob = "*"
	}
	return regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(glob)) + `$`)
}
