package memview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorepl/gorepl/internal/walk"
)

// note says why g holds what it does, and who else does.
func (s survey) note(g *group) string {
	if len(g.holders) == 0 {
		return "no variable leads to it"
	}
	notes := []string{g.viewNote(), g.graphNote()}
	switch first := g.holders[0]; {
	case first.root < 0:
		notes = append(notes, "freed when the Scope ends")
	case first.via&walk.BeyondLength != 0:
		notes = append(notes, "beyond the slice's length; clear it before shortening")
	case first.via&walk.Buffered != 0:
		notes = append(notes, "waits in the channel's buffer")
	case first.via&walk.State != 0:
		notes = append(notes, "optimizer state")
	case s.roots[first.root].Earlier:
		notes = append(notes, "redefined, but a function still uses it; define that again")
	case first.isGradient:
		notes = append(notes, "gradient")
	}
	notes = append(notes, g.othersNote())
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// viewNote tells of views that keep much more alive than they show.
func (g *group) viewNote() string {
	var shown, whole Bytes
	for _, h := range g.holdings {
		if h.inGraph || h.holders[0].facts.Owner {
			continue
		}
		whole += h.bytes
		var ofThis Bytes
		for _, by := range h.holders {
			if by.facts.Buffer == h.id {
				ofThis = min(ofThis+by.shown(), h.bytes)
			}
		}
		shown += ofThis
	}
	switch {
	case whole < (g.bytes+1)/2 || shown > whole/2:
		return ""
	case len(g.holders) > 1:
		return fmt.Sprintf("views: %v of their buffers; Clone them", shown)
	}
	return fmt.Sprintf("view: %v of its buffer; Clone it", shown)
}

// shown gives the bytes of the tensor's own elements.
func (h *holder) shown() Bytes {
	n := Bytes(h.facts.DType.Size())
	for _, size := range h.facts.Shape {
		n *= Bytes(size)
	}
	return n
}

func (g *group) graphNote() string {
	graphs, steps := map[*holder]bool{}, 0
	for _, h := range g.holdings {
		if h.inGraph {
			graphs[h.holders[0]], steps = true, max(steps, h.holders[0].steps)
		}
	}
	switch {
	case len(graphs) == 0:
		return ""
	case steps == 0:
		return "with the gradient of what it is a view of; Detach it"
	case len(graphs) > 1:
		return fmt.Sprintf("%d autograd graphs; Detach them", len(graphs))
	}
	return fmt.Sprintf("autograd graph of %s; Detach it", counted(steps, "step"))
}

// mostOthers is how many other holders a note names.
const mostOthers = 3

// othersNote names the holders that would keep g's buffers alive without g's own.
func (g *group) othersNote() string {
	own := map[*holder]bool{}
	for _, h := range g.holders {
		own[h] = true
	}
	// Several in one container go by its name.
	names := map[string]string{}
	add := func(container, name string) {
		if known, ok := names[container]; ok && known != name {
			name = container + "[…]"
		}
		names[container] = name
	}
	for _, h := range g.holdings {
		for _, alias := range h.holders[0].aliases {
			container, _, _ := strings.Cut(alias, "[")
			add(container, alias)
		}
		for _, other := range h.holders {
			switch {
			case own[other], other.facts.Buffer != h.id && other.steps == 0: // a parameter's own gradient
			case other.facts.Buffer != h.id:
				names[other.container()+" "] = "the graph of " + other.container()
			default:
				add(other.container(), other.path())
			}
		}
	}
	others := slices.Sorted(maps.Values(names))
	if len(others) == 0 {
		return ""
	}
	note := "also held by " + strings.Join(others[:min(len(others), mostOthers)], " and ")
	if len(others) > mostOthers {
		note += fmt.Sprintf(" and %d more", len(others)-mostOthers)
	}
	return note
}
