package memview

import "slices"

// The shapes that a series of sizes can have.
const (
	trendSteady  = "steady"
	trendPlateau = "plateau"
	trendGrowing = "growing"
	trendUnclear = "unclear" // it rose, too lately or too seldom to tell whether it will go on
)

// risesToShow is into how many parts the least growth that counts is cut. Three of them make a trend.
const risesToShow = 4

// A trend is what classify makes of a series.
type trend struct {
	shape   string
	rises   int   // how many times the floor rose by more than the noise
	later   int   // those of them in the second half
	settled int   // the index of the sample that ended the last rise
	gain    Bytes // how far the floor rose in all
	least   Bytes // the gain that it would have taken to show through the noise
}

// classify gives the shape of sizes, which were sampled at roughly even intervals. A gain under least
// is steady. It looks at the floor, the least of a sample and all later ones, which is the memory that
// never came back. So garbage, spikes and sawteeth don't count as growth.
func classify(sizes []Bytes, least Bytes) trend {
	if len(sizes) < 3 {
		return trend{shape: trendSteady, least: least}
	}
	floor := slices.Clone(sizes)
	var noise Bytes
	for i := len(floor) - 2; i >= 0; i-- {
		floor[i] = min(floor[i], floor[i+1])
		// What is let go early on is left over from before, and says nothing about the loop.
		if i >= len(floor)/4 {
			noise = max(noise, sizes[i]-floor[i])
		}
	}
	// Nothing follows the last sample to show that it lasted.
	floor[len(floor)-1] = floor[len(floor)-2]

	// A floor that rises at most samples is no noise, however large a spike was.
	if t := shapeOf(floor, least, 0); t.shape == trendGrowing && t.later > len(floor)*3/10 {
		return t
	}
	return shapeOf(floor, least, noise)
}

// shapeOf judges a floor by its rises: it has stopped if it has been quiet for much longer than it
// ever was between them.
func shapeOf(floor []Bytes, least, noise Bytes) trend {
	last := len(floor) - 1
	// The floor climbs through the noise at its end, and by more than was seen if that was the highest yet.
	threshold := least/risesToShow + noise*3/2
	t := trend{shape: trendSteady, gain: floor[last] - floor[0], least: threshold * risesToShow}
	if t.gain < least {
		return t
	}
	first, longestGap := last, 1
	for i, level := last-1, floor[last]; i >= 0; i-- {
		if level-floor[i] <= threshold {
			continue
		}
		if t.rises == 0 {
			t.settled = i + 1
		} else {
			longestGap = max(longestGap, first-i)
		}
		t.rises++
		if i >= last/2 {
			t.later++
		}
		first, level = i, floor[i]
	}
	quiet := last - t.settled
	// A few late rises that are small beside the early ones are a cache's last misses, or new records.
	laterGain := floor[last] - floor[last/2]
	isTail := t.later <= last/6 && 4*laterGain < t.gain
	switch {
	case t.rises == 0:
	case isTail && t.later <= 2 && 8*laterGain < t.gain:
		t.shape = trendPlateau
	case quiet >= max(3*longestGap, last/10) || 2*quiet >= last && quiet > longestGap:
		t.shape = trendPlateau
	case t.rises >= 3 && t.later >= min(2, last/4) && !isTail && quiet <= 2*longestGap && 5*(last-first) >= 2*last && !isSlowing(floor):
		t.shape = trendGrowing
	default:
		t.shape = trendUnclear
	}
	return t
}

// isSlowing reports whether growth is dying away, as when a cache misses less and less often.
func isSlowing(floor []Bytes) bool {
	end := len(floor) - 2
	quarter := end / 4
	gain := func(back int) Bytes { return floor[end-back*quarter] - floor[end-(back+1)*quarter] }
	return 3*gain(0) < gain(2) && 3*gain(0) <= 2*gain(1)
}
