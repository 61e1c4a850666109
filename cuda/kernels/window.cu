// Windows that slide over images: the parts of convolution and pooling. See window.go. Each thread
// collects its own results, so gradients need no atomics.
#include "layout.cuh"

using V = Value<T>;

struct Sliding {
  T* dst;
  const T* src;
  int32* chosen;
  int64 height, width, padding;  // of the window
  Divisor stride;
  int64 rows, columns;              // of an image of src: pixels, or for gradients positions of the window
  int64 row_stride, column_stride;  // of src
  Layout layout;                    // of dst and src; the next two offsets are the pixel's y and x
};

// Pixels are counted from the corner of the padding.
KERNEL unfold(const Sliding args) {
  constexpr int N = pack_length<T>;
  const int64 corner = -args.padding * (args.row_stride + args.column_stride);
  FOR_EACH(i, args.layout.packs) {
    const auto at = locate<4, N>(args.layout, i);
    V pixels[N];
    FOR_LANES(j, N) {
      const uint64 y = at.offset[2] + j * at.stride[2] - args.padding, x = at.offset[3] + j * at.stride[3] - args.padding;
      const bool inside = j < at.count && y < uint64(args.rows) && x < uint64(args.columns);
      pixels[j] = inside ? widen(args.src[corner + at.offset[1] + j * at.stride[1]]) : V(0);
    }
    store(args.dst + at.offset[0], at.stride[0], at.count, pixels);
  }
}

// sum_over_windows sets each pixel to the sum, over the windows that hold it, of term(start of its image
// in src, the window's position, the pixel's place in the window).
template <class F> DEVICE void sum_over_windows(const Sliding& args, F term) {
  const int64 stride = args.stride.value;
  FOR_EACH(i, args.layout.packs) {
    const auto at = locate<4>(args.layout, i);
    const int64 y = at.offset[2] + args.padding, x = at.offset[3] + args.padding;
    const int64 last_row = min(int64(args.stride.divide(y)), args.rows - 1);
    const int64 last_column = min(int64(args.stride.divide(x)), args.columns - 1);
    V sum = 0;
#pragma unroll 1
    for (int64 row = last_row, down = y - row * stride; row >= 0 && down < args.height; row--, down += stride) {
#pragma unroll 1
      for (int64 column = last_column, across = x - column * stride; column >= 0 && across < args.width;
           column--, across += stride) {
        sum += term(at.offset[1], row * args.columns + column, down * args.width + across);
      }
    }
    args.dst[at.offset[0]] = convert<T>(sum);
  }
}

KERNEL fold(const Sliding args) {
  sum_over_windows(args, [&](int64 image, int64 position, int64 place) {
    return widen(args.src[image + place * args.rows * args.columns + position]);
  });
}

KERNEL max_pool_grad(const Sliding args) {
  sum_over_windows(args, [&](int64 image, int64 position, int64 place) {
    return args.chosen[image + position] == place ? widen(args.src[image + position]) : V(0);
  });
}

// As in PyTorch, the first of the largest wins, or else the last NaN.
KERNEL max_pool(const Sliding args) {
  FOR_EACH(i, args.layout.packs) {
    const auto at = locate<2>(args.layout, i);
    const T* corner = args.src + at.offset[1];
    V best = widen(*corner);
    int32 chosen = 0, place = 0;
#pragma unroll 1
    for (int64 down = 0; down < args.height; down++) {
#pragma unroll 2
      for (int64 across = 0; across < args.width; across++, place++) {
        const V x = widen(corner[down * args.row_stride + across * args.column_stride]);
        if (x > best || x != x) best = x, chosen = place;
      }
    }
    args.dst[at.offset[0]] = convert<T>(best);
    if (args.chosen) args.chosen[at.offset[0]] = chosen;
  }
}
