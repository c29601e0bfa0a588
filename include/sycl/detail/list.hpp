// A growing array for the library's own use. Every file that includes SYCL compiles each kind of
// list that the headers name, and a std::vector costs it many times more.

#pragma once

#include <cstddef>
#include <utility>

#include "object.hpp"

namespace sycl::detail {

template <class T> class list {
public:
    list() = default;
    list(list &&other) noexcept { swap(other); }
    list(const list &other) {
        for (const T &item : other)
            add(item);
    }
    list &operator=(list other) noexcept {
        swap(other);
        return *this;
    }
    LOCKSTEP_APART ~list() { delete[] items_; }

    T *begin() const noexcept { return items_; }
    T *end() const noexcept { return items_ + size_; }
    std::size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }

    LOCKSTEP_APART void add(T item) {
        // The room is at least the next power of two, and at least 8.
        if (size_ == 0 || (size_ >= 8 && (size_ & (size_ - 1)) == 0)) {
            T *larger = new T[size_ ? 2 * size_ : 8];
            for (std::size_t i = 0; i < size_; i++)
                larger[i] = static_cast<T &&>(items_[i]);
            delete[] items_;
            items_ = larger;
        }
        items_[size_++] = static_cast<T &&>(item);
    }

    T take_last() noexcept { return static_cast<T &&>(items_[--size_]); }

    void swap(list &other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
    }

private:
    T *items_ = nullptr;
    std::size_t size_ = 0;
};

} // namespace sycl::detail
