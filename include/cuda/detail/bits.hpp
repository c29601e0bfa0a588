// The intrinsics on integers, also those on two or four of them in a word.

#pragma once

#include "../vector_types.h"

#define LOCKSTEP_INTRINSIC LOCKSTEP_YIELDING __device__

// A function of OpenCL C, by its symbol.
#define LOCKSTEP_LIBRARY(symbol) __lockstep_library##symbol

extern "C" {
__device__ long long LOCKSTEP_LIBRARY(_Z6mul_hill)(long long, long long);
__device__ unsigned long long LOCKSTEP_LIBRARY(_Z6mul_himm)(unsigned long long, unsigned long long);
}

LOCKSTEP_INTRINSIC int __popc(unsigned x) { return __builtin_popcount(x); }
LOCKSTEP_INTRINSIC int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
LOCKSTEP_INTRINSIC int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
LOCKSTEP_INTRINSIC int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
LOCKSTEP_INTRINSIC int __ffs(int x) { return __builtin_ffs(x); }
LOCKSTEP_INTRINSIC int __ffsll(long long x) { return __builtin_ffsll(x); }
LOCKSTEP_INTRINSIC unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
LOCKSTEP_INTRINSIC unsigned long long __brevll(unsigned long long x) {
    return __builtin_bitreverse64(x);
}

// The `offset`th bit that is set, counted from `base` in the direction of its sign.
LOCKSTEP_INTRINSIC unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0)
        return mask >> base & 1 ? base : ~0u;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step)
        if (mask >> bit & 1 && (offset -= step) == 0)
            return bit;
    return ~0u;
}

LOCKSTEP_INTRINSIC unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    const auto chosen = [=](unsigned index) {
        const unsigned selector = selectors >> 4 * index;
        return ((selector & 4 ? high : low) >> 8 * (selector & 3) & 255) << 8 * index;
    };
    return chosen(0) | chosen(1) | chosen(2) | chosen(3);
}

LOCKSTEP_INTRINSIC unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshl(high, low, shift);
}
LOCKSTEP_INTRINSIC unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshr(high, low, shift);
}
LOCKSTEP_INTRINSIC unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
LOCKSTEP_INTRINSIC unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

LOCKSTEP_INTRINSIC unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xffffff) * (y & 0xffffff);
}
LOCKSTEP_INTRINSIC int __mul24(int x, int y) {
    return unsigned(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8);
}
LOCKSTEP_INTRINSIC int __mulhi(int x, int y) { return long(x) * y >> 32; }
LOCKSTEP_INTRINSIC unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long)x * y >> 32; }
LOCKSTEP_INTRINSIC long long __mul64hi(long long x, long long y) {
    return LOCKSTEP_LIBRARY(_Z6mul_hill)(x, y);
}
LOCKSTEP_INTRINSIC unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return LOCKSTEP_LIBRARY(_Z6mul_himm)(x, y);
}
LOCKSTEP_INTRINSIC int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
LOCKSTEP_INTRINSIC int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
LOCKSTEP_INTRINSIC unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
LOCKSTEP_INTRINSIC unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
LOCKSTEP_INTRINSIC unsigned __usad(unsigned x, unsigned y, unsigned sum) {
    return sum + (x < y ? y - x : x - y);
}
LOCKSTEP_INTRINSIC unsigned __sad(int x, int y, unsigned sum) {
    return sum + (x < y ? unsigned(y) - x : unsigned(x) - y);
}

namespace lockstep {

template <class Part> __device__ int part(unsigned word, unsigned index) {
    return Part(word >> 8 * sizeof(Part) * index);
}

template <class Part> __device__ int clamped(int x) {
    constexpr int most = (1 << (8 * sizeof(Part) - __is_signed(Part))) - 1,
                  least = __is_signed(Part) ? ~most : 0;
    return x < least ? least : x > most ? most : x;
}

// Combines each pair of parts. The results are put side by side, or else added up.
template <class Part, bool Adds, unsigned Index = 0, class Combine>
__device__ unsigned by_parts(unsigned x, unsigned y, Combine combine) {
    constexpr unsigned bits = 8 * sizeof(Part);
    const unsigned own = combine(part<Part>(x, Index), part<Part>(y, Index));
    const unsigned placed = Adds ? own : (own & ((1u << bits) - 1)) << bits * Index;
    if constexpr (Index + 1 < 32 / bits)
        return placed + by_parts<Part, Adds, Index + 1>(x, y, combine);
    else
        return placed;
}

} // namespace lockstep

