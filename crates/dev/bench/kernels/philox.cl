// Four random words for each work-item, from the Philox 4x32 generator with ten rounds.
#define M0 0xD2511F53u
#define M1 0xCD9E8D57u

kernel void philox(global uint4 *out, uint seed, uint stream) {
    uint i = get_global_id(0);
    uint4 counter = (uint4)(i, 0, 0, 0);
    uint2 key = (uint2)(seed, stream);
    for (int round = 0; round < 10; round++) {
        counter = (uint4)(mul_hi(M1, counter.z) ^ counter.y ^ key.x, M1 * counter.z,
                          mul_hi(M0, counter.x) ^ counter.w ^ key.y, M0 * counter.x);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    out[i] = counter;
}
