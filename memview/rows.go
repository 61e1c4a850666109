package memview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/internal/walk"
	"github.com/gorepl/gorepl/tensor"
)

// A group is the buffers of one row.
type group struct {
	device   tensor.Device
	holders  []*holder // none if unknown; otherwise their paths have one pattern
	holdings []holding
	bytes    Bytes
}

func (g *group) absorb(other *group) {
	g.holders, g.holdings = append(g.holders, other.holders...), append(g.holdings, other.holdings...)
	g.bytes += other.bytes
}

// fewestMerged is how many similar rows it takes to become one. A small model keeps a row for each layer.
const fewestMerged = 6

// rows gives holdings as rows, largest first.
func (s survey) rows(holdings []holding) []HolderRow {
	type identity struct {
		holder *holder
		device tensor.Device
		site   string // tells unknown holders apart
	}
	var groups []*group
	byHolder, deepest := map[identity]*group{}, 0
	for _, h := range holdings {
		id := identity{device: h.id.Device}
		if len(h.holders) > 0 {
			id.holder = h.holders[0]
			deepest = max(deepest, varying(id.holder.parts))
		} else {
			id.site = h.site.String()
		}
		g := byHolder[id]
		if g == nil {
			g = &group{device: id.device, holders: slices.Clone(h.holders[:min(len(h.holders), 1)])}
			byHolder[id], groups = g, append(groups, g)
		}
		g.holdings, g.bytes = append(g.holdings, h), g.bytes+h.bytes
	}
	for loose := range deepest + 1 {
		groups = mergeSimilar(groups, loose)
	}
	rows := make([]HolderRow, len(groups))
	for i, g := range groups {
		rows[i] = HolderRow{
			Path: g.path(), Device: g.device.String(), Site: g.site(), Note: s.note(g),
			Bytes: g.bytes, What: g.what(), Buffers: len(g.holdings),
		}
	}
	slices.SortFunc(rows, func(a, b HolderRow) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Site, b.Site))
	})
	return rows
}

// varying counts the parts that tell apart the values in one container.
func varying(parts []walk.Part) (n int) {
	for _, part := range parts {
		if part.Kind != walk.Fixed {
			n++
		}
	}
	return n
}

// untilGap drops what follows the steps that a very long path leaves out.
func untilGap(parts []walk.Part) []walk.Part {
	if i := slices.IndexFunc(parts, func(p walk.Part) bool { return p.Kind == walk.Gap }); i >= 0 {
		return parts[:i+1]
	}
	return parts
}

// pattern spells a holder's path with its last so many indices, keys and links blanked out.
func (h *holder) pattern(loose int) string {
	parts := slices.Clone(untilGap(h.parts))
	for i := len(parts) - 1; i >= 0 && loose > 0; i-- {
		if parts[i].Kind == walk.Fixed {
			continue
		}
		if loose, parts[i].N = loose-1, -1; parts[i].Kind == walk.Key {
			parts[i].Text = ""
		}
	}
	return walk.Spell(parts)
}

// mergeSimilar joins the groups that have one pattern. One that outweighs the rest keeps its own row.
func mergeSimilar(groups []*group, loose int) (merged []*group) {
	type likeness struct {
		pattern string
		device  tensor.Device
		via     walk.Via
	}
	similar := map[likeness][]*group{}
	for _, g := range groups {
		if len(g.holders) == 0 {
			merged = append(merged, g)
			continue
		}
		key := likeness{g.holders[0].pattern(loose), g.device, g.holders[0].via}
		similar[key] = append(similar[key], g)
	}
	for _, alike := range similar {
		// With nothing blanked out they have the very same path, as do the locals of many goroutines.
		if len(alike) < fewestMerged && loose > 0 {
			merged = append(merged, alike...)
			continue
		}
		var total Bytes
		for _, g := range alike {
			total += g.bytes
		}
		joined := &group{device: alike[0].device}
		for _, g := range alike {
			if loose > 0 && g.bytes > total/4*3 {
				merged = append(merged, g)
			} else {
				joined.absorb(g)
			}
		}
		merged = append(merged, joined)
	}
	return merged
}

// path gives a range wherever the paths of g's holders differ.
func (g *group) path() string {
	switch len(g.holders) {
	case 0:
		return unknownHolder
	case 1:
		return g.holders[0].path()
	}
	var text strings.Builder
	for i, part := range untilGap(g.holders[0].parts) {
		low, high, same := part.N, part.N, true
		for _, h := range g.holders {
			if i < len(h.parts) {
				low, high, same = min(low, h.parts[i].N), max(high, h.parts[i].N), same && h.parts[i] == part
			}
		}
		switch {
		case same || part.Kind == walk.Fixed:
			text.WriteString(part.String())
		case part.Kind == walk.Index:
			fmt.Fprintf(&text, "[%d…%d]", low, high)
		case part.Kind == walk.Run:
			fmt.Fprintf(&text, "%s×%d…%d", part.Text, low, high)
		default:
			text.WriteString("[…]")
		}
	}
	return text.String()
}

// site gives the line that allocated the most of g.
func (g *group) site() string {
	byPointer, byLine := map[*gls.Site]Bytes{}, map[string]Bytes{}
	for _, h := range g.holdings {
		byPointer[h.site] += h.bytes
	}
	for site, bytes := range byPointer {
		byLine[site.String()] += bytes
	}
	return largestKey(byLine)
}

func largestKey(sizes map[string]Bytes) string {
	return slices.MaxFunc(slices.Sorted(maps.Keys(sizes)), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
}

func (g *group) what() string {
	if len(g.holders) == 0 {
		return counted(len(g.holdings), "tensor")
	}
	if len(g.holders) > 1 {
		return counted(len(g.holders), "tensor")
	}
	facts := g.holders[0].facts
	sizes := make([]string, len(facts.Shape))
	for i, n := range facts.Shape {
		sizes[i] = strconv.Itoa(n)
	}
	return facts.DType.String() + "[" + strings.Join(sizes, ",") + "]"
}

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
			case own[other]:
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
