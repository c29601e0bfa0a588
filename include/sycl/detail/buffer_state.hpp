// The untyped part of a buffer, which its copies and its reinterpretations share.

#pragma once

#include <atomic>
#include <cstring>
#include <mutex>

#include "context.hpp"

namespace sycl {

namespace property::buffer {

LOCKSTEP_PROPERTY(use_host_ptr, buffer){};

LOCKSTEP_PROPERTY(use_mutex, buffer) {
    use_mutex(std::mutex & mutex) : mutex_(&mutex) {}
    std::mutex *get_mutex_ptr() const { return mutex_; }

private:
    std::mutex *mutex_;
};

LOCKSTEP_PROPERTY(context_bound, buffer) {
    context_bound(context bound) : context_(std::move(bound)) {}
    context get_context() const { return context_; }

private:
    context context_;
};

} // namespace property::buffer

namespace detail {

// Code that can cancel a write-back calls this, and so it also runs when that code is loaded. Other
// programs never pay for saving the first contents of their memory.
template <class Unused> __attribute__((constructor(101))) void keep_originals() {
    lockstep_keep_originals();
}

class buffer_state : public std::enable_shared_from_this<buffer_state> {
public:
    // Where the first contents come from. Unless there are none, the destructor waits. Only
    // `borrowed` memory and that of an OpenCL object get the results.
    enum class source { none, copied, constant, borrowed, opencl };
    using final_data = std::function<void(const void *)>;

    // A null `address` leaves the allocation to the library. `memory` keeps any other alive.
    LOCKSTEP_APART buffer_state(source origin, void *address, std::shared_ptr<const void> memory,
                                std::size_t size, std::size_t align, const property_list &list)
        : properties(list), origin_(origin), align_(align), address_(address) {
        const lockstep_kept owner = memory ? give(new auto(std::move(memory))) : lockstep_kept{};
        check(lockstep_buffer_create(size, align, &address_, owner, &handle_));
        if (can_leave_borrowed_memory())
            lockstep_buffer_borrow(handle_);
        if (has_mutex())
            lockstep_buffer_guard(
                handle_,
                {properties.get_property<property::buffer::use_mutex>().get_mutex_ptr(),
                 [](void *mutex) noexcept { static_cast<std::mutex *>(mutex)->lock(); },
                 [](void *mutex) noexcept { static_cast<std::mutex *>(mutex)->unlock(); }});
    }

    buffer_state(std::shared_ptr<buffer_state> whole, std::size_t offset, std::size_t size)
        : properties(whole->properties), whole_(std::move(whole)), offset_(offset) {
        check(lockstep_buffer_part(whole_->handle_, offset, size, {}, &handle_));
    }

    buffer_state(const buffer_state &) = delete;
    buffer_state &operator=(const buffer_state &) = delete;
    LOCKSTEP_APART ~buffer_state() {
        const bool is_written = has_writer_ || has_part_with_writer_ || root().has_writer_;
        const bool has_results = write_back_ == write_back::forced ||
                                 (write_back_ == write_back::if_written && is_written);
        const bool wants_results = origin_ == source::borrowed || origin_ == source::opencl;
        lockstep_ending ending{has_results && wants_results && !is_redirected_, {}, {}};
        if (has_results && final_data_) {
            ending.write = [](void *to, const void *from) noexcept {
                (*static_cast<final_data *>(to))(from);
            };
            ending.destination = give(new final_data(std::move(final_data_)));
        }
        if (origin_ != source::none || ending.write)
            lockstep_buffer_close(handle_, ending);
        else
            lockstep_buffer_release(handle_, false);
    }

    lockstep_buffer *handle() const noexcept { return handle_; }
    bool is_part() const noexcept { return whole_ != nullptr; }
    std::size_t offset() const noexcept { return offset_; }

    // The host's copy. It stays where it is while the buffer is pinned.
    void *address() noexcept { return static_cast<char *>(root().address_) + offset_; }
    void pin() noexcept {
        for (std::int64_t pins = ++root().pins_; pins < 0;)
            pins = root().pins_;
    }
    void unpin() noexcept { --root().pins_; }

