package cpu

import (
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

// Softmax sets each row of dst to the softmax of that of src, or to its logarithm.
func (d *Device) Softmax(dst, src device.Array, log bool) error {
	if err := needFloat("Softmax", src.DType); err != nil {
		return err
	}
	d.eachRow(&src, func(s *sweeper, _, at int) {
		out, x := runAt(&dst, at), runAt(&src, at)
		switch {
		case log:
			top, sum := s.sumExponentials(run{}, x)
			s.with(top, 1, -math.Log(sum)).sweep(affinePass, out, x)
		case out.dtype == s.computed:
			_, sum := s.sumExponentials(out, x)
			s.with(0, 1/sum, 0).sweep(affinePass, out, out)
		default: // a half float would be rounded twice
			top, sum := s.sumExponentials(run{}, x)
			s.with(top, 1/sum).sweep(exponentialsPass, out, x)
		}
	})
	return nil
}

// sumExponentials gives the largest of x, and the sum of exp(x - top), whose terms it puts in out.
func (s *sweeper) sumExponentials(out, x run) (top, sum float64) {
	top, _ = s.sweep(largestPass, x)
	sum, _ = s.with(top, 1).sweep(exponentialsPass, out, x)
	return top, sum
}

// SoftmaxGrad sets dst to the gradient of Softmax's src.
func (d *Device) SoftmaxGrad(dst, grad, out device.Array, log bool) error {
	if err := needFloat("SoftmaxGrad", out.DType); err != nil {
		return err
	}
	d.eachRow(&out, func(s *sweeper, _, at int) {
		g, y := runAt(&grad, at), runAt(&out, at)
		if log {
			total, _ := s.with(0).sweep(momentsPass, g)
			s.with(total).sweep(logSoftmaxGradPass, runAt(&dst, at), g, y)
		} else {
			total, _ := s.sweep(dotPass, g, y)
			s.with(total).sweep(softmaxGradPass, runAt(&dst, at), g, y)
		}
	})
	return nil
}

// CrossEntropy sets each row's loss, and the logarithm of its sum of exponentials.
func (d *Device) CrossEntropy(losses, logSum, logits, labels device.Array) error {
	if err := needFloat("CrossEntropy", logits.DType); err != nil {
		return err
	}
	label := view[int64](labels.Data, logits.Shape[0])
	d.eachRow(&logits, func(s *sweeper, row, at int) {
		x := runAt(&logits, at)
		top, sum := s.sumExponentials(run{}, x)
		rest := math.Log(sum)
		runAt(&losses, row).set(0, top-x.get(int(label[row]))+rest)
		runAt(&logSum, row).set(0, top+rest)
	})
	return nil
}

// CrossEntropyGrad sets dst to the gradient of CrossEntropy's logits.
func (d *Device) CrossEntropyGrad(dst, grad, logits, logSum, labels device.Array, scale float64) error {
	if err := needFloat("CrossEntropyGrad", logits.DType); err != nil {
		return err
	}
	label, factor := view[int64](labels.Data, logits.Shape[0]), scale*runAt(&grad, 0).get(0)
	d.eachRow(&logits, func(s *sweeper, row, at int) {
		out, x, shift := runAt(&dst, at), runAt(&logits, at), runAt(&logSum, row).get(0)
		right := x.get(int(label[row])) // dst may be logits
		s.with(shift, factor).sweep(exponentialsPass, out, x)
		out.set(int(label[row]), (math.Exp(right-shift)-1)*factor)
	})
	return nil
}
