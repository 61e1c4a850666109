// A stable sort of each row: tiles are sorted in shared memory, then merged in pairs. See sort.go.
#include "layout.cuh"

constexpr int TILE = 1024;

struct Sorting {
  T* values;
  int64* indices;
  const T* from_values;
  const int64* from_indices;
  uint64 descending;
  uint64 run_bits;  // log2 of the length of the sorted runs that sort_tiles makes, or that merge is given
  int64 stride;     // along a row of the source
  Divisor length;   // of a row
  Divisor runs;     // in a row, after sort_tiles
  Layout rows;      // of the result, and of the source
};

DEVICE bool before(const Sorting& args, T a, T b) {
  return args.descending ? above(widen(a), widen(b)) : above(widen(b), widen(a));
}

// sort_tiles is a bitonic sort, made stable by breaking ties by position. Short rows share a tile.
KERNEL sort_tiles(const Sorting args) {
  __shared__ T keys[TILE];
  __shared__ uint16 places[TILE];
  constexpr uint16 PADDING = TILE;
  const int bits = args.run_bits, run = 1 << bits;
  const uint64 slots = args.rows.packs * args.runs.value << bits;

#pragma unroll 1
  for (uint64 first = uint64(blockIdx.x) * TILE; first < slots; first += uint64(gridDim.x) * TILE) {
    const int used = min(slots - first, uint64(TILE));
    auto row_of = [&](int i) { return args.runs.divide((first + i) >> bits); };
    auto column_of = [&](int i) { return first + i - (row_of(i) * args.runs.value << bits); };

#pragma unroll 1
    for (int i = threadIdx.x; i < used; i += BLOCK) {
      bool real = column_of(i) < args.length.value;
      keys[i] = real ? args.from_values[locate<2>(args.rows, row_of(i)).offset[1] + column_of(i) * args.stride] : T{};
      places[i] = real ? i & (run - 1) : PADDING;
    }
    __syncthreads();

#pragma unroll 1
    for (int size = 2; size <= run; size *= 2) {
#pragma unroll 1
      for (int gap = size / 2; gap > 0; gap /= 2) {
#pragma unroll 1
        for (int pair = threadIdx.x; pair < used / 2; pair += BLOCK) {
          int i = 2 * pair - (pair & (gap - 1));
          int j = gap == size / 2 ? i ^ (size - 1) : i + gap;
          T a = keys[i], b = keys[j];
          uint16 p = places[i], q = places[j];
          bool tied = p == PADDING || q == PADDING || !(before(args, a, b) || before(args, b, a));
          if (tied ? q < p : before(args, b, a)) keys[i] = b, keys[j] = a, places[i] = q, places[j] = p;
        }
        __syncthreads();
      }
    }

#pragma unroll 1
    for (int i = threadIdx.x; i < used; i += BLOCK) {
      uint64 column = column_of(i), to = row_of(i) * args.length.value + column;
      if (column < args.length.value) {
        args.values[to] = keys[i];
        args.indices[to] = (column >> bits << bits) + places[i];
      }
    }
    __syncthreads();
  }
}

// merge moves each element past those of the neighbouring run that belong before it.
KERNEL merge(const Sorting args) {
  const uint64 length = args.length.value, run = 1ull << uint32(args.run_bits);
  FOR_EACH(i, args.rows.packs * length) {
    const uint64 row = args.length.divide(i) * length, column = i - row;
    const bool second = column & run;
    const uint64 other = min((column ^ run) & ~(run - 1), length);
    const T key = args.from_values[i];
    uint64 low = other, high = min(other + run, length);
    while (low < high) {
      uint64 middle = (low + high) / 2;
      T probe = args.from_values[row + middle];
      if (second ? !before(args, key, probe) : before(args, probe, key)) low = middle + 1;
      else high = middle;
    }
    const uint64 to = row + (column & ~run) + (low - other);
    args.values[to] = key;
    args.indices[to] = args.from_indices[i];
  }
}
