// Picks from one array or the other.
#include "elementwise.cuh"

KERNEL where(const Elementwise args) {
  constexpr int N = pack_length<T>;
  FOR_EACH(i, args.layout.packs) {
    auto at = locate<4, N>(args.layout, i);
    uint8 condition[N];
    Value<T> a[N], b[N];
    args.read<uint8>(condition, 1, at);
    args.read<T>(a, 2, at);
    args.read<T>(b, 3, at);
    FOR_LANES(j, N) a[j] = condition[j] ? a[j] : b[j];
    args.write<T>(a, at);
  }
}
