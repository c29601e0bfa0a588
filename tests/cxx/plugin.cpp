// A library that hides its symbols and is loaded late. With PROGRAM, the program that loads it.

#include <dlfcn.h>

#include <sycl/sycl.hpp>

namespace {

// Each file has its own type of this name.
struct Nothing {
    void operator()() const {}
};

sycl::kernel_id own_kernel() {
    sycl::queue().single_task(Nothing()).wait();
    return sycl::get_kernel_id<Nothing>();
}

} // namespace

struct Plugin {
    sycl::context context;
    sycl::event event;
    sycl::kernel_id kernel;
    const std::error_category *category;
    void (*deliver)();
    void (*cancel)(sycl::buffer<int> &);
};

#ifndef PROGRAM

extern "C" __attribute__((visibility("default"))) Plugin *open_plugin() {
    return new Plugin{sycl::queue().get_context(),
                      sycl::event(),
                      own_kernel(),
                      &sycl::sycl_category(),
                      [] { sycl::event().wait_and_throw(); },
                      [](sycl::buffer<int> &cell) { cell.set_write_back(false); }};
}

#else

int main() {
    const sycl::event first;
    int errors = 0, early = 1, late = 1;
    sycl::queue queue([&](sycl::exception_list) { errors++; });
    queue.submit([](sycl::handler &commands) { commands.host_task([] { throw 1; }); }).wait();
    sycl::buffer<int> overwritten(&early, 1);
    sycl::host_accessor{overwritten}[0] = 2;

    void *library = dlopen("./libplugin.so", RTLD_NOW);
    const Plugin &plugin = *reinterpret_cast<Plugin *(*)()>(dlsym(library, "open_plugin"))();
    assert(plugin.context == queue.get_context() && plugin.context != sycl::context());
    assert(plugin.event != first && plugin.kernel != own_kernel());
    assert(plugin.category == &sycl::sycl_category());
    plugin.deliver();
    assert(errors == 1);

    {
        sycl::buffer<int> saved(&late, 1);
        sycl::host_accessor{saved}[0] = 2;
        plugin.cancel(saved);
    }
    assert(late == 1);
    try {
        plugin.cancel(overwritten);
    } catch (const sycl::exception &error) {
        return error.code() != sycl::errc::invalid;
    }
    return 1;
}

#endif
