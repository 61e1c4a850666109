package walk

import "unsafe"

// What has been seen is kept by the page. Go packs values of one size together, so a table of pages
// stays in the processor's cache where a table of values would not.
const pageSize = 1024

// isNew reports whether p is reached for the first time, and otherwise notes the second way to it.
func (w *tracer) isNew(at *Trail, p place) bool {
	var first *Trail
	if p.count == 0 && p.plan != nil && p.plan.size >= 8 {
		slot := p.plan.slot(p.address)
		if first = *slot; first == nil {
			*slot = at
		}
	} else if first = w.seen[p]; first == nil {
		w.seen[p] = at
	}
	if first != nil && first.also == nil && first.Root != at.Root {
		first.also = at
	}
	return first == nil
}

func (p *plan) slot(address unsafe.Pointer) **Trail {
	number, offset := uintptr(address)/pageSize, uintptr(address)%pageSize
	found := p.pages[number]
	if found == nil {
		if p.pages == nil {
			p.pages = map[uintptr][]*Trail{}
		}
		// Values of one type don't overlap, so each has a slot of its own.
		found = make([]*Trail, (pageSize+p.size-1)/p.size)
		p.pages[number] = found
	}
	return &found[offset/p.size]
}
