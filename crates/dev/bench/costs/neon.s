// The entries of the vectorizer's table of costs (simd/src/cost_table.rs) for NEON, from LLVM's
// models of Arm's cores. No Arm processor was measured.
//
//   llvm-mca-22 -mtriple=aarch64 -mcpu=neoverse-n1 neon.s | grep -E 'Code Region|Total Cycles'
//
// Each region runs 100 times. An entry is in quarters of a cycle, times 1.5 where operations
// overlap, as in costs.c. Those for lanes have four here, and eight in the table.

# LLVM-MCA-BEGIN scalar_load
    ldr w1, [x0]
# LLVM-MCA-END

# LLVM-MCA-BEGIN vector
    add v0.4s, v1.4s, v2.4s
# LLVM-MCA-END

# LLVM-MCA-BEGIN shuffled_load
    ldr q0, [x0]
    uzp1 v1.4s, v0.4s, v2.4s
    zip1 v3.4s, v0.4s, v2.4s
# LLVM-MCA-END

# LLVM-MCA-BEGIN strided_lanes
    ldr s0, [x0]
.irp lane, 1, 2, 3
    add x1, x0, #36 * \lane
    ld1 {v0.s}[\lane], [x1]
.endr
# LLVM-MCA-END

.macro by_lane places
    smov x1, \places\().s[0]
    ldr s0, [x0, x1, lsl #2]
.irp lane, 1, 2, 3
    smov x1, \places\().s[\lane]
    add x1, x0, x1, lsl #2
    ld1 {v0.s}[\lane], [x1]
.endr
.endm

# LLVM-MCA-BEGIN loose_lanes
    by_lane v1
# LLVM-MCA-END

# LLVM-MCA-BEGIN masked_lanes
    and v3.16b, v1.16b, v2.16b
    by_lane v3
    and v0.16b, v0.16b, v2.16b
# LLVM-MCA-END

# LLVM-MCA-BEGIN integer_division
    sdiv w0, w1, w2
# LLVM-MCA-END

# LLVM-MCA-BEGIN float_division
    fdiv s0, s1, s2
# LLVM-MCA-END

# LLVM-MCA-BEGIN vector_latency
    fadd v0.4s, v0.4s, v1.4s
# LLVM-MCA-END
