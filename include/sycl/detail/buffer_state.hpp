// The untyped part of a buffer, which its copies and its reinterpretations share.

#pragma once

#include <atomic>
#include <cstring>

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

// The library destroys this after the buffer's last use, which writes the contents back.
struct buffer_contents {
    void *address = nullptr;
    std::shared_ptr<const void> memory;
    std::function<void(const void *)> write_back;
    bool writes_back = true;
    std::mutex *mutex = nullptr;

    LOCKSTEP_APART ~buffer_contents() {
        if (!write_back || !writes_back)
            return;
        std::unique_lock<std::mutex> lock;
        if (mutex)
            lock = std::unique_lock<std::mutex>(*mutex);
        write_back(address);
    }
};

class buffer_state : public std::enable_shared_from_this<buffer_state> {
public:
    // Where the first contents come from. Unless there are none, the destructor waits.
    enum class source { none, copied, borrowed };

    // A null `address` leaves the allocation to the library. `memory` keeps any other alive.
    LOCKSTEP_APART buffer_state(source origin, void *address, std::shared_ptr<const void> memory,
                                std::size_t size, std::size_t align, const property_list &list)
        : properties(list), origin_(origin), size_(size), align_(align) {
        create(address);
        contents_->memory = std::move(memory);
    }

    buffer_state(std::shared_ptr<buffer_state> whole, std::size_t offset, std::size_t size)
        : properties(whole->properties), whole_(std::move(whole)), offset_(offset), size_(size),
          contents_(new buffer_contents) {
        contents_->address = static_cast<char *>(whole_->fix_address()) + offset;
        check(lockstep_buffer_part(whole_->handle_, offset, size, give(contents_), &handle_));
    }

    buffer_state(const buffer_state &) = delete;
    buffer_state &operator=(const buffer_state &) = delete;
    LOCKSTEP_APART ~buffer_state() {
        lockstep_buffer_release(handle_, origin_ != source::none || contents_->write_back);
    }

    lockstep_buffer *handle() const noexcept { return handle_; }
    bool is_part() const noexcept { return whole_ != nullptr; }
    std::size_t offset() const noexcept { return offset_; }

    // The host's copy, which stays where it is from now on.
    void *fix_address() noexcept {
        is_fixed_.store(true, std::memory_order_relaxed);
        return contents_->address;
    }

    void set_final_data(std::function<void(const void *)> write_back) {
        leave_borrowed_memory();
        contents_->write_back = std::move(write_back);
    }

    void set_write_back(bool enabled) {
        if (!enabled)
            leave_borrowed_memory();
        contents_->writes_back = enabled;
    }

    const property_list properties;

private:
    LOCKSTEP_APART void create(void *address) {
        auto *contents = new buffer_contents;
        lockstep_buffer *created = nullptr;
        check(lockstep_buffer_create(size_, align_, &address, give(contents), &created));
        contents->address = address;
        if (properties.has_property<property::buffer::use_mutex>())
            contents->mutex =
                properties.get_property<property::buffer::use_mutex>().get_mutex_ptr();
        contents_ = contents;
        handle_ = created;
    }

    // Kernels work in the user's own memory. A program that turns the write-back off expects that
    // memory to stay as it is, so the buffer then moves to a copy.
    void leave_borrowed_memory() {
        if (origin_ != source::borrowed || is_fixed_.load(std::memory_order_relaxed) ||
            properties.has_property<property::buffer::use_host_ptr>())
            return;
        buffer_contents *const before = contents_;
        lockstep_buffer *const borrowed = handle_;
        create(nullptr);
        std::memcpy(contents_->address, before->address, size_);
        contents_->memory = before->memory;
        contents_->write_back = [to = before->address, size = size_](const void *from) {
            std::memcpy(to, from, size);
        };
        origin_ = source::copied;
        lockstep_buffer_release(borrowed, false);
    }

    std::shared_ptr<buffer_state> whole_;
    source origin_ = source::none;
    std::size_t offset_ = 0, size_, align_ = 1;
    buffer_contents *contents_ = nullptr;
    lockstep_buffer *handle_ = nullptr;
    std::atomic<bool> is_fixed_{false};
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
