// case: integers
// items: 1
// prints: -5 4294967291 fb 0x1f 017|   42|42   |00042|+42|-9000000000 100%
kernel void k() {
    printf("%d %u %hhx %#x %#o|%5d|%-5d|%05d|%+d|%ld 100%%\n", -5, -5, -5, 31, 15, 42, 42, 42, 42,
           -9000000000);
}

// case: floats
// items: 1
// prints: 1.500000 1.23e+04 0.0001 1e-05 0x1.8p+1 -inf NAN
kernel void k() {
    printf("%f %.2e %g %g %a %f %F\n", 1.5f, 12345.0, 1e-4, 1e-5, 3.0, -INFINITY, NAN);
}

// case: strings and vectors, from each work-item in turn
// items: 2
// prints: a   wor 0,1 0.5,1.0,1.5
// prints: b   wor 1,2 0.5,1.0,1.5
kernel void k() {
    int me = get_local_id(0);
    printf("%c %5.3s %v2hld %.1v3hlf\n", 'a' + me, "word", (int2)(me, me + 1),
           (float3)(0.5f, 1.0f, 1.5f));
}
