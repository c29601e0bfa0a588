// The vocabulary's collectives, as overloads on OpenCL C's types: `fold_group_reduce_min(x)`,
// `shuffle_sub_group(x, index)` and so on.

#pragma once
#include "library.h"

#define COLLECTIVE BUILTIN CONVERGENT
#define ELEMENTWISE_COLLECTIVE ELEMENTWISE CONVERGENT

// `Bits` is the one type that the vocabulary has for both signs.
#define FOLD(form, T, Bits, suffix, name, operation)                                               \
    CONVERGENT Bits __lockstep_##form##_##operation##_##suffix(Bits);                              \
    HELPER CONVERGENT T fold_##form##_##name(T x) {                                                \
        return __lockstep_##form##_##operation##_##suffix(x);                                      \
    }
#define FOLDS(...)                                                                                 \
    FOLD(group_reduce, __VA_ARGS__)                                                                \
    FOLD(group_inclusive_scan, __VA_ARGS__)                                                        \
    FOLD(group_exclusive_scan, __VA_ARGS__)                                                        \
    FOLD(sub_group_reduce, __VA_ARGS__)                                                            \
    FOLD(sub_group_inclusive_scan, __VA_ARGS__)                                                    \
    FOLD(sub_group_exclusive_scan, __VA_ARGS__)
#define SHUFFLE(scope, T, Bits, suffix)                                                            \
    CONVERGENT Bits __lockstep_##scope##_shuffle_##suffix(Bits, uint);                             \
    HELPER CONVERGENT T shuffle_##scope(T x, uint index) {                                         \
        return __lockstep_##scope##_shuffle_##suffix(x, index);                                    \
    }
#define NUMBER_VOCABULARY(T, Bits, suffix, arithmetic, order)                                      \
    SHUFFLE(group, T, Bits, suffix)                                                                \
    SHUFFLE(sub_group, T, Bits, suffix)                                                            \
    FOLDS(T, Bits, suffix, add, arithmetic##add)                                                   \
    FOLDS(T, Bits, suffix, mul, arithmetic##mul)                                                   \
    FOLDS(T, Bits, suffix, min, order##min)                                                        \
    FOLDS(T, Bits, suffix, max, order##max)
#define INTEGER_VOCABULARY(T, Bits, suffix, order)                                                 \
    NUMBER_VOCABULARY(T, Bits, suffix, , order)                                                    \
    FOLDS(T, Bits, suffix, and, and)                                                               \
    FOLDS(T, Bits, suffix, or, or)                                                                 \
    FOLDS(T, Bits, suffix, xor, xor)

INTEGER_VOCABULARY(char, char, i8, s)
INTEGER_VOCABULARY(uchar, char, i8, u)
INTEGER_VOCABULARY(short, short, i16, s)
INTEGER_VOCABULARY(ushort, short, i16, u)
INTEGER_VOCABULARY(int, int, i32, s)
INTEGER_VOCABULARY(uint, int, i32, u)
INTEGER_VOCABULARY(long, long, i64, s)
INTEGER_VOCABULARY(ulong, long, i64, u)
NUMBER_VOCABULARY(half, half, f16, f, f)
NUMBER_VOCABULARY(float, float, f32, f, f)
NUMBER_VOCABULARY(double, double, f64, f, f)

// Defines `PREFIX_reduce_NAME` and the two scans.
#define REDUCE_AND_SCANS(T, prefix, scope, name)                                                   \
    ELEMENTWISE_COLLECTIVE T prefix##_reduce_##name(T x) {                                         \
        return fold_##scope##_reduce_##name(x);                                                    \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T prefix##_scan_inclusive_##name(T x) {                                 \
        return fold_##scope##_inclusive_scan_##name(x);                                            \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T prefix##_scan_exclusive_##name(T x) {                                 \
        return fold_##scope##_exclusive_scan_##name(x);                                            \
    }
#define ADD_MIN_MAX(T, prefix, scope)                                                              \
    REDUCE_AND_SCANS(T, prefix, scope, add)                                                        \
    REDUCE_AND_SCANS(T, prefix, scope, min)                                                        \
    REDUCE_AND_SCANS(T, prefix, scope, max)
