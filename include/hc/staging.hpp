// Runs an HC kernel, and takes the arrays that it captures to the GPU and back.
#pragma once

#include <cstring>
#include <map>
#include <mutex>

#include "accelerator.hpp"

namespace hc::detail {

// The GPU's copies for one launch. A view that is copied while this exists is taken to belong to
// the kernel. Arrays are captured by reference, so they are known by their addresses.
class staging {
public:
    explicit staging(sycl::queue &queue) : queue_(queue) { current() = this; }
    staging(const staging &) = delete;
    ~staging() {
        current() = nullptr;
        for (void *memory : allocations_)
            sycl::free(memory, queue_);
    }

    // `pointer` is where a view holds the address of its data.
    static void note(void *pointer, std::size_t size, bool is_writable) {
        if (current() && size)
            current()->views_.push_back({pointer, read(pointer), size, is_writable});
    }

    template <class View> static void list(const View *array) {
        const std::lock_guard<std::mutex> guard(arrays().lock);
        arrays().known[array] = {sizeof(View), [](const void *array) -> std::shared_ptr<void> {
                                     return std::make_shared<View>(
                                         *static_cast<const View *>(array));
                                 }};
    }

    static void unlist(const void *array) {
        const std::lock_guard<std::mutex> guard(arrays().lock);
        arrays().known.erase(array);
    }

    // Points a fresh copy of the kernel at the GPU's memory.
    void upload(void *kernel, std::size_t size) {
        const std::vector<reference> references = find_arrays(static_cast<char *>(kernel), size);
        current() = nullptr;
        std::sort(views_.begin(), views_.end(),
                  [](const view &a, const view &b) { return a.start < b.start; });
        // Views that overlap must see each other's writes.
        for (const view &each : views_) {
            if (blocks_.empty() || each.start >= blocks_.back().start + blocks_.back().size)
                blocks_.push_back({each.start, 0, nullptr});
            block &last = blocks_.back();
            last.size = std::max<std::size_t>(last.size, each.start + each.size - last.start);
        }
        for (block &each : blocks_)
            each.copy = copy_over(each.start, each.size);
        for (const view &each : views_)
            write(each.pointer, on_device(each.start));
        for (const reference &each : references)
            write(each.pointer, copy_over(static_cast<char *>(each.view.get()), each.size));
    }

    void download() {
        for (const view &each : views_)
            if (each.is_writable)
                queue_.memcpy(each.start, on_device(each.start), each.size).wait_and_throw();
    }

private:
    struct view {
        void *pointer;
        char *start;
        std::size_t size;
        bool is_writable;
    };
    struct block {
        char *start;
        std::size_t size;
        char *copy;
    };
    struct reference {
        void *pointer;
        std::shared_ptr<void> view;
        std::size_t size;
    };
    struct array_type {
        std::size_t size;
        std::shared_ptr<void> (*view_of)(const void *);
    };
    struct array_list {
        std::mutex lock;
        std::map<const void *, array_type> known;
    };

    static staging *&current() {
        static thread_local staging *launch = nullptr;
        return launch;
    }

    static array_list &arrays() {
        static array_list all;
        return all;
    }

    static char *read(const void *pointer) {
        char *address;
        std::memcpy(&address, pointer, sizeof address);
        return address;
    }

    static void write(void *pointer, char *address) {
        std::memcpy(pointer, &address, sizeof address);
    }

    static std::vector<reference> find_arrays(char *kernel, std::size_t size) {
        const std::lock_guard<std::mutex> guard(arrays().lock);
        std::vector<reference> found;
        for (char *word = kernel; word + sizeof word <= kernel + size; word += sizeof word)
            if (auto array = arrays().known.find(read(word)); array != arrays().known.end())
                found.push_back({word, array->second.view_of(array->first), array->second.size});
        return found;
    }

    // The copy is aligned as the original is.
    char *copy_over(const char *start, std::size_t size) {
        const std::size_t skew = reinterpret_cast<std::uintptr_t>(start) % 128;
        char *memory = sycl::aligned_alloc_device<char>(128, skew + size, queue_);
        if (!memory)
            throw runtime_exception("the GPU has no room for an array");
        allocations_.push_back(memory);
        queue_.memcpy(memory + skew, start, size).wait_and_throw();
        return memory + skew;
    }

    char *on_device(char *address) const {
        auto holder = std::find_if(blocks_.rbegin(), blocks_.rend(),
                                   [&](const block &each) { return each.start <= address; });
        return holder->copy + (address - holder->start);
    }

    sycl::queue &queue_;
    std::vector<view> views_;
    std::vector<block> blocks_;
    std::vector<void *> allocations_;
};

template <class Kernel, class Commands>
void run_on(sycl::queue &queue, const Kernel &kernel, const Commands &commands) {
    const auto launch = [&](const Kernel &ready) {
        queue.submit([&](sycl::handler &handler) { commands(handler, ready); }).wait_and_throw();
    };
    if (sycl::detail::is_on_host(queue.get_device()))
        return launch(kernel);
    staging copies(queue);
    Kernel staged(kernel);
    copies.upload(&staged, sizeof staged);
    launch(staged);
    copies.download();
}

template <class Kernel, class Commands>
completion_future run(const Kernel &kernel, const Commands &commands) {
    try {
        try {
            run_on(queue(), kernel, commands);
        } catch (const sycl::exception &error) {
            // NVIDIA has no wavefronts of 64.
            if (error.code() != sycl::errc::kernel_not_supported ||
                sycl::detail::is_on_host(queue().get_device()))
                throw;
            static sycl::queue cpu(sycl::cpu_selector_v);
            run_on(cpu, kernel, commands);
        }
    } catch (const sycl::exception &error) {
        if (error.code() == sycl::errc::nd_range)
            throw invalid_compute_domain(error.what());
        throw runtime_exception(error.what());
    }
    return {};
}

} // namespace hc::detail
