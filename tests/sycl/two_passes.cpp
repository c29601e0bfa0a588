// Kernels and captures are matched between the host's pass and the device's.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK

#include <sycl/sycl.hpp>

#include "expect.hpp"

#if defined(__SYCL_DEVICE_ONLY__) && defined(__SPIR__)
#define ON_DEVICE(...) __VA_ARGS__
#define ON_HOST(...)
#else
#define ON_DEVICE(...)
#define ON_HOST(...) __VA_ARGS__
#endif

sycl::queue queue;
int *const out = sycl::malloc_shared<int>(4, queue);

static sycl::ext::oneapi::experimental::device_global<int> only_for_the_device{40};

struct Padded {
    int first;
    ON_HOST(const char *label;) ON_DEVICE(long padding;) int last;
};

void captures_in_another_order(int scale, short bias, Padded padded) {
    sycl::buffer<int> buffer(1);
    queue.submit([&](sycl::handler &commands) {
        sycl::accessor result(buffer, commands);
        const double only_for_the_host = scale;
        commands.single_task([=] {
            ON_HOST(std::printf("%f %d %d %d", only_for_the_host, padded.first, bias, scale);)
            result[0] = scale * 100 + bias * 10 + padded.last;
        });
    });
    expect(sycl::host_accessor(buffer)[0] == 123);
}

void lambda_within_a_lambda_and_a_reduction(int *sum, int first, int second) {
    auto inner = [=] { return ON_HOST(second * 0 +) first * 10 + second; };
    *sum = 0;
    queue
        .parallel_for(sycl::range<1>(100), sycl::reduction(sum, sycl::plus<>()),
                      [=](auto, auto &total) {
                          ON_HOST((void)first;)
                          total += inner();
                      })
        .wait();
    expect(*sum == 1200);
}

// The host's numbers for these lambdas are one higher than the device's.
template <int Base> void after_a_lambda_of_the_host(int *to) {
    ON_HOST([] {}();)
    queue.single_task([=] { to[0] = Base; });
    queue.single_task([=] { to[1] = Base + 1; });
    // clang-format off
    queue.single_task([=] { to[2] = Base + 2; }); queue.single_task([=] { to[3] = Base + 3; });
    // clang-format on
    queue.wait();
    expect(to[0] == Base && to[1] == Base + 1 && to[2] == Base + 2 && to[3] == Base + 3);
}

template <class Work> void wrapped(const Work &work) {
    queue.single_task([=] { work(); }).wait();
}

void first_used_in_another_order(int *to) {
    auto five = [=] { to[0] = 5; };
    auto six = [=] { to[1] = 6; };
    ON_DEVICE(wrapped(six);)
    wrapped(five);
    expect(to[0] == 5);
    wrapped(six);
}

void written_twice(int *to) {
    ON_HOST(queue.single_task<class Twice>([=] { *to = 1; });)
    static const ON_DEVICE(__attribute__((opencl_constant))) char nothing[] = "";
    queue.single_task([] { sycl::ext::oneapi::experimental::printf(nothing); });
    ON_DEVICE(queue.single_task<class Twice>([=] { *to = 2 + only_for_the_device; });)
    queue.wait();
    expect(*to == 42);
}

inline void called_by_the_host_alone(int *to) {
    queue.single_task([=] { *to = ON_HOST(1) ON_DEVICE(7); }).wait();
    expect(*to == 7);
}

void shuffles_by_their_names_in_spirv(int *to) {
    queue
        .parallel_for(sycl::nd_range<1>(32, 32),
                      [=](sycl::nd_item<1> it) {
                          const int me = it.get_local_id(0);
                          const auto scope = __spv::Scope::Subgroup;
                          if (me < 8) {
                              const int found[] = {__spirv_GroupNonUniformBroadcast(scope, me, 7),
                                                   __spirv_GroupNonUniformShuffleUp(scope, me, 1),
                                                   __spirv_GroupNonUniformShuffleDown(scope, me, 1),
                                                   __spirv_GroupNonUniformShuffleXor(scope, me, 2)};
                              if (me == 4)
                                  std::memcpy(to, found, sizeof found);
                          }
                      })
        .wait();
    expect(to[0] == 7 && to[1] == 3 && to[2] == 5 && to[3] == 6);
}

int main() {
    Padded padded{};
    padded.last = 3;
    captures_in_another_order(1, 2, padded);
    lambda_within_a_lambda_and_a_reduction(out, 1, 2);
    after_a_lambda_of_the_host<10>(out);
    after_a_lambda_of_the_host<20>(out);
    first_used_in_another_order(out);
    written_twice(out);
    shuffles_by_their_names_in_spirv(out);
    ON_HOST(called_by_the_host_alone(out);)
}
