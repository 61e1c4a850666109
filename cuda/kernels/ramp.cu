// Evenly spaced numbers.
#include "layout.cuh"

struct Ramp {
  T* dst;
  uint64 count;
  float64 start, step;
};

// The intrinsics keep the compiler from fusing the two roundings, which the CPU does not.
KERNEL ramp(const Ramp args) {
  FOR_EACH(i, args.count) args.dst[i] = convert<T>(__dadd_rn(args.start, __dmul_rn(i, args.step)));
}