    void note_accessor(bool writes) noexcept {
        root().has_accessor_.store(true, std::memory_order_relaxed);
        if (writes)
            has_writer_.store(true, std::memory_order_relaxed);
        if (writes && whole_)
            whole_->has_part_with_writer_.store(true, std::memory_order_relaxed);
    }

    // Moves the buffer if its memory does not suit elements that it is reinterpreted as.
    void align_to(std::size_t align) {
        if (align > root().align_ && offset_ % align == 0 && !uses_host_pointer() && !has_mutex())
            root().move(align, false);
    }

    void set_final_data(final_data destination) {
        leave_borrowed_memory();
        final_data_ = std::move(destination);
        is_redirected_ = true;
    }

    void set_write_back(bool enabled) {
        if (!enabled)
            leave_borrowed_memory();
        write_back_ = enabled ? write_back::forced : write_back::cancelled;
    }

    const property_list properties;
    // How its bytes hold pixels, unless `image_dims` is 0.
    lockstep_image pixels{};
    std::uint32_t image_dims = 0;

private:
    enum class write_back { if_written, forced, cancelled };
    // Added to the count of pins while the buffer moves, which makes it negative.
    static constexpr std::int64_t moving = INT64_MIN / 2;

    buffer_state &root() noexcept { return whole_ ? *whole_ : *this; }
    bool has_mutex() const noexcept {
        return properties.has_property<property::buffer::use_mutex>();
    }
    bool uses_host_pointer() const noexcept {
        return properties.has_property<property::buffer::use_host_ptr>();
    }
    bool can_leave_borrowed_memory() const noexcept {
        return origin_ == source::borrowed && !uses_host_pointer();
    }

    // Kernels work in the user's own memory, and a program that cancels the write-back expects that
    // to stay as it is. A buffer that is unused moves to a copy. For any other, the library puts
    // back what it has saved.
    LOCKSTEP_APART void leave_borrowed_memory() {
        if (!can_leave_borrowed_memory())
            return;
        demand(lockstep_buffer_can_restore(handle_), errc::invalid,
               "the host's memory was overwritten before the library that cancels its write-back "
               "was loaded");
        if (!has_accessor_)
            move(align_, true);
    }

    // Does nothing while the buffer is pinned.
    LOCKSTEP_APART void move(std::size_t align, bool even_if_aligned) {
        if (std::int64_t none = 0; !pins_.compare_exchange_strong(none, moving))
            return;
        lockstep_error *error = nullptr;
        if (even_if_aligned || reinterpret_cast<std::uintptr_t>(address_) % align != 0)
            error = lockstep_buffer_move(handle_, align, &address_);
        pins_ -= moving;
        check(error);
    }

    std::shared_ptr<buffer_state> whole_;
    source origin_ = source::none;
    std::size_t offset_ = 0, align_ = 1;
    void *address_ = nullptr;
    lockstep_buffer *handle_ = nullptr;
    final_data final_data_;
    write_back write_back_ = write_back::if_written;
    bool is_redirected_ = false;
    std::atomic<bool> has_accessor_{false}, has_writer_{false}, has_part_with_writer_{false};
    // How many command groups, host accessors and placeholders have the address.
    std::atomic<std::int64_t> pins_{0};
};

// The size of an array, which must not wrap around.
template <int Dims> std::size_t bytes_of(const range<Dims> &extent, std::size_t element) {
    for (int i = 0; i < Dims; i++)
        demand(!__builtin_mul_overflow(element, extent[i], &element), errc::memory_allocation,
               "the range has more bytes than a size_t can count");
    return element;
}

template <int Dims>
bool fits(const range<Dims> &part, const id<Dims> &offset, const range<Dims> &whole) noexcept {
    for (int i = 0; i < Dims; i++)
        if (part[i] > whole[i] || offset[i] > whole[i] - part[i])
            return false;
    return true;
}

} // namespace detail
} // namespace sycl
