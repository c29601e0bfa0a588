// A narrow float and its pair, with their functions. It is included once for each format, with:
//
// | Macro | For half |
// |---|---|
// | `LOCKSTEP_ONE`, `LOCKSTEP_TWO` | `__half`, `__half2` |
// | `LOCKSTEP_ONE_RAW`, `LOCKSTEP_TWO_RAW` | `__half_raw`, `__half2_raw` |
// | `LOCKSTEP_NAMED(before, after)` | `before##half##after` |

#define LOCKSTEP_FORMAT lockstep::LOCKSTEP_NAMED(, _format)
#define LOCKSTEP_NARROW LOCKSTEP_YIELDING __host__ __device__

struct alignas(2) LOCKSTEP_ONE_RAW {
    unsigned short x;
};
struct alignas(4) LOCKSTEP_TWO_RAW {
    unsigned short x, y;
};

struct alignas(2) LOCKSTEP_ONE {
    unsigned short __x;

    LOCKSTEP_ONE() = default;
    __host__ __device__ constexpr LOCKSTEP_ONE(LOCKSTEP_ONE_RAW raw) : __x(raw.x) {}
    __host__ __device__ LOCKSTEP_ONE(float x) : __x(LOCKSTEP_FORMAT::nearest(x)) {}
    __host__ __device__ LOCKSTEP_ONE(double x) : LOCKSTEP_ONE(lockstep::rounded_to_odd(x)) {}
    __host__ __device__ LOCKSTEP_ONE(long long x) : LOCKSTEP_ONE(lockstep::rounded_to_odd(x)) {}
    __host__ __device__ LOCKSTEP_ONE(unsigned long long x)
        : LOCKSTEP_ONE(lockstep::rounded_to_odd(x)) {}
    __host__ __device__ LOCKSTEP_ONE(int x) : LOCKSTEP_ONE(double(x)) {}
    __host__ __device__ LOCKSTEP_ONE(unsigned x) : LOCKSTEP_ONE(double(x)) {}
    __host__ __device__ LOCKSTEP_ONE(long x) : LOCKSTEP_ONE((long long)x) {}
    __host__ __device__ LOCKSTEP_ONE(unsigned long x) : LOCKSTEP_ONE((unsigned long long)x) {}

    __host__ __device__ operator float() const { return LOCKSTEP_FORMAT::widened(__x); }
    __host__ __device__ operator float() const volatile { return LOCKSTEP_FORMAT::widened(__x); }
    __host__ __device__ operator LOCKSTEP_ONE_RAW() const { return {__x}; }
};

struct alignas(4) LOCKSTEP_TWO {
    LOCKSTEP_ONE x, y;

    LOCKSTEP_TWO() = default;
    __host__ __device__ constexpr LOCKSTEP_TWO(LOCKSTEP_ONE low, LOCKSTEP_ONE high)
        : x(low), y(high) {}
    __host__ __device__ LOCKSTEP_TWO(LOCKSTEP_TWO_RAW raw)
        : x(LOCKSTEP_ONE_RAW{raw.x}), y(LOCKSTEP_ONE_RAW{raw.y}) {}
    __host__ __device__ operator LOCKSTEP_TWO_RAW() const { return {x.__x, y.__x}; }
};

// Conversions

