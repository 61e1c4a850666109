package nn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gorepl/gorepl/internal/update"
	"github.com/gorepl/gorepl/internal/walk"
	"github.com/gorepl/gorepl/tensor"
)

// An entry is a tensor of a model, with its key in a state dict.
type entry struct {
	key    string
	tensor *tensor.Tensor
}

// entries lists a model's tensors, each once. It leaves out results that autograd has recorded, such
// as a remembered activation, optimizers' state, and freed tensors other than parameters.
func entries(model any) (all []entry) {
	walk.FindOutside("state", "", model, func(path *walk.Path, t *tensor.Tensor) {
		if facts := update.Describe(t); facts.Parameter || facts.Live && !facts.Computed {
			all = append(all, entry{cmp.Or(path.String(), "tensor"), t})
		}
	})
	return all
}

// Parameters gives the tensors of model on which RequireGrad was called, each once, in the order of
// fields, indices and sorted keys.
func Parameters(model any) []*tensor.Tensor {
	var params []*tensor.Tensor
	for _, e := range entries(model) {
		if update.Describe(e.tensor).Parameter {
			params = append(params, e.tensor)
		}
	}
	return params
}

// Train turns on every [Dropout] of model, as they are at first.
func Train(model any) { setMode(model, false) }

// Eval turns off every [Dropout] of model. It does not stop autograd; [tensor.NoGrad] does.
func Eval(model any) { setMode(model, true) }

func setMode(model any, evaluating bool) {
	walk.Find("", model, func(_ *walk.Path, d *Dropout) {
		if d.mode == nil {
			d.mode = new(mode)
		}
	})
	walk.Find("", model, func(_ *walk.Path, m *mode) { m.evaluating = evaluating })
}

// To moves the tensors of model, with their gradients, to a [tensor.Device], and converts those that
// are floats to a [tensor.DType]. It takes either or both, in either order.
//
// They stay the same *Tensor values, so an optimizer made earlier goes on working. They move one at
// a time: if memory runs out, some have moved, and To can be called again.
func To(model any, options ...any) {
	var dtype *tensor.DType
	var device *tensor.Device
	for _, option := range options {
		var repeated bool
		switch option := option.(type) {
		case tensor.DType:
			if !option.IsFloat() {
				fail("nn.To", nil, "parameters must be floats, not %v", option)
			}
			repeated, dtype = dtype != nil, &option
		case tensor.Device:
			repeated, device = device != nil, &option
		default:
			fail("nn.To", nil, "a %T is not a DType or a Device", option)
		}
		if repeated {
			fail("nn.To", nil, "it takes at most one DType and one Device")
		}
	}
	for _, e := range entries(model) {
		toType, toDevice := e.tensor.DType(), e.tensor.Device()
		if dtype != nil && toType.IsFloat() {
			toType = *dtype
		}
		if device != nil {
			toDevice = *device
		}
		update.Move("nn.To", e.tensor, toType, toDevice)
	}
}

// StateDict gives the parameters and other tensors of model, for [tensor.SaveAll]. A key is the path
// to a tensor as Go would write it, such as "Layers[0].Weight"; one that is shared comes once, under
// its first path. The values are detached views, which change as training goes on: Clone them to
// keep a copy.
func StateDict(model any) map[string]*tensor.Tensor {
	m := map[string]*tensor.Tensor{}
	for _, e := range entries(model) {
		if m[e.key] != nil {
			fail("nn.StateDict", nil, "two tensors have the path %s", e.key)
		}
		m[e.key] = e.tensor.Detach()
	}
	return m
}

// mostProblems keeps short the error for a dict that is of another model altogether.
const mostProblems = 12

// LoadStateDict copies m into the tensors of model, which keep their types and devices. If any key
// is missing or extra, or any shape differs, the error names them and nothing has changed.
func LoadStateDict(model any, m map[string]*tensor.Tensor) error {
	all := entries(model)
	if err := compare(all, m); err != nil {
		return fmt.Errorf("LoadStateDict: %w", err)
	}
	return tensor.Try(func() {
		tensor.NoGrad(func() {
			for _, e := range all {
				e.tensor.CopyFrom(m[e.key])
			}
		})
	})
}

func compare(all []entry, m map[string]*tensor.Tensor) error {
	var problems []string
	extra := maps.Clone(m)
	for _, e := range all {
		delete(extra, e.key)
		switch given, ok := m[e.key]; {
		case !update.Describe(e.tensor).Live:
			problems = append(problems, e.key+" of the model has been freed")
		case !ok:
			problems = append(problems, e.key+" is missing")
		case !update.Describe(given).Live:
			problems = append(problems, e.key+" is nil or has been freed")
		case !slices.Equal(given.Shape(), e.tensor.Shape()):
			problems = append(problems, fmt.Sprintf("%s has shape %v, not %v", e.key, given.Shape(), e.tensor.Shape()))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		problems = append(problems, fmt.Sprintf("%q is extra", key))
	}
	if len(problems) == 0 {
		return nil
	}
	if more := len(problems) - mostProblems; more > 0 {
		problems = append(problems[:mostProblems], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(problems, "; "))
}

// ClipGradNorm scales the gradients of params in place, so that their norm, as of one long vector,
// is at most limit. It returns the norm that they had.
func ClipGradNorm(params []*tensor.Tensor, limit float64) float64 {
	if !(limit >= 0) {
		fail("ClipGradNorm", nil, "the limit must be at least 0, but is %v", limit)
	}
	var grads, norms []*tensor.Tensor
	defer func() {
		for _, norm := range norms {
			norm.Free()
		}
	}()
	seen := map[*tensor.Tensor]bool{}
	for _, p := range params {
		if grad := update.Grad("ClipGradNorm", p).(*tensor.Tensor); grad != nil && !seen[p] {
			grads, norms, seen[p] = append(grads, grad), append(norms, grad.Norm()), true
		}
	}
	// Reading waits for a GPU, so it comes after all the work is queued.
	var total float64
	for _, norm := range norms {
		total = math.Hypot(total, norm.Item())
	}
	// The small term is PyTorch's, as is spreading a NaN.
	if scale := limit / (total + 1e-6); !(scale >= 1) {
		for _, grad := range grads {
			grad.MulInPlace(scale)
		}
	}
	return total
}
