// The gradients of activations: a is the gradient of the result.
#include "elementwise.cuh"
#include "ops.cuh"

using V = Value<T>;

DEVICE V gelu_slope(V x) {
  V below = V(0.5) * erfc(x * V(-0.70710678118654752440));
  V density = exp(V(-0.5) * x * x) * V(0.39894228040143267794);
  return below + x * density;
}

KERNEL gradient(const Elementwise args) {
  constexpr int N = pack_length<T>;
  FOR_EACH(i, args.layout.packs) {
    auto at = locate<3, N>(args.layout, i);
    V a[N], b[N];
    args.read<T>(a, 1, at);
    args.read<T>(b, 2, at);
    switch (BinaryOp(args.op)) {
      CASE(ReLUGrad, a, b[j] <= 0 ? V(0) : a[j]);
      CASE(TanhGrad, a, a[j] * (1 - b[j] * b[j]));
      CASE(SigmoidGrad, a, a[j] * (1 - b[j]) * b[j]);
      CASE(GELUGrad, a, a[j] * gelu_slope(b[j]));
    }
    args.write<T>(a, at);
  }
}
