// Comes before every kernel that is checked.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    int key;
    float weight;
    short pair[2];
    uchar4 bytes;
} Record;

typedef struct {
    int entries[6];
} Table;

constant Table primes = {{2, 3, 5, 7, 11, 13}};

// Replaces a NaN, whose bits are unspecified, by zero.
#define settle(value)                                                                              \
    ({                                                                                             \
        __auto_type settled = (value);                                                             \
        settled == settled ? settled : (__typeof__(settled))0;                                     \
    })