#define LOCKSTEP_ROUNDED(x, mode)                                                                  \
    LOCKSTEP_ONE_RAW { lockstep::narrowed<LOCKSTEP_FORMAT>(x, lockstep::narrow_##mode) }
#define LOCKSTEP_INTEGER(Integer, Wide, name, mode)                                                \
    LOCKSTEP_NARROW Integer LOCKSTEP_NAMED(__, 2##name##_##mode)(LOCKSTEP_ONE x) {                 \
        return lockstep::narrow_to_integer<Integer>(x, lockstep::narrow_##mode);                   \
    }                                                                                              \
    LOCKSTEP_NARROW LOCKSTEP_ONE LOCKSTEP_NAMED(__##name##2, _##mode)(Integer x) {                 \
        return LOCKSTEP_ROUNDED(lockstep::rounded_to_odd((Wide)x), mode);                          \
    }
#define LOCKSTEP_MODE(mode)                                                                        \
    LOCKSTEP_NARROW LOCKSTEP_ONE LOCKSTEP_NAMED(__float2, _##mode)(float x) {                      \
        return LOCKSTEP_ROUNDED(x, mode);                                                          \
    }                                                                                              \
    LOCKSTEP_INTEGER(short, double, short, mode)                                                   \
    LOCKSTEP_INTEGER(unsigned short, double, ushort, mode)                                         \
    LOCKSTEP_INTEGER(int, double, int, mode)                                                       \
    LOCKSTEP_INTEGER(unsigned, double, uint, mode)                                                 \
    LOCKSTEP_INTEGER(long long, long long, ll, mode)                                               \
    LOCKSTEP_INTEGER(unsigned long long, unsigned long long, ull, mode)

LOCKSTEP_MODE(rn)
LOCKSTEP_MODE(rz)
LOCKSTEP_MODE(ru)
LOCKSTEP_MODE(rd)

#undef LOCKSTEP_MODE
#undef LOCKSTEP_INTEGER
#undef LOCKSTEP_ROUNDED

LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__float2, )(float x) { return x; }
LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__double2, )(double x) { return x; }
LOCKSTEP_BOTH float LOCKSTEP_NAMED(__, 2float)(LOCKSTEP_ONE x) { return x; }
LOCKSTEP_BOTH float2 LOCKSTEP_NAMED(__, 22float2)(LOCKSTEP_TWO x) { return {x.x, x.y}; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__float2, 2_rn)(float x) { return {x, x}; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__floats2, 2_rn)(float low, float high) {
    return {low, high};
}
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__float22, 2_rn)(float2 x) { return {x.x, x.y}; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__halves2, 2)(LOCKSTEP_ONE low, LOCKSTEP_ONE high) {
    return {low, high};
}
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(make_, 2)(LOCKSTEP_ONE low, LOCKSTEP_ONE high) {
    return {low, high};
}
LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__low2, )(LOCKSTEP_TWO x) { return x.x; }
LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__high2, )(LOCKSTEP_TWO x) { return x.y; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__low2, 2)(LOCKSTEP_TWO x) { return {x.x, x.x}; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__high2, 2)(LOCKSTEP_TWO x) { return {x.y, x.y}; }
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__lows2, 2)(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {
    return {x.x, y.x};
}
LOCKSTEP_BOTH LOCKSTEP_TWO LOCKSTEP_NAMED(__highs2, 2)(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {
    return {x.y, y.y};
}
LOCKSTEP_BOTH LOCKSTEP_TWO __lowhigh2highlow(LOCKSTEP_TWO x) { return {x.y, x.x}; }
LOCKSTEP_BOTH float __low2float(LOCKSTEP_TWO x) { return x.x; }
LOCKSTEP_BOTH float __high2float(LOCKSTEP_TWO x) { return x.y; }
LOCKSTEP_BOTH short LOCKSTEP_NAMED(__, _as_short)(LOCKSTEP_ONE x) { return short(x.__x); }
LOCKSTEP_BOTH unsigned short LOCKSTEP_NAMED(__, _as_ushort)(LOCKSTEP_ONE x) { return x.__x; }
LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__short_as_, )(short bits) {
    return LOCKSTEP_ONE_RAW{(unsigned short)bits};
}
LOCKSTEP_BOTH LOCKSTEP_ONE LOCKSTEP_NAMED(__ushort_as_, )(unsigned short bits) {
    return LOCKSTEP_ONE_RAW{bits};
}

// Arithmetic. `result` is in terms of the floats `a`, `b` and `c`.

#define LOCKSTEP_UNARY(one, two, result)                                                           \
    LOCKSTEP_NARROW LOCKSTEP_ONE one(LOCKSTEP_ONE x) {                                             \
        const float a = x;                                                                         \
        return result;                                                                             \
    }                                                                                              \
    LOCKSTEP_NARROW LOCKSTEP_TWO two(LOCKSTEP_TWO x) { return {one(x.x), one(x.y)}; }
#define LOCKSTEP_BINARY(one, two, result)                                                          \
    LOCKSTEP_NARROW LOCKSTEP_ONE one(LOCKSTEP_ONE x, LOCKSTEP_ONE y) {                             \
        const float a = x, b = y;                                                                  \
        return result;                                                                             \
    }                                                                                              \
    LOCKSTEP_NARROW LOCKSTEP_TWO two(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {                             \
        return {one(x.x, y.x), one(x.y, y.y)};                                                     \
    }
#define LOCKSTEP_FUSED(suffix, result)                                                             \
    LOCKSTEP_NARROW LOCKSTEP_ONE __hfma##suffix(LOCKSTEP_ONE x, LOCKSTEP_ONE y, LOCKSTEP_ONE z) {  \
        const float a = lockstep::fused_to_odd(x, y, z);                                           \
        return result;                                                                             \
    }                                                                                              \
    LOCKSTEP_NARROW LOCKSTEP_TWO __hfma2##suffix(LOCKSTEP_TWO x, LOCKSTEP_TWO y, LOCKSTEP_TWO z) { \
        return {__hfma##suffix(x.x, y.x, z.x), __hfma##suffix(x.y, y.y, z.y)};                     \
    }
#define LOCKSTEP_SATURATED(x) __builtin_fminf(__builtin_fmaxf(x, 0), 1)
#define LOCKSTEP_OPERATION(name, sign)                                                             \
    LOCKSTEP_BINARY(name, name##2, a sign b)                                                       \
    LOCKSTEP_BINARY(name##_rn, name##2_rn, a sign b)                                               \
    LOCKSTEP_BINARY(name##_sat, name##2_sat, LOCKSTEP_SATURATED(a sign b))
// A zero with its sign set is the smaller.
#define LOCKSTEP_EXTREME(name, function, of_equals)                                                \
    LOCKSTEP_BINARY(name, name##2,                                                                 \
                    a == b ? LOCKSTEP_FORMAT::widened(x.__x of_equals y.__x) : function(a, b))     \
    LOCKSTEP_BINARY(name##_nan, name##2_nan, a != a || b != b ? a + b : float(name(x, y)))

LOCKSTEP_OPERATION(__hadd, +)
LOCKSTEP_OPERATION(__hsub, -)
LOCKSTEP_OPERATION(__hmul, *)
LOCKSTEP_BINARY(__hdiv, __h2div, a / b)
LOCKSTEP_EXTREME(__hmin, __builtin_fminf, |)
LOCKSTEP_EXTREME(__hmax, __builtin_fmaxf, &)
LOCKSTEP_FUSED(, a)
LOCKSTEP_FUSED(_sat, LOCKSTEP_SATURATED(a))
LOCKSTEP_FUSED(_relu, a < 0 ? 0 : a)
LOCKSTEP_UNARY(__hneg, __hneg2, -a)
LOCKSTEP_UNARY(__habs, __habs2, __builtin_fabsf(a))
LOCKSTEP_UNARY(hrcp, h2rcp, 1 / a)
LOCKSTEP_UNARY(hrsqrt, h2rsqrt, 1 / __builtin_sqrtf(a))
LOCKSTEP_UNARY(hexp10, h2exp10, __builtin_exp10f(a))

#define LOCKSTEP_FROM_C(name) LOCKSTEP_UNARY(h##name, h2##name, __builtin_##name##f(a))
LOCKSTEP_FROM_C(ceil)
LOCKSTEP_FROM_C(floor)
LOCKSTEP_FROM_C(rint)
LOCKSTEP_FROM_C(trunc)
LOCKSTEP_FROM_C(sqrt)
LOCKSTEP_FROM_C(sin)
LOCKSTEP_FROM_C(cos)
LOCKSTEP_FROM_C(tanh)
LOCKSTEP_FROM_C(exp)
LOCKSTEP_FROM_C(exp2)
LOCKSTEP_FROM_C(log)
LOCKSTEP_FROM_C(log2)
LOCKSTEP_FROM_C(log10)

// Comparisons

#define LOCKSTEP_TEST(name, result)                                                                \
    LOCKSTEP_NARROW bool __h##name(LOCKSTEP_ONE x, LOCKSTEP_ONE y) {                               \
        const float a = x, b = y;                                                                  \
        return result;                                                                             \
    }                                                                                              \
    LOCKSTEP_NARROW LOCKSTEP_TWO __h##name##2(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {                    \
        return {float(__h##name(x.x, y.x)), float(__h##name(x.y, y.y))};                           \
    }                                                                                              \
    LOCKSTEP_NARROW unsigned __h##name##2_mask(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {                   \
        return __h##name(x.x, y.x) * 0xffffu + __h##name(x.y, y.y) * 0xffff0000u;                  \
    }                                                                                              \
    LOCKSTEP_NARROW bool __hb##name##2(LOCKSTEP_TWO x, LOCKSTEP_TWO y) {                           \
        return __h##name(x.x, y.x) && __h##name(x.y, y.y);                                         \
    }
#define LOCKSTEP_COMPARISON(name, ordered)                                                         \
    LOCKSTEP_TEST(name, ordered) LOCKSTEP_TEST(name##u, a != a || b != b || (ordered))

LOCKSTEP_COMPARISON(eq, a == b)
LOCKSTEP_COMPARISON(ne, a<b || a> b)
LOCKSTEP_COMPARISON(lt, a < b)
LOCKSTEP_COMPARISON(le, a <= b)
LOCKSTEP_COMPARISON(gt, a > b)
LOCKSTEP_COMPARISON(ge, a >= b)

LOCKSTEP_BOTH bool __hisnan(LOCKSTEP_ONE x) { return __builtin_isnan(float(x)); }
LOCKSTEP_BOTH int __hisinf(LOCKSTEP_ONE x) {
    return __builtin_isinf(float(x)) ? float(x) < 0 ? -1 : 1 : 0;
}
LOCKSTEP_BOTH LOCKSTEP_TWO __hisnan2(LOCKSTEP_TWO x) {
    return {float(__hisnan(x.x)), float(__hisnan(x.y))};
}

// Operators

#define LOCKSTEP_ARITHMETIC(T, sign, function)                                                     \
    LOCKSTEP_BOTH T operator sign(const T &x, const T &y) { return function(x, y); }               \
    LOCKSTEP_BOTH T &operator sign## = (T & x, const T &y) { return x = function(x, y); }
#define LOCKSTEP_STEP(T, sign, function, unit)                                                     \
    LOCKSTEP_BOTH T &operator sign(T &x) { return x = function(x, unit); }                         \
    LOCKSTEP_BOTH T operator sign(T &x, int) {                                                     \
        const T old = x;                                                                           \
        x = function(x, unit);                                                                     \
        return old;                                                                                \
    }
#define LOCKSTEP_RELATION(T, sign, function)                                                       \
    LOCKSTEP_BOTH bool operator sign(const T &x, const T &y) { return function(x, y); }
// `all` and `two` make the names of a pair's functions.
#define LOCKSTEP_OPERATORS(T, all, two, divide, unit)                                              \
    LOCKSTEP_ARITHMETIC(T, +, __hadd##two)                                                         \
    LOCKSTEP_ARITHMETIC(T, -, __hsub##two)                                                         \
    LOCKSTEP_ARITHMETIC(T, *, __hmul##two)                                                         \
    LOCKSTEP_ARITHMETIC(T, /, divide)                                                              \
    LOCKSTEP_STEP(T, ++, __hadd##two, unit)                                                        \
    LOCKSTEP_STEP(T, --, __hsub##two, unit)                                                        \
    LOCKSTEP_RELATION(T, ==, __h##all##eq##two)                                                    \
    LOCKSTEP_RELATION(T, !=, __h##all##neu##two)                                                   \
    LOCKSTEP_RELATION(T, <, __h##all##lt##two)                                                     \
    LOCKSTEP_RELATION(T, <=, __h##all##le##two)                                                    \
    LOCKSTEP_RELATION(T, >, __h##all##gt##two)                                                     \
    LOCKSTEP_RELATION(T, >=, __h##all##ge##two)                                                    \
    LOCKSTEP_BOTH T operator+(const T &x) { return x; }                                            \
    LOCKSTEP_BOTH T operator-(const T &x) { return __hneg##two(x); }

#ifdef LOCKSTEP_HAS_OPERATORS
LOCKSTEP_OPERATORS(LOCKSTEP_ONE, , , __hdiv, LOCKSTEP_ONE(1.0f))
LOCKSTEP_OPERATORS(LOCKSTEP_TWO, b, 2, __h2div, (LOCKSTEP_TWO{1.0f, 1.0f}))
#endif

#ifdef LOCKSTEP_CUDA_LANGUAGE
LOCKSTEP_SHUFFLES(LOCKSTEP_ONE)
LOCKSTEP_SHUFFLES(LOCKSTEP_TWO)

LOCKSTEP_YIELDING __device__ LOCKSTEP_ONE atomicAdd(LOCKSTEP_ONE *object, LOCKSTEP_ONE value) {
    return lockstep::update(lockstep::device_scope, object,
                            [=](LOCKSTEP_ONE old) { return __hadd(old, value); });
}
LOCKSTEP_YIELDING __device__ LOCKSTEP_TWO atomicAdd(LOCKSTEP_TWO *object, LOCKSTEP_TWO value) {
    return lockstep::update(lockstep::device_scope, object,
                            [=](LOCKSTEP_TWO old) { return __hadd2(old, value); });
}
#endif

#undef LOCKSTEP_OPERATORS
#undef LOCKSTEP_RELATION
#undef LOCKSTEP_STEP
#undef LOCKSTEP_ARITHMETIC
#undef LOCKSTEP_COMPARISON
#undef LOCKSTEP_TEST
#undef LOCKSTEP_FROM_C
#undef LOCKSTEP_EXTREME
#undef LOCKSTEP_OPERATION
#undef LOCKSTEP_SATURATED
#undef LOCKSTEP_FUSED
#undef LOCKSTEP_BINARY
#undef LOCKSTEP_UNARY
#undef LOCKSTEP_NARROW
#undef LOCKSTEP_FORMAT
#undef LOCKSTEP_HAS_OPERATORS
#undef LOCKSTEP_NAMED
#undef LOCKSTEP_TWO_RAW
#undef LOCKSTEP_ONE_RAW
#undef LOCKSTEP_TWO
#undef LOCKSTEP_ONE