// `result` may use the parts `a` and `b`, and their type `Part`.
#define LOCKSTEP_PARTS(name, T, adds, result)                                                      \
    LOCKSTEP_INTRINSIC unsigned name(unsigned x, unsigned y = 0) {                                 \
        using Part = T;                                                                            \
        return lockstep::by_parts<Part, adds>(x, y, [](int a, int b) -> int { return result; });   \
    }
#define LOCKSTEP_UNSIGNED(name, adds, result)                                                      \
    LOCKSTEP_PARTS(name##2, unsigned short, adds, result)                                          \
    LOCKSTEP_PARTS(name##4, unsigned char, adds, result)
#define LOCKSTEP_SIGNED(name, adds, result)                                                        \
    LOCKSTEP_PARTS(name##2, short, adds, result) LOCKSTEP_PARTS(name##4, signed char, adds, result)
#define LOCKSTEP_EITHER(name, adds, result)                                                        \
    LOCKSTEP_SIGNED(name##s, adds, result) LOCKSTEP_UNSIGNED(name##u, adds, result)
#define LOCKSTEP_ORDER(name, sign)                                                                 \
    LOCKSTEP_EITHER(__vset##name, false, a sign b) LOCKSTEP_EITHER(__vcmp##name, false, -(a sign b))

LOCKSTEP_UNSIGNED(__vadd, false, a + b)
LOCKSTEP_UNSIGNED(__vsub, false, a - b)
LOCKSTEP_SIGNED(__vneg, false, -a)
LOCKSTEP_SIGNED(__vabs, false, a < 0 ? -a : a)
LOCKSTEP_SIGNED(__vnegss, false, lockstep::clamped<Part>(-a))
LOCKSTEP_SIGNED(__vabsss, false, lockstep::clamped<Part>(a < 0 ? -a : a))
LOCKSTEP_SIGNED(__vaddss, false, lockstep::clamped<Part>(a + b))
LOCKSTEP_SIGNED(__vsubss, false, lockstep::clamped<Part>(a - b))
LOCKSTEP_UNSIGNED(__vaddus, false, lockstep::clamped<Part>(a + b))
LOCKSTEP_UNSIGNED(__vsubus, false, lockstep::clamped<Part>(a - b))
LOCKSTEP_UNSIGNED(__vhaddu, false, (a + b) >> 1)
LOCKSTEP_EITHER(__vavg, false, (a + b + (a + b >= 0)) >> 1)
LOCKSTEP_EITHER(__vmin, false, a < b ? a : b)
LOCKSTEP_EITHER(__vmax, false, a < b ? b : a)
LOCKSTEP_EITHER(__vabsdiff, false, a < b ? b - a : a - b)
LOCKSTEP_EITHER(__vsad, true, a < b ? b - a : a - b)
LOCKSTEP_UNSIGNED(__vseteq, false, a == b)
LOCKSTEP_UNSIGNED(__vsetne, false, a != b)
LOCKSTEP_UNSIGNED(__vcmpeq, false, -(a == b))
LOCKSTEP_UNSIGNED(__vcmpne, false, -(a != b))
LOCKSTEP_ORDER(lt, <)
LOCKSTEP_ORDER(le, <=)
LOCKSTEP_ORDER(gt, >)
LOCKSTEP_ORDER(ge, >=)

#undef LOCKSTEP_ORDER
#undef LOCKSTEP_EITHER
#undef LOCKSTEP_SIGNED
#undef LOCKSTEP_UNSIGNED
#undef LOCKSTEP_PARTS

#define LOCKSTEP_DOTS(T, Byte, Short, Bytes)                                                       \
    LOCKSTEP_INTRINSIC T __dp4a(T x, T y, T sum) {                                                 \
        return sum + lockstep::by_parts<Byte, true>(x, y, [](int a, int b) { return a * b; });     \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T __dp4a(Bytes x, Bytes y, T sum) {                                         \
        return __dp4a(__builtin_bit_cast(T, x), __builtin_bit_cast(T, y), sum);                    \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T __dp2a_lo(T x, T y, T sum) {                                              \
        using lockstep::part;                                                                      \
        return unsigned(sum) + part<Short>(x, 0) * part<Byte>(y, 0) +                              \
               part<Short>(x, 1) * part<Byte>(y, 1);                                               \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T __dp2a_hi(T x, T y, T sum) { return __dp2a_lo(x, y >> 16, sum); }

LOCKSTEP_DOTS(int, signed char, short, char4)
LOCKSTEP_DOTS(unsigned, unsigned char, unsigned short, uchar4)

#undef LOCKSTEP_DOTS
