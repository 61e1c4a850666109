package memview

import (
	"slices"
	"unsafe"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/internal/pool"
	"github.com/gorepl/gorepl/internal/roots"
	"github.com/gorepl/gorepl/internal/update"
	"github.com/gorepl/gorepl/internal/walk"
	"github.com/gorepl/gorepl/tensor"
)

const unknownHolder = "holder unknown"

// A holder is one way to a tensor. It points to no tensor itself.
type holder struct {
	parts      []walk.Part
	root       int // its index in the survey; -1 for a Scope
	via        walk.Via
	facts      backend.TensorFacts
	steps      int      // of its autograd graph
	aliases    []string // other ways to the containers that it is in
	asked      bool     // the caller of Holders named its tensor
	isGradient bool
}

func (h *holder) path() string { return walk.Spell(h.parts) }

// A holding is a buffer with its holders, the most natural first.
type holding struct {
	id      backend.BufferID
	bytes   Bytes
	site    *gls.Site
	holders []*holder // none if the holder is unknown
	inGraph bool      // the first holder has it only through its autograd graph
}

// A survey is every buffer that is in use, with who holds it.
type survey struct {
	roots    []roots.Root
	holdings []holding // by device and address
	segments map[tensor.Device][]pool.Segment
}

// A sighting is a pointer to a tensor.
type sighting struct {
	tensor *tensor.Tensor
	at     *walk.Trail
}

// takeSurvey does not collect, and allocates from no pool.
func takeSurvey(asked ...*tensor.Tensor) survey {
	s := survey{segments: map[tensor.Device][]pool.Segment{}}
	var sightings []sighting
	search := walk.Search{Found: func(at *walk.Trail, t unsafe.Pointer) {
		sightings = append(sightings, sighting{(*tensor.Tensor)(t), at})
	}}
	s.roots = trace(search, func() {
		held := attribute(sightings, asked)
		// The pools say what is in use, so whatever the walk missed still counts, and counts once.
		for _, d := range backend.Opened() {
			s.segments[d.ID] = d.Pool.Segments()
			for block := range liveBlocks(s.segments[d.ID]) {
				id := backend.BufferID{Device: d.ID, Data: block.Data}
				h := held[id]
				h.id, h.bytes, h.site = id, block.Requested, block.Site
				s.holdings = append(s.holdings, h)
			}
		}
	})
	return s
}

func liveBlocks(segments []pool.Segment) func(yield func(pool.Block) bool) {
	return func(yield func(pool.Block) bool) {
		for _, segment := range segments {
			for _, block := range segment.Blocks {
				if block.Requested > 0 && !yield(block) {
					return
				}
			}
		}
	}
}

// attribute finds the holders of each buffer: owners, then views, gradients, graphs and scopes.
func attribute(sightings []sighting, asked []*tensor.Tensor) map[backend.BufferID]holding {
	held := make(map[backend.BufferID]holding, len(sightings))
	add := func(id backend.BufferID, by *holder, inGraph bool) {
		h := held[id]
		if id.Data == 0 || len(h.holders) > 0 && (h.holders[0] == by || h.holders[len(h.holders)-1] == by) {
			return
		}
		h.inGraph = h.inGraph || inGraph && len(h.holders) == 0
		h.holders = append(h.holders, by)
		held[id] = h
	}
	isAsked := map[*tensor.Tensor]bool{}
	for _, t := range asked {
		isAsked[t] = true
	}

	holders := make([]*holder, len(sightings))
	var gradients []*holder
	for i, seen := range sightings {
		h := &holder{parts: seen.at.Parts(), root: int(seen.at.Root), via: seen.at.Via, asked: isAsked[seen.tensor]}
		for _, other := range seen.at.Others() {
			h.aliases = append(h.aliases, other.String())
		}
		if h.facts = backend.Inspect(seen.tensor); h.facts.Gradient != nil {
			gradient := *h
			gradient.parts = append(slices.Clip(h.parts), walk.Part{Text: ".Grad()"})
			gradient.facts, gradient.isGradient = backend.Inspect(h.facts.Gradient), true
			gradient.facts.Gradient, h.facts.Gradient = nil, nil
			gradients = append(gradients, &gradient)
		}
		holders[i] = h
	}
	for _, owners := range []bool{true, false} {
		for _, h := range holders {
			if h.facts.Owner == owners {
				add(h.facts.Buffer, h, false)
			}
		}
	}
	for _, h := range gradients {
		add(h.facts.Buffer, h, false)
	}
	walkGraph := backend.NewGraphWalk()
	for i, h := range holders {
		h.steps = walkGraph(sightings[i].tensor, func(id backend.BufferID) { add(id, h, true) })
	}
	backend.InOpenScopes(func(t any, opened *gls.Site) {
		h := &holder{parts: []walk.Part{{Text: "tensor.Scope opened at " + opened.String()}}, root: -1, facts: backend.Inspect(t)}
		h.facts.Gradient = nil
		addIfUnknown := func(id backend.BufferID, inGraph bool) {
			if len(held[id].holders) == 0 {
				add(id, h, inGraph)
			}
		}
		addIfUnknown(h.facts.Buffer, false)
		h.steps = walkGraph(t, func(id backend.BufferID) { addIfUnknown(id, true) })
	})
	return held
}

// A liveBuffer is a buffer that has not gone back to its pool, with its most natural holder.
type liveBuffer struct {
	Device    tensor.Device
	Address   uint64
	Bytes     Bytes
	Site      *gls.Site
	Root      string // the variable, or unknownHolder
	Group     string // Path up to its first index, key or link, which stays the same while a container grows
	Path      string
	Graph     int  // the steps of the autograd graph through which alone it is held, or 0
	View      bool // whether only a view holds it, and shows at most half of it
	Optimizer bool // whether it is an optimizer's state
}

// liveBuffers lists the buffers of all devices. It does not collect, so garbage has unknownHolder.
func liveBuffers() []liveBuffer {
	holdings := takeSurvey().holdings
	buffers := make([]liveBuffer, len(holdings))
	for i, h := range holdings {
		b := liveBuffer{
			Device: h.id.Device, Address: uint64(h.id.Data), Bytes: h.bytes, Site: h.site,
			Root: unknownHolder, Group: unknownHolder, Path: unknownHolder,
		}
		if len(h.holders) > 0 {
			by := h.holders[0]
			b.Root, b.Group, b.Path, b.Optimizer = by.parts[0].Text, by.container(), by.path(), by.via&walk.State != 0
			if h.inGraph {
				b.Graph = by.steps
			} else {
				b.View = !by.facts.Owner && by.shown() <= h.bytes/2
			}
		}
		buffers[i] = b
	}
	return buffers
}

// container gives the path up to its first index, key or link.
func (h *holder) container() string {
	if i := slices.IndexFunc(h.parts, func(p walk.Part) bool { return p.Kind != walk.Fixed }); i >= 0 {
		return walk.Spell(h.parts[:i])
	}
	return h.path()
}

type foundOptimizer struct {
	Path  string
	State update.State // points to tensors, so no report may keep it
}

// findOptimizers lists the optimizers that the roots reach.
func findOptimizers() (found []foundOptimizer) {
	seen := map[any]bool{}
	trace(walk.Search{Stateful: func(at *walk.Trail, pointer any) {
		if state := update.StateOf(pointer); state != nil && !seen[pointer] {
			seen[pointer], found = true, append(found, foundOptimizer{at.String(), state})
		}
	}}, nil)
	return found
}
