// Checks the kernels of kernels.cl, and prints what must be the same on every target.

#include <stdio.h>

#include "kernels.h"

#define EXPECT(holds)                                                                              \
    if (!(holds))                                                                                  \
    printf("line %d fails\n", __LINE__), exit(1)

static void test_groups(void) {
    uint32_t out[100];
    lockstep_aot_range range = {1, {100}, {24}, {7}};
    EXPECT(groups_launch(&range, out, 4 * 24, 4 * 24) == LOCKSTEP_AOT_OK);
    for (uint32_t i = 0; i < 100; i++) {
        uint32_t me = i % 24, size = i < 96 ? 24 : 4, first = i - me + 7, last = first + size - 1;
        EXPECT(out[i] == 3 * (last - me) + 3 * (first + last) * size / 2 + i / 24 + size - 1);
    }
    EXPECT(groups_launch(&range, out, 4, (size_t)-1) == LOCKSTEP_AOT_TOO_MUCH_LOCAL_MEMORY);
    range.local[0] = 5000;
    EXPECT(groups_launch(&range, out, 4, 4) == LOCKSTEP_AOT_BAD_RANGE);
}

static void test_arguments(void) {
    struct {
        char tag;
        double scale;
        short pair[2];
    } settings = {3, 0.5, {1, -2}};
    const float v[4] = {0, 0, 10};
    double out[35];
    lockstep_aot_range range = {2, {7, 5}, {0}, {0}};
    EXPECT(arguments_launch(&range, -4, &settings, v, out, 1000) == LOCKSTEP_AOT_OK);
    for (int i = 0; i < 35; i++)
        EXPECT(out[i] == 997.5 - 2 * (i / 5) + 10 * (i % 5));
}

static void test_math(void) {
    float x[50];
    for (int i = 0; i < 50; i++)
        x[i] = i;
    lockstep_aot_range range = {1, {50}, {0}, {0}};
    EXPECT(math_launch(&range, x) == LOCKSTEP_AOT_OK);
    for (int i = 0; i < 50; i++)
        EXPECT(x[i] > 2 * i + 0.999f && x[i] < 2 * i + 1.001f);
    range.global[0] = 0;
    EXPECT(math_launch(&range, NULL) == LOCKSTEP_AOT_OK);
}

// Backwards, a group at a time, with scratch memory at an odd address.
static void test_private_memory(void) {
    uint32_t out[70];
    private_memory_arguments arguments = {out, 3};
    lockstep_aot_range range = {1, {70}, {0}, {0}};
    lockstep_aot_plan plan;
    EXPECT(private_memory_plan(&plan, &range, &arguments, 4) == LOCKSTEP_AOT_OK);
    EXPECT(plan.groups >= 4);
    char *scratch = (char *)malloc(plan.scratch_bytes + 1);
    for (uint64_t group = plan.groups; group-- > 0;)
        private_memory_run(&plan, scratch + 1, group, group + 1);
    free(scratch);
    for (uint32_t me = 0; me < 70; me++) {
        uint32_t all = 0, place = 0;
        for (uint32_t i = 0; i < 200; i++)
            all ^= ((i * 3 + me) * 3 + (1 ^ me)) * 3 + (2 ^ me);
        while (place * 7 % 2048 != (me * 100 + 3) % 2048)
            place++;
        EXPECT(out[me] == all + place * me);
    }
}

// The counters reach beyond any copy, and the last ballot is one of them.
static void test_copies(void) {
    enum { BALLOTS = 6000, COUNTS = 200000 };
    static uint32_t memory[BALLOTS + COUNTS];
    uint32_t *counts = memory + BALLOTS - 1;
    for (int i = 0; i < BALLOTS - 1; i++)
        memory[i] = i < 3000 ? 5 + i % 3 : COUNTS;
    memory[BALLOTS - 3] = memory[BALLOTS - 2] = 0;
    lockstep_aot_range range = {1, {BALLOTS / 3}, {0}, {0}};
    EXPECT(votes_launch(&range, memory, counts, 3) == LOCKSTEP_AOT_OK);
    EXPECT(counts[5] == 1000 && counts[6] == 1000 && counts[7] == 1000 && counts[COUNTS] == 2997);
    EXPECT(counts[0] == 2 && counts[2] == 1);
}

static void print_exact(void) {
    enum { COUNT = 1 << 16 };
    static uint64_t in[3 * COUNT], out[COUNT];
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < 3 * COUNT; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        // Exponents near 0, near the ends of a float, or anywhere; and fractions of any length.
        const int spreads[] = {4, 32, 300, 2047}, spread = spreads[i / 3 % 4];
        uint64_t exponent = 1023 - spread / 2 + (state >> 40) % (spread + 1);
        uint64_t fraction = (state * 0x9e3779b97f4a7c15u) >> 12 >> (state >> 30 & 63)
                                                                       << (state >> 30 & 63);
        in[i] = (state >> 63 << 63) | exponent << 52 | fraction;
    }
    lockstep_aot_range range = {1, {COUNT}, {0}, {0}};
    EXPECT(exact_launch(&range, out, (const double *)in) == LOCKSTEP_AOT_OK);
    for (int i = 0; i < COUNT; i++)
        sum = sum * 31 + out[i];
    printf("%08x%08x\n", (unsigned)(sum >> 32), (unsigned)sum);
}

int main(void) {
    test_groups();
    test_arguments();
    test_math();
    test_private_memory();
    test_copies();
    lockstep_aot_range range = {1, {2}, {0}, {0}};
    EXPECT(speak_launch(&range) == LOCKSTEP_AOT_OK && speak_launch(&range) == LOCKSTEP_AOT_OK);
    range.local[0] = 1;
    EXPECT(speak_launch(&range) == LOCKSTEP_AOT_BAD_RANGE);
    print_exact();
}
