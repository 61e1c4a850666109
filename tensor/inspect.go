package tensor

import (
	"slices"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/gls"
)

// What memory reports see of tensors. Package backend says what each hook does.
func init() {
	backend.Inspect = func(t any) backend.TensorFacts { return t.(*Tensor).inspect() }
	backend.NewGraphWalk = func() backend.GraphWalk { return (&graphWalk{seenIn: map[*node]int{}}).walk }
	backend.InOpenScopes = func(found func(any, *gls.Site)) {
		for key := range openScopes.Range {
			s := key.(*scope)
			for _, t := range s.tensors() {
				found(t, s.site)
			}
		}
	}
}

func (t *Tensor) inspect() backend.TensorFacts {
	facts := backend.TensorFacts{Buffer: t.claim.Load().id(t.device), DType: t.dtype, Shape: t.shape, Owner: t.owner.Load()}
	if grad := t.gradient(); grad != nil {
		facts.Gradient = grad
	}
	return facts
}

func (held *claim) id(d *backend.Device) backend.BufferID {
	if held == nil {
		return backend.BufferID{}
	}
	buffer := held.pin()
	if buffer == nil {
		return backend.BufferID{}
	}
	defer buffer.Release()
	if buffer.Size() == 0 {
		return backend.BufferID{}
	}
	return backend.BufferID{Device: d.ID, Data: buffer.Data()}
}

// tensors lists what s will free.
func (s *scope) tensors() []*Tensor {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Clone(s.recent)
	for _, p := range s.older {
		all = append(all, p.Value())
	}
	return slices.DeleteFunc(all, func(t *Tensor) bool { return t == nil || t.kept.Load() })
}

type graphWalk struct {
	seenIn map[*node]int // the number of the walk that came to a node first
	walks  int
}

func (g *graphWalk) walk(t any, found func(backend.BufferID)) (steps int) {
	g.walks++
	var nodes, operations []*node
	add := func(n *node) {
		if n != nil && g.seenIn[n] == 0 {
			g.seenIn[n], nodes = g.walks, append(nodes, n)
		}
	}
	add(t.(*Tensor).node())
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		if n.leaf != nil {
			if grad := n.leaf.current(); grad != nil {
				found(grad.inspect().Buffer)
			}
		} else if r := n.rule.Load(); r != nil {
			operations = append(operations, n)
			for _, s := range r.saved {
				found(s.claim.id(s.device))
				found(s.currentClaim().id(s.device))
			}
			for _, input := range r.inputs {
				add(input.node)
			}
		}
	}
	return g.steps(operations)
}

// An origin is an operation in the user's source.
type origin struct {
	op   string
	site gls.Site
}

func (n *node) origin() origin { return origin{n.op, *siteOrNowhere(n.site)} }

// steps counts the turns of the loop that built a graph, or else its operations. The loop shows in
// the newest operation that has been repeated.
func (g *graphWalk) steps(operations []*node) int {
	times := map[origin]int{}
	for _, n := range operations {
		times[n.origin()]++
	}
	i := slices.IndexFunc(operations, func(n *node) bool { return times[n.origin()] > 1 })
	if i < 0 {
		return len(operations)
	}
	// In total = total.Add(a.Add(b)), only the sums that feed each other are turns.
	chain := 0
	for n := operations[i]; n != nil; n = g.repeatedInput(n) {
		chain++
	}
	if all := times[operations[i].origin()]; chain < 3 || chain*8 < all {
		return all
	}
	return chain
}

// repeatedInput gives the oldest input of n that the same source made, or nil.
func (g *graphWalk) repeatedInput(n *node) (oldest *node) {
	r := n.rule.Load()
	if r == nil {
		return nil
	}
	for _, input := range r.inputs {
		in := input.node
		if in != nil && g.seenIn[in] == g.walks && in.origin() == n.origin() && (oldest == nil || in.order < oldest.order) {
			oldest = in
		}
	}
	return oldest
}
