// Layer normalization, and the gradient of its input. See rows.go. Passes after the first find the
// row in the cache.
#include "rows.cuh"

using V = Value<T>;
constexpr int N = pack_length<T>;

struct Norm {
  Rows rows;
  T* dst;
  V *mean, *rstd;
  const T *src, *weight, *bias, *grad;
  float64 eps;
};

// mean_of gives the mean of f(x) over a row.
template <class F> DEVICE V mean_of(const Rows& rows, const T* src, uint64 n, F f) {
  float64 total = 0;
  rows.for_packs<N>(n, [&](uint64 column, int count) {
    V x[N], sum = 0;
    load(x, src + column, 1, count);
    FOR_LANES(j, N) if (j < count) sum += f(x[j]);
    total += sum;
  });
  return rows.sum(total) / rows.length;
}

KERNEL layer_norm(const Norm args) {
  args.rows.for_each([&](uint64 row, uint64 n) {
    const T* src = args.src + row * n;
    const V mean = mean_of(args.rows, src, n, [](V x) { return x; });
    const V variance = mean_of(args.rows, src, n, [=](V x) { return (x - mean) * (x - mean); });
    const V rstd = 1 / sqrt(variance + V(args.eps));
    if (n > 0 && args.rows.lane() == 0) args.mean[row] = mean, args.rstd[row] = rstd;
    args.rows.for_packs<N>(n, [&](uint64 column, int count) {
      V x[N], weight[N], bias[N];
      load(x, src + column, 1, count);
      load(weight, args.weight + column, 1, count);
      load(bias, args.bias + column, 1, count);
      FOR_LANES(j, N) x[j] = (x[j] - mean) * rstd * weight[j] + bias[j];
      store(args.dst + row * n + column, 1, count, x);
    });
  });
}

KERNEL layer_norm_grad(const Norm args) {
  args.rows.for_each([&](uint64 row, uint64 n) {
    const uint64 start = row * n;
    const V mean = args.mean[row], rstd = args.rstd[row];
    // read gives the normalized input, and its gradient.
    auto read = [&](V (&x)[N], V (&grad)[N], uint64 column, int count) {
      V weight[N];
      load(x, args.src + start + column, 1, count);
      load(grad, args.grad + start + column, 1, count);
      load(weight, args.weight + column, 1, count);
      FOR_LANES(j, N) x[j] = (x[j] - mean) * rstd, grad[j] *= weight[j];
    };
    float64 grads = 0, products = 0;
    args.rows.for_packs<N>(n, [&](uint64 column, int count) {
      V x[N], grad[N], sum = 0, dot = 0;
      read(x, grad, column, count);
      FOR_LANES(j, N) if (j < count) sum += grad[j], dot += grad[j] * x[j];
      grads += sum, products += dot;
    });
    const V mean_grad = args.rows.sum(V(grads)) / V(args.rows.length);
    const V mean_product = args.rows.sum(V(products)) / V(args.rows.length);
    args.rows.for_packs<N>(n, [&](uint64 column, int count) {
      V x[N], grad[N];
      read(x, grad, column, count);
      FOR_LANES(j, N) grad[j] = (grad[j] - mean_grad - x[j] * mean_product) * rstd;
      store(args.dst + start + column, 1, count, grad);
    });
  });
}
