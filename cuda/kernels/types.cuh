// The element types, under the names that device.DType prints, and the conversions between them.
// Each .cu file is compiled once for each type that it serves, with T standing for that type.
#pragma once

#define DEVICE __device__ __forceinline__

// Every kernel takes one struct of 8-byte words, which has a twin in Go, and runs BLOCK threads.
constexpr int BLOCK = 256;
#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)

using float32 = float;
using float64 = double;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using uint64 = unsigned long long;
struct float16 { uint16 bits; };
struct bfloat16 { uint16 bits; };

using T = ELEMENT;

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

template <bool first, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool first, class A, class B> using Choose = typename Choice<first, A, B>::Type;

template <class E> constexpr bool is_half = same<E, float16> || same<E, bfloat16>;
template <class E> constexpr bool is_float = is_half<E> || same<E, float32> || same<E, float64>;

// Value<E> is the type in which elements of type E are computed.
template <class E> using Value = Choose<is_half<E>, float32, E>;

// Wrapping<V> is V, or for integers an unsigned type, in which overflow is defined.
template <class V> using Wrapping = Choose<is_float<V>, V, Choose<sizeof(V) == 8, uint64, uint32>>;

template <class E> DEVICE Value<E> widen(E x) {
  if constexpr (same<E, float16>) {
    float32 y;
    asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits));
    return y;
  } else if constexpr (same<E, bfloat16>) {
    return __uint_as_float(uint32(x.bits) << 16);
  } else {
    return x;
  }
}

// convert follows PyTorch, which reaches the half floats through float32, and uint8 through int64.
template <class E, class V> DEVICE E convert(V x) {
  if constexpr (same<E, float16>) {
    float16 y;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(float32(x)));
    return y;
  } else if constexpr (same<E, bfloat16>) {
    // Only sm_80 and later have an instruction for this.
    uint32 bits = __float_as_uint(float32(x));
    return {uint16(x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
  } else if constexpr (same<E, uint8>) {
    return uint8(int64(x));
  } else {
    return E(x);
  }
}

// above orders numbers with NaN as the largest.
template <class V> DEVICE bool above(V a, V b) { return a > b || (a != a && b == b); }
