// Captures that the two passes cannot share.

#include <sycl/sycl.hpp>

#ifdef __SYCL_DEVICE_ONLY__
#define SIDE(host, device) device
#else
#define SIDE(host, device) host
#endif

struct Pair {
    int SIDE(x, y), SIDE(y, x);
};

void launch(sycl::queue &q, int *p, Pair pair, Pair *pairs) {
    SIDE(int, float) real = *p;
    q.single_task([=] { SIDE(, *p = 1); }); // error: passes: the kernel captures `p` only when
    q.single_task([=] { *p = pair.x; });    // error: passes: the kernel captures `pair.y`, which
    q.single_task([=] { *p = pairs->x; });  // error: passes: the kernel captures `pairs.y`, which
    q.single_task([=] { *p = real; });      // error: passes: the kernel captures `real`, which
}
