// Intrinsics, beside the host's arithmetic in each mode of rounding.
// flags: -O1 -Xarch_host -frounding-math

#include <cfenv>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <random>

#include "expect.hpp"

template <class T> bool same(T x, T y) {
    return std::memcmp(&x, &y, sizeof x) == 0 || (x != x && y != y);
}

constexpr int count = 4096, modes[4] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};

// Each triple of special values, and then random ones of nearby and of all sizes.
template <class T> T *operands() {
    using limits = std::numeric_limits<T>;
    const T special[] = {0,
                         -T(0),
                         1,
                         -3,
                         T(0.1),
                         limits::max(),
                         limits::lowest(),
                         limits::min(),
                         limits::denorm_min(),
                         limits::infinity(),
                         limits::quiet_NaN()};
    std::mt19937 random(1);
    T *all = zeros<T>(3 * count);
    for (int index = 0; index < 3 * count; index++) {
        const int triple = index / 3, divisor = index % 3 == 0 ? 1 : index % 3 == 1 ? 11 : 121;
        const int range = triple % 2 ? 8 : 2 * limits::max_exponent;
        const T drawn = std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random),
                                   int(random() % range) - range / 2);
        all[index] = triple < 1331 ? special[triple / divisor % 11] : drawn;
    }
    return all;
}

// `call` has the arguments in terms of `x`, `y` and `z`, and `exact` is the host's expression.
#define ROUNDS(T, Result, name, call, exact, applies)                                              \
    {                                                                                              \
        const T *in = operands<T>();                                                               \
        Result *out = zeros<Result>(4 * count);                                                    \
        run(count / 64, 64, [=] __device__(int at) {                                               \
            [[maybe_unused]] const T x = in[3 * at], y = in[3 * at + 1], z = in[3 * at + 2];       \
            out[4 * at] = name##_rn call, out[4 * at + 1] = name##_rz call;                        \
            out[4 * at + 2] = name##_ru call, out[4 * at + 3] = name##_rd call;                    \
        });                                                                                        \
        for (int at = 0; at < 4 * count; at++) {                                                   \
            [[maybe_unused]] volatile T x = in[at / 4 * 3], y = in[at / 4 * 3 + 1],                \
                                        z = in[at / 4 * 3 + 2];                                    \
            std::fesetround(modes[at % 4]);                                                        \
            volatile Result wanted = exact;                                                        \
            std::fesetround(FE_TONEAREST);                                                         \
            if ((applies) && !same<Result>(out[at], wanted) && failures() < 20)                    \
                std::fprintf(stderr, "%s %d: %a %a %a\n", #name, at % 4, double(x), double(y),     \
                             double(z));                                                           \
            expect(!(applies) || same<Result>(out[at], wanted));                                   \
        }                                                                                          \
    }

void rounding(){
    ROUNDS(float, float, __fadd, (x, y), x + y,
           true) ROUNDS(float, float, __fsub, (x, y), x - y,
                        true) ROUNDS(float, float, __fmul, (x, y), x *y,
                                     true) ROUNDS(float, float, __fdiv, (x, y), x / y, true)
        ROUNDS(float, float, __frcp, (x), 1 / x,
               true) ROUNDS(float, float, __fsqrt, (x), std::sqrt(x),
                            true) ROUNDS(float, float, __fmaf, (x, y, z), std::fma(x, y, z),
                                         true) ROUNDS(double, double, __dadd, (x, y), x + y, true)
            ROUNDS(double, double, __dmul, (x, y), x *y, true)
                ROUNDS(double, double, __ddiv, (x, y), x / y, true)
                    ROUNDS(double, double, __dsqrt, (x), std::sqrt(x), true)
                        ROUNDS(double, double, __fma, (x, y, z), std::fma(x, y, z), true)
                            ROUNDS(double, float, __double2float, (x), float(x), true)
                                ROUNDS(float, int, __float2int, (x),
                                       x != x         ? 0
                                       : x >= 0x1p31f ? INT_MAX
                                       : x < -0x1p31f ? INT_MIN
                                                      : int(std::lrint(x)),
                                       true) ROUNDS(double, unsigned, __double2uint, (x),
                                                    x != x          ? 1u << 31
                                                    : x >= UINT_MAX ? UINT_MAX
                                                    : x < 0         ? 0
                                                                    : unsigned(std::lrint(x)),
                                                    true) ROUNDS(float, long long, __float2ll, (x),
                                                                 x != x || x < -0x1p63f ? LLONG_MIN
                                                                 : x >= 0x1p63f ? LLONG_MAX
                                                                                : std::llrint(x),
                                                                 true)
                                    ROUNDS(double, float, __ll2float, ((long long)(x * 0x1p58)),
                                           float((long long)(x * 0x1p58)), std::fabs(x) < 16)
                                        ROUNDS(double, float, __uint2float,
                                               (unsigned(fabs(x) * 0x1p28)),
                                               float(long(std::fabs(x) * 0x1p28)),
                                               std::fabs(x) < 16)}

