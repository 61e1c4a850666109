// Copies between arrays whose neighbours lie along different axes. A tile passes through shared
// memory, so that both the reads and the writes coalesce. See transpose.go.
#include "layout.cuh"

constexpr int SIDE = 32, ROWS = BLOCK / SIDE;

// dst is contiguous along its rows, and src down its columns.
struct Transposition {
  T* dst;
  const T* src;
  int64 rows, columns, dst_row_stride, src_column_stride;
  Tiling tiles;  // of dst and src
};

KERNEL transpose(const Transposition args) {
  __shared__ T square[SIDE][SIDE + 1];  // the spare one spreads a column over the banks
  const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
#pragma unroll 1
  for (uint64 tile = blockIdx.x; tile < args.tiles.count; tile += gridDim.x) {
    const auto at = args.tiles.find<2, SIDE>(tile);
    FOR_LANES(j, SIDE / ROWS) {
      int64 row = at.top + x, column = at.left + y + j * ROWS;
      if (row < args.rows && column < args.columns) {
        square[x][y + j * ROWS] = args.src[at.matrix.offset[1] + column * args.src_column_stride + row];
      }
    }
    __syncthreads();
    FOR_LANES(j, SIDE / ROWS) {
      int64 row = at.top + y + j * ROWS, column = at.left + x;
      if (row < args.rows && column < args.columns) {
        args.dst[at.matrix.offset[0] + row * args.dst_row_stride + column] = square[y + j * ROWS][x];
      }
    }
    __syncthreads();
  }
}
