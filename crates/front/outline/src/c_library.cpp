// The C library's functions that C++ kernels may call and OpenCL C lacks.
//
// This file is compiled for the host's target, so that its calling convention is that of the
// callers, and then becomes device code with them.

using size = __SIZE_TYPE__;

// What `ilogb` gives for zero and for a NaN differs between hosts, and from OpenCL C.
#if defined(__x86_64__) || defined(__NVPTX__)
constexpr int exponent_of_zero = -__INT_MAX__ - 1, exponent_of_nan = -__INT_MAX__ - 1;
#else
constexpr int exponent_of_zero = -__INT_MAX__, exponent_of_nan = __INT_MAX__;
#endif

static int whole_exponent(float exponent) {
    if (__builtin_isfinite(exponent))
        return int(exponent);
    return exponent < 0 ? exponent_of_zero : exponent > 0 ? __INT_MAX__ : exponent_of_nan;
}

// F is the suffix of C's names.
// clang-format off
#define REAL_FUNCTIONS(T, F)                                                                       \
    int ilogb##F(T x) { return whole_exponent(__builtin_logb##F(x)); }                             \
    long lround##F(T x) { return long(__builtin_round##F(x)); }                                    \
    long long llround##F(T x) { return lround##F(x); }                                             \
    long lrint##F(T x) { return long(__builtin_rint##F(x)); }                                      \
    long long llrint##F(T x) { return lrint##F(x); }                                               \
    T nearbyint##F(T x) { return __builtin_rint##F(x); }                                           \
    T nan##F(const char *) { return __builtin_nan##F(""); }                                        \
    T scalbn##F(T x, int n) { return __builtin_ldexp##F(x, n); }                                   \
    T scalbln##F(T x, long n) { return scalbn##F(x, n < -9999 ? -9999 : n > 9999 ? 9999 : n); }    \
    void sincos##F(T x, T *sine, T *cosine) {                                                      \
        *sine = __builtin_sin##F(x);                                                               \
        *cosine = __builtin_cos##F(x);                                                             \
    }
// clang-format on

template <class T> struct Division {
    T quotient, remainder;
};

extern "C" {

REAL_FUNCTIONS(float, f)
REAL_FUNCTIONS(double, )

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
Division<int> div(int x, int y) { return {x / y, x % y}; }
Division<long> ldiv(long x, long y) { return {x / y, x % y}; }
Division<long long> lldiv(long long x, long long y) { return {x / y, x % y}; }

void *memcpy(void *to, const void *from, size count) { return __builtin_memcpy(to, from, count); }
void *memmove(void *to, const void *from, size count) { return __builtin_memmove(to, from, count); }
void *memset(void *to, int byte, size count) { return __builtin_memset(to, byte, count); }

int memcmp(const unsigned char *x, const unsigned char *y, size count) {
    for (size i = 0; i < count; i++)
        if (x[i] != y[i])
            return x[i] - y[i];
    return 0;
}

const void *memchr(const unsigned char *bytes, int wanted, size count) {
    for (size i = 0; i < count; i++)
        if (bytes[i] == (unsigned char)wanted)
            return bytes + i;
    return nullptr;
}

size strlen(const char *text) {
    size length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const unsigned char *x, const unsigned char *y, size count) {
    for (size i = 0; i < count; i++)
        if (x[i] != y[i] || !x[i])
            return x[i] - y[i];
    return 0;
}

int strcmp(const unsigned char *x, const unsigned char *y) { return strncmp(x, y, size(-1)); }
void *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

// What `_FORTIFY_SOURCE` makes of those. Its checks are for the host.
void *__memcpy_chk(void *to, const void *from, size count, size) { return memcpy(to, from, count); }
void *__memmove_chk(void *to, const void *from, size count, size) {
    return memmove(to, from, count);
}
void *__memset_chk(void *to, int byte, size count, size) { return memset(to, byte, count); }
void *__strcpy_chk(char *to, const char *from, size) { return strcpy(to, from); }

int printf(const char *, ...);
int puts(const char *text) { return printf("%s\n", text); }

[[noreturn]] void __assert_fail(const char *, const char *, unsigned, const char *);
}

namespace std {
// The checks of a hardened libstdc++.
void __glibcxx_assert_fail(const char *file, int line, const char *function,
                           const char *condition) {
    __assert_fail(condition, file, line, function);
}
} // namespace std