// The device computes `expression` from a zero that the compiler cannot see.
#define GIVES(expression, wanted)                                                                  \
    {                                                                                              \
        run(1, 1, [=] __device__(int zero) { *result = double(expression); });                     \
        expect(*result == double(wanted));                                                         \
    }
#define NEARLY(expression, wanted, error)                                                          \
    {                                                                                              \
        run(1, 1, [=] __device__(int zero) { *result = expression; });                             \
        expect(std::fabs(*result / (wanted) - 1) < error);                                         \
    }

void integers(double *result) {
    GIVES(__clz(zero) + __clzll(zero + 1) + __ffs(zero) + __ffsll(1ll << (40 + zero)), 32 + 63 + 41)
    GIVES(__popcll(~0ull << zero) + (__brevll(zero + 1) >> 60), 72)
    GIVES(__fns(0xf0f0 + zero, 5, 4) + 100 * __fns(0xf0f0 + zero, 11, -2), 12 + 600)
    GIVES(__byte_perm(0x33221100 + zero, 0x77665544, 0x7250), 0x77225500)
    GIVES(__funnelshift_r(0x89abcdef, 0x01234567, 40 + zero), 0x6789abcd)
    GIVES(__funnelshift_lc(5, 6, 40 + zero) + __funnelshift_rc(5, 60, 32 + zero), 65)
    GIVES(__mul24(0x01fffffe + zero, 3), -6)
    GIVES(__umul24(0xff000002 + zero, 3), 6)
    GIVES(__mulhi(INT_MIN + zero, 6) + __mul64hi(LLONG_MIN + zero, 8), -7)
    GIVES(__umul64hi(~0ull + zero, 10), 9)
    GIVES(__hadd(INT_MAX + zero, INT_MAX - 1) - __rhadd(INT_MAX + zero, INT_MAX - 1), -1)
    GIVES(__sad(-5 + zero, 7, 1) + __usad(5u + zero, 7, 1), 16)
    GIVES(__dp4a(int(0xff02fe04) + zero, 0x01020304, 100), 100 + 16 - 6 + 4 - 1)
    GIVES(__dp2a_hi(0x00020003u + zero, 0x0504ffffu, 1u), 23)
    GIVES(__vaddss4(0x7f80017f + zero, 0x01ff0180), 0x7f8002ff)
    GIVES(__vsubus2(0x00050100 + zero, 0x00060001), 0xff)
    GIVES(__vcmpgts4(0x01ff0203 + zero, 0x00000202), 0xff0000ff)
    GIVES(__vavgs2(0xfffd0003 + zero, 0), 0xfffe0002)
    GIVES(__vsadu4(0x01020304 + zero, 0x04030201), 8)
    GIVES(__vabs4(0x80ff017f + zero), 0x8001017f)
    GIVES(min(-1 + zero, 5u) + max(2.5f + zero, NAN), 7.5)
}

