package memview

import (
	"io"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gorepl/gorepl/internal/gls"
)

// writeProfile writes a sample for each buffer. Its stack reads: device, variable, container, line.
func writeProfile(w io.Writer, pools []poolSnapshot) error {
	out := &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"}},
		DefaultSampleType: "inuse_space",
		TimeNanos:         time.Now().UnixNano(),
		// Without this, pprof looks for a binary to take symbols from.
		Mapping: []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
	}
	locations := map[gls.Site]*profile.Location{}
	locate := func(frame gls.Site) *profile.Location {
		if locations[frame] == nil {
			id := uint64(len(locations) + 1)
			// With no SystemName, pprof leaves the brackets in a name alone.
			function := &profile.Function{ID: id, Name: frame.Function, Filename: frame.File}
			locations[frame] = &profile.Location{
				ID: id, Mapping: out.Mapping[0], Line: []profile.Line{{Function: function, Line: int64(frame.Line)}},
			}
			out.Function, out.Location = append(out.Function, function), append(out.Location, locations[frame])
		}
		return locations[frame]
	}
	for _, p := range pools {
		for _, segment := range p.segments {
			for _, block := range segment.Blocks {
				if block.Requested == 0 {
					continue
				}
				buffer := p.bufferIn(block)
				out.Sample = append(out.Sample, &profile.Sample{
					Value: []int64{1, int64(buffer.Bytes)},
					Label: map[string][]string{"holder": {buffer.Path}, "device": {p.device.String()}},
					Location: slices.Compact([]*profile.Location{
						locate(gls.Site{Function: buffer.Site.String(), File: buffer.Site.File, Line: buffer.Site.Line}),
						locate(gls.Site{Function: buffer.Group}),
						locate(gls.Site{Function: buffer.Root}),
						locate(gls.Site{Function: p.device.String()}),
					}),
				})
			}
		}
	}
	return out.Write(w)
}
