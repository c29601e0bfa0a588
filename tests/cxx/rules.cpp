// What a device cannot do. Each line that ends in a comment must get that error or note.

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

int counter;
extern const int elsewhere;
int declared_only(int);

struct Shape {
    virtual int sides() const { return 0; }
};

struct Square : virtual Shape { // error: virtual bases
    int sides() const override;
};

int checked(int x) {
    if (x < 0)
        throw std::range_error("negative"); // error: throw
    return x;
}

int twice_checked(int x) {
    return 2 * checked(x); // note: called from `twice_checked`
}

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// The host may do all of that.
int on_the_host(int x) { return x < 0 ? throw x : on_the_host(x - 1) + *new int(counter); }

int main() {
    sycl::queue q;
    int *p = sycl::malloc_shared<int>(1, q), on_stack = on_the_host(0);
    std::vector<int> numbers(3);
    std::optional<int> maybe;
    int (*pointer)(int) = checked;
    q.single_task<class Throws>([=] {
        *p = twice_checked(*p); // note: called from `main
    });
    q.single_task([=] { *p = factorial(*p); });
    q.single_task([=] { *p = maybe.value(); });    // error: throw
    q.single_task([=] { *p = *new int(1); });      // error: allocation
    q.single_task([=] { *p = declared_only(1); }); // error: undefined function
    q.single_task([=] { *p = counter; });          // error: mutable global
    q.single_task([=] { *p = elsewhere; });        // error: undefined variable
    q.single_task([=] { *p = pointer(1); });       // error: indirect call
    q.single_task([=] { new (p) Square; });
    q.single_task([=] { *p = int(*p * 0.5L); });      // error: unsupported
    q.single_task([=] { asm("nop"); });               // error: unsupported
    q.single_task([=] { *p = numbers[0]; });          // error: capture
    q.single_task([p, &on_stack] { *p = on_stack; }); // error: capture
}
