// case: an unresolved call
// error: <source>:4:26: error: kernel `k`: unresolved call to `absent` (call chain: k -> near)
int absent(int);
int near(int x) { return absent(x); }
kernel void k(global int *out) { *out = near(1); }

// case: one that no kernel reaches does no harm
// items: 1
// out: 1
int absent(int);
int unused(int x) { return absent(x); }
kernel void k(global int *out) { *out = 1; }

// case: a barrier within recursion
// error: <source>:6:5: error: kernel `k`: `b` is recursive, so it cannot use barriers or images
int b(int);
int a(int x) { return x ? b(x - 1) : 0; }
int b(int x) {
    barrier(CLK_LOCAL_MEM_FENCE);
    return a(x);
}
kernel void k(global int *out) { *out = a(*out); }

// case: an unresolved variable
// error: <source>:4:41: error: kernel `k`: unresolved variable `elsewhere`
extern global int elsewhere;
kernel void k(global int *out) { *out = elsewhere; }

// case: inline assembly
// error: <source>:3:19: error: kernel `k`: inline assembly is not supported
kernel void k() { __asm__("nop"); }

// case: a sub-group size that no device has
// error: error: kernel `k`: the sub-group size 12 is not a power of two up to 64
__attribute__((intel_reqd_sub_group_size(12))) kernel void k() {}
