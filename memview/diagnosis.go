package memview

import "fmt"

// DiagnosisReport splits one device's memory by cause. Held, Garbage, Cached and Fragmented add up to
// Reserved.
type DiagnosisReport struct {
	Device     string
	Held       Bytes // by reachable tensors
	Garbage    Bytes // unreachable, and not collected until this report
	Cached     Bytes // what Reclaim would give back beyond that
	Fragmented Bytes // free or rounding, in segments that live tensors pin
	Reserved   Bytes
	Outside    Bytes // the rest of effective memory

	Parts        []MemoryPart // "held", "garbage", "cached", "fragmented" and "outside", in that order
	OutsideParts []MemoryPart // Outside, split as far as it can be known
	Segments     []Segment    // the pool as the report found it, in order of address
}

// MemoryPart is some memory with one cause.
type MemoryPart struct {
	Name   string
	Bytes  Bytes
	Advice string // what it is, and what to do about it
}

// Segment is one allocation that the pool took from the driver or the system.
type Segment struct {
	Address uint64
	Size    Bytes
	Blocks  []Block // they tile the segment, in order
}

// Block is a stretch of a segment.
type Block struct {
	State     string // "held", "garbage", "cached" or "fragmented"
	Size      Bytes
	Requested Bytes  // Size less rounding; zero if the block is free
	Path      string // of its holder, if it is held
	Site      string // the line that allocated it, unless it is free
}

// String gives the report as memory_diagnose shows it, with no final newline.
func (r DiagnosisReport) String() string {
	var table [][]string
	for _, part := range r.Parts {
		table = append(table, []string{part.Bytes.String(), part.Name, part.Advice})
	}
	for _, part := range r.OutsideParts {
		table = append(table, []string{part.Bytes.String(), "  " + part.Name, part.Advice})
	}
	return fmt.Sprintf("%s: %v reserved by the pool, %v outside it\n%s", r.Device, r.Reserved, r.Outside, alignColumns(table))
}
