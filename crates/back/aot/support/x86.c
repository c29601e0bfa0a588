// Finds the level of an x86-64 processor: 1, 3 for AVX2 or 4 for AVX-512.

#include "types.h"

enum { EAX, EBX, ECX, EDX };

static u32 cpuid(u32 leaf, int wanted) {
    u32 r[4];
    __asm__("cpuid" : "=a"(r[EAX]), "=b"(r[EBX]), "=c"(r[ECX]), "=d"(r[EDX]) : "a"(leaf), "c"(0));
    return r[wanted];
}

static int has(u32 bits, u32 wanted) { return (bits & wanted) == wanted; }

static u64 detect(void) {
    // SSE3, SSSE3, FMA, CMPXCHG16B, SSE4, MOVBE, POPCNT, OSXSAVE, AVX and F16C; LAHF and LZCNT.
    if (cpuid(0, EAX) < 7 || !has(cpuid(1, ECX), 0x38d83201) || !has(cpuid(0x80000001, ECX), 0x21))
        return 1;
    u32 saved_by_system, unused, extended = cpuid(7, EBX);
    __asm__ volatile("xgetbv" : "=a"(saved_by_system), "=d"(unused) : "c"(0));
    // BMI1, AVX2 and BMI2; then AVX-512 F, DQ, CD, BW and VL.
    if (!has(saved_by_system, 0x6) || !has(extended, 0x128))
        return 1;
    return has(saved_by_system, 0xe6) && has(extended, 0xd0030000) ? 4 : 3;
}

u64 lockstep_processor_level(void) {
    // In a virtual machine, each question takes microseconds.
    static u64 known;
    u64 level = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!level)
        __atomic_store_n(&known, level = detect(), __ATOMIC_RELAXED);
    return level;
}
