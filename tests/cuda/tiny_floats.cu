// Floats of 8 bits: every value, and the ties and limits between them.

#include <cmath>
#include <cuda_fp8.h>

#include "expect.hpp"

// `values` gets each pattern's number, and `ties` the pattern of what is halfway to the next.
template <class Tiny> __global__ void convert(float *values, int *ties) {
    Tiny own, next;
    own.__x = threadIdx.x, next.__x = threadIdx.x + 1;
    values[threadIdx.x] = float(own);
    ties[threadIdx.x] = Tiny((float(own) + float(next)) / 2).__x;
}

template <class Tiny> void converts(int fraction_bits, int bias, int largest) {
    float *values = zeros<float>(256);
    int *ties = zeros<int>(256);
    convert<Tiny><<<1, 256>>>(values, ties);
    finish();
    for (int bits = 0; bits <= largest; bits++) {
        const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
        const int steps = exponent ? fraction + (1 << fraction_bits) : fraction;
        const float wanted = std::ldexp(steps, (exponent ? exponent : 1) - bias - fraction_bits);
        expect(values[bits] == wanted && values[128 + bits] == -wanted);
        expect(Tiny(wanted).__x == bits && Tiny(-double(wanted)).__x == 128 + bits);
        expect(bits == largest || ties[bits] == bits + bits % 2);
    }
    expect(Tiny(1e9f).__x == largest && Tiny(-INFINITY).__x == 128 + largest);
    expect(std::isnan(float(Tiny(NAN))) && int(Tiny(__half(3.f))) == 3 && float(Tiny(6)) == 6);
}

int main() {
    converts<__nv_fp8_e4m3>(3, 7, 0x7e);
    converts<__nv_fp8_e5m2>(2, 15, 0x7b);
    expect(__nv_cvt_float_to_fp8(465, __NV_NOSAT, __NV_E4M3) == 0x7f);
    expect(__nv_cvt_float_to_fp8(464, __NV_NOSAT, __NV_E4M3) == 0x7e);
    expect(__nv_cvt_float_to_fp8(-1e5f, __NV_NOSAT, __NV_E5M2) == 0xfc);
    return failures();
}
