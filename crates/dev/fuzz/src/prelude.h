// Comes before every kernel that is checked.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifndef RELAXED
#pragma OPENCL FP_CONTRACT OFF
#endif

// Two spellings of one thing. The first is compiled, and the second is interpreted.
#define twin(tested, plain) tested

#define TIMES_4(steps) steps steps steps steps
#define TIMES_16(steps) TIMES_4(TIMES_4(steps))

typedef struct {
    int key;
    float weight;
    short pair[2];
    uchar4 bytes;
} Record;

typedef struct {
    int entries[6];
} Table;

// Ways to pass pointers by value.

typedef struct {
    global void *at[4];
} Pointers;

typedef struct {
    long start;
    global void *at;
} Span;

typedef struct {
    Span spans[4];
} Spans;

typedef struct {
    union {
        ulong bits;
        global void *at;
    } words[4];
} Words;

constant Table primes = {{2, 3, 5, 7, 11, 13}};

// Replaces a NaN, whose bits are unspecified, by zero.
#define settle(value)                                                                              \
    ({                                                                                             \
        __auto_type settled = (value);                                                             \
        settled == settled ? settled : (__typeof__(settled))0;                                     \
    })
