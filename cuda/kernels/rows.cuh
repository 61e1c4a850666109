// Shares the rows of a matrix among teams of threads. See rows.go.
#pragma once
#include "layout.cuh"

constexpr int WARP = 32, WARPS = BLOCK / WARP;
constexpr uint32 WHOLE_WARP = 0xffffffff;

// Rows gives each row to a team: part of a warp, a warp, or the whole block.
struct Rows {
  uint64 count, length;
  uint64 team_bits;  // log2 of the threads in a team

  DEVICE uint32 team() const { return 1u << uint32(team_bits); }
  DEVICE uint32 lane() const { return threadIdx.x & (team() - 1); }

  // for_each calls f(row, n). Every thread of the block takes every turn, because teams wait for each
  // other: a team past the last row gets row 0 and n = 0, and the others n = length.
  template <class F> DEVICE void for_each(F f) const {
    const uint32 teams = BLOCK >> uint32(team_bits);
#pragma unroll 1
    for (uint64 first = uint64(blockIdx.x) * teams; first < count; first += uint64(gridDim.x) * teams) {
      const uint64 row = first + (threadIdx.x >> uint32(team_bits));
      f(row < count ? row : 0, row < count ? length : 0);
    }
  }

  // for_packs calls f(column, count) for this thread's packs among the first n elements of a row. A
  // thread gets the same packs in each pass, so a result may replace its input.
  template <int N, class F> DEVICE void for_packs(uint64 n, F f) const {
#pragma unroll 1
    for (uint64 column = lane() * N; column < n; column += team() * N) f(column, int(min(n - column, uint64(N))));
  }

  // merge gives every thread of a team the same combination of their values.
  template <class V, class F> DEVICE V merge(V x, F op) const {
#pragma unroll 1
    for (uint32 distance = 1; distance < min(team(), WARP); distance *= 2) {
      x = op(x, __shfl_xor_sync(WHOLE_WARP, x, distance));
    }
    if (team() <= WARP) return x;
    __shared__ V of_warp[WARPS];
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = x;
    __syncthreads();
    x = of_warp[0];
    FOR_LANES(w, WARPS - 1) x = op(x, of_warp[w + 1]);
    __syncthreads();
    return x;
  }

  template <class V> DEVICE V sum(V x) const {
    return merge(x, [](V a, V b) { return a + b; });
  }
};
