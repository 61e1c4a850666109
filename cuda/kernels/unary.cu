// Element-wise operations on one array.
#include "elementwise.cuh"
#include "ops.cuh"

using V = Value<T>;
constexpr int N = pack_length<T>;

// These are long, because of their exact reduction of huge angles: one copy serves every lane.
template <class F> __device__ __noinline__ F sine(F x) { return sin(x); }
template <class F> __device__ __noinline__ F cosine(F x) { return cos(x); }

template <class F> DEVICE void apply(UnaryOp op, F (&x)[N]) {
  if constexpr (is_float<F>) {
    switch (op) {
      CASE(Neg, x, -x[j]);
      CASE(Abs, x, fabs(x[j]));
      CASE(ReLU, x, x[j] < 0 ? F(0) : x[j]);
      CASE(Sqrt, x, sqrt(x[j]));
      CASE(Exp, x, exp(x[j]));
      CASE(Log, x, log(x[j]));
      CASE(Log10, x, log10(x[j]));
      CASE(Sin, x, sine(x[j]));
      CASE(Cos, x, cosine(x[j]));
      CASE(Tanh, x, tanh(x[j]));
      CASE(Sigmoid, x, 1 / (1 + exp(-x[j])));
      CASE(GELU, x, F(0.5) * x[j] * erfc(x[j] * F(-0.70710678118654752440)));  // 1 + erf would cancel
      CASE(Floor, x, floor(x[j]));
      CASE(Round, x, rint(x[j]));
    }
  } else {
    switch (op) {
      CASE(Neg, x, F(0 - Wrapping<F>(x[j])));
      CASE(Abs, x, x[j] > 0 ? x[j] : F(0 - Wrapping<F>(x[j])));
      CASE(ReLU, x, x[j] > 0 ? x[j] : F(0));
    }
  }
}

KERNEL unary(const Elementwise args) {
  FOR_EACH(i, args.layout.packs) {
    auto at = locate<2, N>(args.layout, i);
    V x[N];
    args.read<T>(x, 1, at);
    apply(UnaryOp(args.op), x);
    args.write<T>(x, at);
  }
}
