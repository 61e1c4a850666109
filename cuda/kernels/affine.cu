// The gradients of layer normalization's weight and bias: two sums down each column. See rows.go.
#include "reduce.cuh"

using V = Value<T>;

// The sources are the input and the gradient of the result. dst is the gradient of the weight.
struct AffineReduction : Reduction {
  T* bias;
  const V *mean, *rstd;
};

struct Affine {
  float64 weight, bias;

  static DEVICE const AffineReduction& all(const Reduction& args) { return static_cast<const AffineReduction&>(args); }

  static DEVICE Affine empty() { return {0, 0}; }

  DEVICE void add(const Reduction& args, const Place<2>& at, uint64 row) {
    V grads = 0, products = 0;
    FOR_LANES(j, pack_length<T>) if (j < at.count) {
      const int64 offset = at.offset[0] + j * at.stride[0];
      const V x = widen(args.src[0][offset]), grad = widen(args.src[1][offset]);
      grads += grad;
      products += grad * ((x - all(args).mean[row + j]) * all(args).rstd[row + j]);
    }
    weight += products, bias += grads;
  }

  DEVICE void merge(const Reduction&, Affine other) { weight += other.weight, bias += other.bias; }

  DEVICE void write(const Reduction& args, int64 column) const {
    static_cast<T*>(args.dst)[column] = convert<T>(weight);
    all(args).bias[column] = convert<T>(bias);
  }
};

KERNEL affine(const AffineReduction args) { reduce<Affine, false>(args); }
KERNEL affine_finish(const AffineReduction args) { reduce<Affine, true>(args); }
