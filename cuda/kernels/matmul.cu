// The register-tiled matrix product, for any strides. See matmul.go.
#include "layout.cuh"

using V = Wrapping<Value<T>>;

// Factor is a, or b transposed: rows of length depth.
struct Factor {
  const T* data;
  int64 rows, row_stride, depth_stride;
};

struct Product {
  T* dst;
  Factor a, b;
  int64 depth;
  Tiling tiles;  // of dst, a and b
};

constexpr int QUAD = 4;   // elements that a thread moves at once
constexpr int SIDE = 16;  // the block is a square of threads
struct alignas(16) Quad { V lanes[QUAD]; };

// Panel is TILE rows of a factor, DEPTH deep, in shared memory: a quad for each thread.
template <int TILE> struct Panel {
  static constexpr int DEPTH = BLOCK * QUAD / TILE;
  Quad quads[DEPTH][TILE / QUAD + 1];  // the spare one spreads a column over the banks
};

// Feeder brings this thread's quad of each panel. Quads lie along the factor's shorter stride, so
// that loads coalesce whether or not it is transposed.
template <int TILE> struct Feeder {
  static constexpr int DEPTH = Panel<TILE>::DEPTH;
  const T* next;
  int64 stride, step;
  int row, k, rows_left;
  bool along_depth;
  Value<T> quad[QUAD];

  DEVICE Feeder(const Factor& f, int64 offset, int64 first_row) {
    along_depth = f.depth_stride <= f.row_stride;
    row = along_depth ? threadIdx.x / (DEPTH / QUAD) : threadIdx.x % (TILE / QUAD) * QUAD;
    k = along_depth ? threadIdx.x % (DEPTH / QUAD) * QUAD : threadIdx.x / (TILE / QUAD);
    rows_left = max(0ll, min(f.rows - first_row - row, int64(QUAD)));
    next = f.data + offset + (first_row + row) * f.row_stride + k * f.depth_stride;
    stride = along_depth ? f.depth_stride : f.row_stride;
    step = DEPTH * f.depth_stride;
  }

  DEVICE void fetch(int64 depth_left) {
    int deep = min(int(min(depth_left, int64(DEPTH))) - k, QUAD);
    int count = deep <= 0 || rows_left == 0 ? 0 : along_depth ? deep : rows_left;
    load(quad, next, stride, count);
    next += step;
  }

  DEVICE void put(Panel<TILE>& panel) const {
    if (along_depth) {
      FOR_LANES(j, QUAD) panel.quads[k + j][row / QUAD].lanes[row % QUAD] = quad[j];
    } else {
      panel.quads[k][row / QUAD] = {{V(quad[0]), V(quad[1]), V(quad[2]), V(quad[3])}};
    }
  }
};

// multiply gives each thread Q×Q squares of 4×4 results. While the block works on one pair of
// panels, the next pair is on its way from global memory.
template <int Q> DEVICE void multiply(const Product& args) {
  constexpr int TILE = SIDE * QUAD * Q, DEPTH = Panel<TILE>::DEPTH;
  __shared__ Panel<TILE> a_panels[2], b_panels[2];
  const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;

#pragma unroll 1
  for (uint64 tile = blockIdx.x; tile < args.tiles.count; tile += gridDim.x) {
    const auto at = args.tiles.find<3, TILE>(tile);
    Feeder<TILE> a(args.a, at.matrix.offset[1], at.top), b(args.b, at.matrix.offset[2], at.left);
    V sums[Q * QUAD][Q][QUAD] = {};

    a.fetch(args.depth);
    b.fetch(args.depth);
    int turn = 0;
#pragma unroll 1
    for (int64 depth_left = args.depth; depth_left > 0; depth_left -= DEPTH, turn ^= 1) {
      a.put(a_panels[turn]);
      b.put(b_panels[turn]);
      __syncthreads();
      a.fetch(depth_left - DEPTH);
      b.fetch(depth_left - DEPTH);
      FOR_LANES(k, DEPTH) {
        Quad rows[Q], columns[Q];
        FOR_LANES(q, Q) {
          rows[q] = a_panels[turn].quads[k][q * SIDE + y];
          columns[q] = b_panels[turn].quads[k][q * SIDE + x];
        }
        FOR_LANES(i, Q * QUAD) FOR_LANES(q, Q) FOR_LANES(j, QUAD) {
          sums[i][q][j] += rows[i / QUAD].lanes[i % QUAD] * columns[q].lanes[j];
        }
      }
    }
    __syncthreads();

    const int64 m = args.a.rows, n = args.b.rows;
    T* matrix = args.dst + at.matrix.offset[0];
    FOR_LANES(i, Q * QUAD) FOR_LANES(q, Q) {
      int64 row = at.top + (i / QUAD * SIDE + y) * QUAD + i % QUAD, column = at.left + (q * SIDE + x) * QUAD;
      if (row < m && column < n) store(matrix + row * n + column, 1, min(n - column, int64(QUAD)), sums[i][q]);
    }
  }
}

KERNEL tile64(const Product args) { multiply<1>(args); }

// 64 sums of 8 bytes would leave no registers, and integer products are too rare to be worth the PTX.
#if IS_float32 || IS_float16 || IS_bfloat16
KERNEL tile128(const Product args) { multiply<2>(args); }
#endif
