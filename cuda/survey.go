package cuda

import (
	"errors"

	"github.com/gorepl/gorepl/cuda/internal/driver"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/units"
)

var (
	_ device.Surveyor = gpus
	_ device.BLASUser = (*gpu)(nil)
)

func (r *registry) Version() (int, error) {
	d, err := r.load()
	if err != nil {
		return 0, err
	}
	return d.Version(), nil
}

func (r *registry) Binding() string { return driver.Binding }

func (r *registry) Describe(n int) (device.Model, error) {
	d, err := r.load()
	if err != nil {
		return device.Model{}, err
	}
	p, err := d.Describe(n)
	return device.Model{
		Name: p.Name, Major: p.Major, Minor: p.Minor, Memory: units.Bytes(p.Memory), Multiprocessors: p.Multiprocessors,
	}, err
}

func (g *gpu) TryBLAS() error {
	const side, elements = 8, 64
	bytes := units.Bytes(2 * elements * device.Float64.Size())
	data, err := g.Alloc(bytes)
	if err != nil {
		return err
	}
	err = g.Upload(data, make([]byte, bytes))
	for dtype := device.Float32; dtype.IsFloat() && err == nil; dtype++ {
		factor := device.Array{Data: data, DType: dtype, Shape: []int{side, side}, Strides: []int{side, 1}}
		dst := factor
		dst.Data += device.Ptr(bytes / 2)
		product, _ := planProduct(&dst, &factor, &factor)
		g.blas.mu.Lock()
		err = g.use(func() error {
			if err := g.startBLAS(); err != nil {
				return err
			}
			return g.queueProduct(product)
		})
		g.blas.mu.Unlock()
	}
	return errors.Join(err, g.Release(data, bytes))
}

func (g *gpu) WithoutBLAS(f func()) {
	refuse := func(why error) (before error) {
		g.blas.mu.Lock()
		defer g.blas.mu.Unlock()
		before, g.blas.refused = g.blas.refused, why
		return before
	}
	before := refuse(errNoBLAS)
	defer func() { _ = refuse(before) }()
	f()
}