void math(double *result) {
    GIVES(__saturatef(NAN + zero) + __saturatef(0.25f + zero) + __saturatef(7.f + zero), 1.25)
    GIVES(__hiloint2double(__double2hiint(1.1 + zero), __double2loint(1.1 + zero)), 1.1)
    GIVES(sinpif(2.5f + zero) + cospi(1.0 + zero) + rsqrtf(4.f + zero) + norm3df(2, 3, 6 + zero),
          7.5)
    NEARLY(erfinv(0.3 + zero), 0.2724627147267543, 1e-14)
    NEARLY(erfinvf(-0.999f + zero), -2.3267567, 1e-5)
    NEARLY(erfcinv(1e-200 + zero), 21.37478304902626, 1e-14)
    NEARLY(normcdfinv(0.975 + zero), 1.959963984540054, 1e-14)
    NEARLY(normcdf(-3.0 + zero), 0.0013498980316300945, 1e-14)
    NEARLY(erfcx(30.0 + zero), 0.018795888861416751, 1e-14)
    NEARLY(erfcx(2.0 + zero), 0.25539567631050574, 1e-14)
    NEARLY(__expf(1.f + zero) * __logf(8.f + zero) * __powf(2.f + zero, 0.5f), 7.993850, 1e-5)
    NEARLY(std::pow(2.f + zero, 3.f) + std::abs(-2l + zero) + sqrt(4.0 + zero) + exp10f(1 + zero),
           22, 1e-6)
}

void assembly(double *result) {
    unsigned *words = zeros<unsigned>(12);
    words[0] = 0x89abcdef;
    run(1, 1, [=] __device__(int zero) {
        const unsigned x = words[0];
        asm("bfe.s32 %0, %1, 4, 8;" : "=r"(words[1]) : "r"(x));
        asm("bfi.b32 %0, %1, %2, %3, 12;" : "=r"(words[2]) : "r"(0x123), "r"(x), "r"(24 + zero));
        asm("prmt.b32 %0, %1, %2, 0x8413;" : "=r"(words[3]) : "r"(x), "r"(0x55));
        asm("lop3.b32 %0, %1, %2, %3, %4;"
            : "=r"(words[4])
            : "r"(x), "r"(0xff00), "r"(1), "n"(0xea));
        asm("{ .reg .pred p; setp.lt.s32 p, %1, 0; @p bra DONE%=; mov.u32 %0, 7;\n DONE%=: add.u32 "
            "%0, %0, 1; }"
            : "+r"(words[5])
            : "r"(x));
        asm("add.cc.u32 %0, %2, %2;\n\taddc.u32 %1, 10, 0;"
            : "=&r"(words[6]), "=r"(words[7])
            : "r"(x));
        unsigned long long joined;
        asm("mov.b64 %0, {%1, %2};" : "=l"(joined) : "r"(1), "r"(x));
        asm volatile("st.global.cg.v2.u32 [%0+8], {%1, %2};"
                     :
                     : "l"(words + 6), "r"(unsigned(joined >> 32)), "r"(3)
                     : "memory");
        asm volatile("ld.global.nc.s8 %0, [%1];" : "=r"(words[10]) : "l"(words));
        asm("cvt.rni.s32.f32 %0, %1;" : "=r"(words[11]) : "f"(-2.5f + zero));
        float power;
        asm("{ .reg .f32 t; ex2.approx.ftz.f32 t, %1; fma.rn.f32 %0, t, 0f40000000, 0.5; }"
            : "=f"(power)
            : "f"(3.f + zero));
        *result = power;
    });
    const unsigned wanted[] = {0x89abcdef, 0xffffffde, 0x23abcdef, 0xff55cd89, 0xcd01,     1,
                               0x13579bde, 11,         0x89abcdef, 3,          0xffffffef, -2u};
    for (int index = 0; index < 12; index++)
        expect(words[index] == wanted[index]);
    expect(*result == 16.5);
}

void atomics() {
    unsigned *counts = zeros<unsigned>(4);
    double *sum = zeros<double>();
    long long *least = zeros<long long>();
    run(4, 100, [=] __device__(int thread) {
        atomicInc(&counts[0], 6), atomicDec(&counts[1], 6);
        atomicOr(&counts[2], 1u << thread % 20), atomicAdd_system(&counts[3], 2);
        atomicAdd(sum, 0.5), atomicMin(least, -1ll - thread);
    });
    expect(counts[0] == 1 && counts[1] == 6 && counts[2] == 0xfffff && counts[3] == 800);
    expect(*sum == 200 && *least == -400);
}

int main() {
    double *result = zeros<double>();
    rounding();
    integers(result);
    math(result);
    assembly(result);
    atomics();
    return failures();
}
