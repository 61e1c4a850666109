// Finds elements in strided arrays, and moves them a pack at a time. See layout.go.
#pragma once
#include "types.cuh"

constexpr int MAX_RANK = 12;
constexpr int MAX_OPERANDS = 4;

// Divisor divides by multiplying: a GPU has no instruction for integer division.
struct Divisor {
  uint64 value, magic, shift;
  DEVICE uint64 divide(uint64 n) const { return (__umul64hi(n, magic) + n) >> uint32(shift); }
};

struct Axis {
  Divisor size;
  int64 stride[MAX_OPERANDS];
};

// Layout walks several arrays of one shape together. Axis 0 is the innermost, and is cut into packs.
struct Layout {
  uint64 rank;
  uint64 packs;   // in all
  uint64 length;  // of axis 0, in elements
  Axis axes[MAX_RANK];
};

// Place is where one pack lies in each of K arrays.
template <int K> struct Place {
  int64 offset[K], stride[K];
  int count;  // of elements: the last pack of a row may be short
};

template <int K, int N = 1> DEVICE Place<K> locate(const Layout& layout, uint64 pack) {
  Place<K> place;
  uint64 rest = layout.axes[0].size.divide(pack);
  uint64 column = (pack - rest * layout.axes[0].size.value) * N;
  place.count = min(layout.length - column, uint64(N));
#pragma unroll
  for (int k = 0; k < K; k++) {
    place.stride[k] = layout.axes[0].stride[k];
    place.offset[k] = column * place.stride[k];
  }
#pragma unroll 1
  for (int a = 1; a < int(layout.rank); a++) {
    uint64 next = layout.axes[a].size.divide(rest);
    uint64 index = rest - next * layout.axes[a].size.value;
#pragma unroll
    for (int k = 0; k < K; k++) place.offset[k] += index * layout.axes[a].stride[k];
    rest = next;
  }
  return place;
}

// Tile is one square of a matrix in each of K arrays.
template <int K> struct Tile {
  Place<K> matrix;
  int64 top, left;
};

// Tiling cuts each matrix of a batch into square tiles.
struct Tiling {
  uint64 count;
  Divisor per_matrix, across;
  Layout batch;

  template <int K, int SIDE> DEVICE Tile<K> find(uint64 tile) const {
    uint64 matrix = per_matrix.divide(tile), within = tile - matrix * per_matrix.value;
    uint64 down = across.divide(within);
    return {locate<K>(batch, matrix), int64(down * SIDE), int64((within - down * across.value) * SIDE)};
  }
};

// FOR_EACH shares the numbers below n among all the threads of the grid.
#define FOR_EACH(i, n) \
  _Pragma("unroll 1") for (uint64 i = uint64(blockIdx.x) * BLOCK + threadIdx.x; i < (n); i += uint64(gridDim.x) * BLOCK)

// FOR_LANES is unrolled, so that the arrays that it indexes stay in registers.
#define FOR_LANES(j, n) _Pragma("unroll") for (int j = 0; j < (n); j++)

// pack_length is how many elements of the wider type fill 128 bits.
template <class A, class B = A> constexpr int pack_length = 16 / (sizeof(A) > sizeof(B) ? sizeof(A) : sizeof(B));

// Pack is N adjacent elements, which move as the widest words that they fill.
template <class E, int N> union Pack {
  static constexpr int BYTES = sizeof(E) * N;
  using Word = Choose<BYTES >= 16, uint4, Choose<BYTES == 8, uint2, Choose<BYTES == 4, uint32, uint16>>>;
  static constexpr int WORDS = BYTES / sizeof(Word);

  Word words[WORDS];
  E elements[N];

  static DEVICE bool fits(const E* p, int64 stride, int count) {
    return stride == 1 && count == N && uint64(p) % sizeof(Word) == 0;
  }
};

// load reads count elements, and sets the other lanes to zero.
template <class E, int N> DEVICE void load(Value<E> (&v)[N], const E* p, int64 stride, int count) {
  using P = Pack<E, N>;
  if (P::fits(p, stride, count)) {
    P pack;
    FOR_LANES(w, P::WORDS) pack.words[w] = reinterpret_cast<const typename P::Word*>(p)[w];
    FOR_LANES(j, N) v[j] = widen(pack.elements[j]);
  } else {
    FOR_LANES(j, N) v[j] = j < count ? widen(p[j * stride]) : Value<E>(0);
  }
}

template <class E, class V, int N> DEVICE void store(E* p, int64 stride, int count, const V (&v)[N]) {
  using P = Pack<E, N>;
  P pack;
  FOR_LANES(j, N) pack.elements[j] = convert<E>(v[j]);
  if (P::fits(p, stride, count)) {
    // The compiler would split some plain stores, to share their tails with the other branch.
    FOR_LANES(w, P::WORDS) __stwb(reinterpret_cast<typename P::Word*>(p) + w, pack.words[w]);
  } else {
    FOR_LANES(j, N) if (j < count) p[j * stride] = pack.elements[j];
  }
}
