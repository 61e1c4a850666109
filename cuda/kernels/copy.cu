// Copies, conversions and fills, with T as the type of the result.
#include "elementwise.cuh"

template <class From> DEVICE void copy(const Elementwise& args) {
  constexpr int N = pack_length<T, From>;
  FOR_EACH(i, args.layout.packs) {
    auto at = locate<2, N>(args.layout, i);
    Value<From> x[N];
    args.read<From>(x, 1, at);
    args.write<T>(x, at);
  }
}

KERNEL from_float32(const Elementwise args) { copy<float32>(args); }
KERNEL from_float64(const Elementwise args) { copy<float64>(args); }
KERNEL from_float16(const Elementwise args) { copy<float16>(args); }
KERNEL from_bfloat16(const Elementwise args) { copy<bfloat16>(args); }
KERNEL from_int32(const Elementwise args) { copy<int32>(args); }
KERNEL from_int64(const Elementwise args) { copy<int64>(args); }
KERNEL from_uint8(const Elementwise args) { copy<uint8>(args); }
KERNEL from_bool(const Elementwise args) { copy<bool>(args); }
