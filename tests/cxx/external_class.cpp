// A class whose members a kernel takes from another file. That file needs no header.

class Tally {
    int *target, sum;

public:
    SYCL_EXTERNAL Tally(int *target, int start);
    SYCL_EXTERNAL ~Tally();
};

#ifdef LIBRARY
Tally::Tally(int *target, int start) : target(target), sum(start) {}
Tally::~Tally() { *target = sum; }
#else
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    int *out = sycl::malloc_shared<int>(1, queue);
    queue.single_task([=] { Tally(out, 7); }).wait();
    return *out != 7;
}
#endif
