// What every file of the library shares: attributes, lists of types, and the vocabulary.
//
// This code is inlined into kernels and then vectorized across work-items. So the usual path has
// no branches, tables or private arrays, and nothing calls the C library.
//
// Defining a built-in hides Clang's declarations of its other overloads from the rest of that
// file, so an overload must be defined before it is called there.

#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
// A scalar function whose vector overloads, unless defined, apply it to each element.
#define ELEMENTWISE BUILTIN __attribute__((section("elementwise")))
#define CONVERGENT __attribute__((convergent))
#define HELPER static inline __attribute__((overloadable, always_inline, unused))

// Marks a case that most launches never meet.
#define IS_EXCEPTIONAL(condition) __builtin_expect_with_probability(condition, true, 0)

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define AS(T, x) __builtin_astype(x, T)
#define CONVERT(T, x) __builtin_convertvector(x, T)

// Each list applies M to one entry and the remaining arguments.
// clang-format off
#define SIGNED_TYPES(M, ...) \
    M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define UNSIGNED_TYPES(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define FLOAT_TYPES(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define INTEGER_TYPES(M, ...) SIGNED_TYPES(M, ##__VA_ARGS__) UNSIGNED_TYPES(M, ##__VA_ARGS__)
#define ALL_TYPES(M, ...) INTEGER_TYPES(M, ##__VA_ARGS__) FLOAT_TYPES(M, ##__VA_ARGS__)

#define EVEN_LENGTHS(M, ...) \
    M(2, ##__VA_ARGS__) M(4, ##__VA_ARGS__) M(8, ##__VA_ARGS__) M(16, ##__VA_ARGS__)
#define LENGTHS(M, ...) M(3, ##__VA_ARGS__) EVEN_LENGTHS(M, ##__VA_ARGS__)
#define SCALAR_AND_LENGTHS(M, ...) M(, ##__VA_ARGS__) LENGTHS(M, ##__VA_ARGS__)

#define WRITABLE_SPACES(M, ...) \
    M(__private, ##__VA_ARGS__) M(__global, ##__VA_ARGS__) \
    M(__local, ##__VA_ARGS__) M(__generic, ##__VA_ARGS__)
#define READABLE_SPACES(M, ...) M(__constant, ##__VA_ARGS__) WRITABLE_SPACES(M, ##__VA_ARGS__)

// ELEMENTS_N(M) is M(0), M(1), ... M(N - 1).
#define ELEMENTS_2(M) M(0), M(1)
#define ELEMENTS_3(M) ELEMENTS_2(M), M(2)
#define ELEMENTS_4(M) ELEMENTS_3(M), M(3)
#define ELEMENTS_8(M) ELEMENTS_4(M), M(4), M(5), M(6), M(7)
#define ELEMENTS_16(M) ELEMENTS_8(M), M(8), M(9), M(10), M(11), M(12), M(13), M(14), M(15)

// The integer types of T's width, as scalars if N is empty.
#define SIGNED(T, N) JOIN(SIGNED_##T, N)
#define UNSIGNED(T, N) JOIN(u, SIGNED(T, N))
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long
// clang-format on

#define BITS(T) ((uint)sizeof(T) * 8)
#define IS_SIGNED(T) ((T)(-1) < 0)
#define LARGEST(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define SMALLEST(T) ((T)~LARGEST(T))

#define QUERY __attribute__((const, nothrow)) size_t
QUERY __lockstep_sub_group_id(void);
QUERY __lockstep_sub_group_local_id(void);
QUERY __lockstep_max_sub_group_size(void);
CONVERGENT void __lockstep_group_barrier(void);
CONVERGENT void __lockstep_sub_group_barrier(void);
CONVERGENT ulong __lockstep_sub_group_ballot(int nonzero);

// The vocabulary numbers scopes as SYCL does.
HELPER int scope_number(memory_scope scope) {
    int wide = scope == memory_scope_device ? 3 : 4;
    int narrow = scope == memory_scope_work_group ? 2 : 1;
    return ((scope == memory_scope_device) | (scope == memory_scope_all_devices)) ? wide : narrow;
}

HELPER size_t work_items_in_group(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
