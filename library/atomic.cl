// Atomic functions, as LLVM's atomic instructions.
//
// Every ordered read-modify-write is made sequentially consistent. The tests of `order` fold when
// a call is inlined.

#include "library.h"

#define SHARED_SPACES(M, ...)                                                                      \
    M(__global, ##__VA_ARGS__) M(__local, ##__VA_ARGS__) M(__generic, ##__VA_ARGS__)

__global void *__lockstep_scoped_global(volatile __global void *object, int scope);
__local void *__lockstep_scoped_local(volatile __local void *object, int scope);
__generic void *__lockstep_scoped_generic(volatile __generic void *object, int scope);

// The object, for one operation of this scope.
#define SCOPED(space, T, object, scope) ((space T *)IN##space(object, scope_number(scope)))
#define IN__global __lockstep_scoped_global
#define IN__generic __lockstep_scoped_generic
#define IN__local __lockstep_scoped_local

// OpenCL C 1.x: `atomic_` and `atom_`. By this scope, the compiler knows to order them where a
// kernel could tell.

#define OLD(space, T, object) ((space T *)IN##space(object, 5))

#define OLD_UPDATE(space, T, name, operation)                                                      \
    BUILTIN T name(volatile space T *object, T value) {                                            \
        return operation(OLD(space, T, object), value, __ATOMIC_RELAXED);                          \
    }
#define OLD_ATOMICS(space, T, prefix)                                                              \
    OLD_UPDATE(space, T, prefix##add, __atomic_fetch_add)                                          \
    OLD_UPDATE(space, T, prefix##sub, __atomic_fetch_sub)                                          \
    OLD_UPDATE(space, T, prefix##min, __atomic_fetch_min)                                          \
    OLD_UPDATE(space, T, prefix##max, __atomic_fetch_max)                                          \
    OLD_UPDATE(space, T, prefix##and, __atomic_fetch_and)                                          \
    OLD_UPDATE(space, T, prefix## or, __atomic_fetch_or)                                           \
    OLD_UPDATE(space, T, prefix## xor, __atomic_fetch_xor)                                         \
    OLD_UPDATE(space, T, prefix##xchg, __atomic_exchange_n)                                        \
    BUILTIN T prefix##inc(volatile space T *object) { return prefix##add(object, (T)1); }          \
    BUILTIN T prefix##dec(volatile space T *object) { return prefix##sub(object, (T)1); }          \
    BUILTIN T prefix##cmpxchg(volatile space T *object, T expected, T value) {                     \
        space T *scoped = OLD(space, T, object);                                                   \
        return compare_exchange(scoped, expected, value, memory_order_relaxed);                    \
    }

#define COMPARE_EXCHANGE(space, T)                                                                 \
    HELPER T compare_exchange(space T *object, T expected, T value, memory_order order) {          \
        if (order == memory_order_relaxed)                                                         \
            __atomic_compare_exchange_n(object, &expected, value, false, __ATOMIC_RELAXED,         \
                                        __ATOMIC_RELAXED);                                         \
        else                                                                                       \
            __atomic_compare_exchange_n(object, &expected, value, false, __ATOMIC_SEQ_CST,         \
                                        __ATOMIC_SEQ_CST);                                         \
        return expected;                                                                           \
    }
SHARED_SPACES(COMPARE_EXCHANGE, int)
SHARED_SPACES(COMPARE_EXCHANGE, uint)
SHARED_SPACES(COMPARE_EXCHANGE, long)
SHARED_SPACES(COMPARE_EXCHANGE, ulong)

SHARED_SPACES(OLD_ATOMICS, int, atomic_)
SHARED_SPACES(OLD_ATOMICS, uint, atomic_)
SHARED_SPACES(OLD_ATOMICS, int, atom_)
SHARED_SPACES(OLD_ATOMICS, uint, atom_)
SHARED_SPACES(OLD_ATOMICS, long, atom_)
SHARED_SPACES(OLD_ATOMICS, ulong, atom_)

#define OLD_FLOAT_EXCHANGE(space)                                                                  \
    BUILTIN float atomic_xchg(volatile space float *object, float value) {                         \
        return as_float(atomic_xchg((volatile space int *)object, as_int(value)));                 \
    }
SHARED_SPACES(OLD_FLOAT_EXCHANGE)

// OpenCL C 2.0: as in C11.

#define LIST(...) __VA_ARGS__

// Defines the three forms of a function. The body of the one that takes a scope follows.
#define ORDERED(Result, name, params, arguments)                                                   \
    BUILTIN Result name##_explicit(LIST params, memory_order order, memory_scope scope);           \
    BUILTIN Result name(LIST params) {                                                             \
        return name##_explicit(LIST arguments, memory_order_seq_cst, memory_scope_device);         \
    }                                                                                              \
    BUILTIN Result name##_explicit(LIST params, memory_order order) {                              \
        return name##_explicit(LIST arguments, order, memory_scope_device);                        \
    }                                                                                              \
    BUILTIN Result name##_explicit(LIST params, memory_order order, memory_scope scope)

#define WITH_ORDER(operation, ...)                                                                 \
    (order == memory_order_relaxed ? operation(__VA_ARGS__, __ATOMIC_RELAXED)                      \
                                   : operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

#define UPDATE(space, T, Operand, name)                                                            \
    ORDERED(T, atomic_fetch_##name, (volatile space atomic_##T * object, Operand value),           \
            (object, value)) {                                                                     \
        space T *scoped = SCOPED(space, T, object, scope);                                         \
        return WITH_ORDER(__atomic_fetch_##name, scoped, (T)value);                                \
    }
#define ARITHMETIC(space, T, Operand)                                                              \
    UPDATE(space, T, Operand, add)                                                                 \
    UPDATE(space, T, Operand, sub)                                                                 \
    UPDATE(space, T, Operand, min)                                                                 \
    UPDATE(space, T, Operand, max)
#define INTEGER_UPDATES(space, T, Operand)                                                         \
    ARITHMETIC(space, T, Operand)                                                                  \
    UPDATE(space, T, Operand, and)                                                                 \
    UPDATE(space, T, Operand, or)                                                                  \
    UPDATE(space, T, Operand, xor)

#define MOVES(space, T)                                                                            \
    BUILTIN void atomic_init(volatile space atomic_##T *object, T value) {                         \
        *(space T *)object = value;                                                                \
    }                                                                                              \
    ORDERED(T, atomic_load, (volatile space atomic_##T * object), (object)) {                      \
        space SIGNED(T, ) *bits = SCOPED(space, SIGNED(T, ), object, scope);                       \
        return AS(T, (SIGNED(T, ))WITH_ORDER(__atomic_load_n, bits));                              \
    }                                                                                              \
    ORDERED(void, atomic_store, (volatile space atomic_##T * object, T value), (object, value)) {  \
        space SIGNED(T, ) *bits = SCOPED(space, SIGNED(T, ), object, scope);                       \
        if (order == memory_order_release)                                                         \
            __atomic_store_n(bits, AS(SIGNED(T, ), value), __ATOMIC_RELEASE);                      \
        else                                                                                       \
            WITH_ORDER(__atomic_store_n, bits, AS(SIGNED(T, ), value));                            \
    }                                                                                              \
    ORDERED(T, atomic_exchange, (volatile space atomic_##T * object, T value), (object, value)) {  \
        space SIGNED(T, ) *bits = SCOPED(space, SIGNED(T, ), object, scope);                       \
        return AS(T, (SIGNED(T, ))WITH_ORDER(__atomic_exchange_n, bits, AS(SIGNED(T, ), value)));  \
    }

#define COMPARISON(name, expected_space, space, T)                                                 \
    BUILTIN bool name##_explicit(volatile space atomic_##T *object, expected_space T *expected,    \
                                 T value, memory_order success, memory_order failure,              \
                                 memory_scope scope) {                                             \
        typedef SIGNED(T, ) Bits;                                                                  \
        memory_order order = success == memory_order_relaxed ? failure : success;                  \
        Bits hoped = AS(Bits, *expected);                                                          \
        Bits found =                                                                               \
            compare_exchange(SCOPED(space, Bits, object, scope), hoped, AS(Bits, value), order);   \
        if (found != hoped)                                                                        \
            *expected = AS(T, found);                                                              \
        return found == hoped;                                                                     \
    }                                                                                              \
    BUILTIN bool name##_explicit(volatile space atomic_##T *object, expected_space T *expected,    \
                                 T value, memory_order success, memory_order failure) {            \
        return name##_explicit(object, expected, value, success, failure, memory_scope_device);    \
    }                                                                                              \
    BUILTIN bool name(volatile space atomic_##T *object, expected_space T *expected, T value) {    \
        return name##_explicit(object, expected, value, memory_order_seq_cst,                      \
                               memory_order_seq_cst);                                              \
    }

#define COMPARISONS(expected_space, space, T)                                                      \
    COMPARISON(atomic_compare_exchange_strong, expected_space, space, T)                           \
    COMPARISON(atomic_compare_exchange_weak, expected_space, space, T)
#define NAMED_COMPARISONS(space, T)                                                                \
    COMPARISONS(__private, space, T) COMPARISONS(__global, space, T) COMPARISONS(__local, space, T)

#define ATOMICS(T, UPDATES)                                                                        \
    SHARED_SPACES(MOVES, T)                                                                        \
    SHARED_SPACES(UPDATES, T, T)                                                                   \
    NAMED_COMPARISONS(__global, T)                                                                 \
    NAMED_COMPARISONS(__local, T)                                                                  \
    COMPARISONS(__generic, __generic, T)
ATOMICS(int, INTEGER_UPDATES)
ATOMICS(uint, INTEGER_UPDATES)
ATOMICS(long, INTEGER_UPDATES)
ATOMICS(ulong, INTEGER_UPDATES)
ATOMICS(float, ARITHMETIC)
ATOMICS(double, ARITHMETIC)
SHARED_SPACES(MOVES, half)
SHARED_SPACES(ARITHMETIC, half, half)
// `atomic_uintptr_t` and `atomic_intptr_t` take operands of the other sign.
SHARED_SPACES(INTEGER_UPDATES, ulong, long)
SHARED_SPACES(INTEGER_UPDATES, long, ulong)

// Clang's table of built-ins gives this value an atomic type.
#define HALF_STORE(space)                                                                          \
    BUILTIN void atomic_store(volatile space atomic_half *object, atomic_half value) {             \
        __atomic_store_n((space short *)object, *(short *)&value, __ATOMIC_SEQ_CST);               \
    }                                                                                              \
    BUILTIN void atomic_store_explicit(volatile space atomic_half *object, atomic_half value,      \
                                       memory_order order) {                                       \
        WITH_ORDER(__atomic_store_n, (space short *)object, *(short *)&value);                     \
    }                                                                                              \
    BUILTIN void atomic_store_explicit(volatile space atomic_half *object, atomic_half value,      \
                                       memory_order order, memory_scope scope) {                   \
        WITH_ORDER(__atomic_store_n, (space short *)object, *(short *)&value);                     \
    }
SHARED_SPACES(HALF_STORE)

#define FLAG(space)                                                                                \
    ORDERED(bool, atomic_flag_test_and_set, (volatile space atomic_flag * flag), (flag)) {         \
        return atomic_exchange_explicit(flag, 1, order, scope);                                    \
    }                                                                                              \
    ORDERED(void, atomic_flag_clear, (volatile space atomic_flag * flag), (flag)) {                \
        atomic_store_explicit(flag, 0, order, scope);                                              \
    }
SHARED_SPACES(FLAG)
