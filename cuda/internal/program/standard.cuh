// What device code uses from the standard headers. It is apart from the prelude because code
// written for NVRTC includes nothing, and declares these names itself.
#ifndef GOREPL_STANDARD
#define GOREPL_STANDARD

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned long ulong;

#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LLONG_MAX
#define INT64_MIN LLONG_MIN
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##LL
#define UINT64_C(n) n##ULL
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::uintptr_t;

template <class T> struct numeric_limits;
#define GOREPL_LIMITS(T, MIN, LOWEST, MAX, EPSILON, INF, NOT_A_NUMBER) \
  template <> struct numeric_limits<T> {                               \
    static constexpr T min() { return MIN; }                           \
    static constexpr T lowest() { return LOWEST; }                     \
    static constexpr T max() { return MAX; }                           \
    static constexpr T epsilon() { return EPSILON; }                   \
    static constexpr T infinity() { return INF; }                      \
    static constexpr T quiet_NaN() { return NOT_A_NUMBER; }            \
  };
GOREPL_LIMITS(float, FLT_MIN, -FLT_MAX, FLT_MAX, FLT_EPSILON, INFINITY, NAN)
GOREPL_LIMITS(double, DBL_MIN, -DBL_MAX, DBL_MAX, DBL_EPSILON, HUGE_VAL, NAN)
GOREPL_LIMITS(int, INT_MIN, INT_MIN, INT_MAX, 0, 0, 0)
GOREPL_LIMITS(long, LONG_MIN, LONG_MIN, LONG_MAX, 0, 0, 0)
GOREPL_LIMITS(long long, LLONG_MIN, LLONG_MIN, LLONG_MAX, 0, 0, 0)
GOREPL_LIMITS(unsigned, 0, 0, UINT_MAX, 0, 0, 0)
GOREPL_LIMITS(unsigned long, 0, 0, ULONG_MAX, 0, 0, 0)
GOREPL_LIMITS(unsigned long long, 0, 0, ULLONG_MAX, 0, 0, 0)
}  // namespace std

#endif
