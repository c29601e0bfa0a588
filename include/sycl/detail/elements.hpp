// How every kind of accessor reaches its elements: subscripts, sizes and iterators.

#pragma once

#include <iterator>

#include "multi_ptr.hpp"
#include "property.hpp"

namespace sycl {

template <class T, access::address_space Space> class atomic;

namespace detail {

// An accessor of no dimensions has one element.
template <int Dims> inline constexpr int at_least_one = Dims > 0 ? Dims : 1;

// Walks a box within a larger array.
template <class T, int Dims> class box_iterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;
    using pointer = T *;
    using reference = T &;

    box_iterator() = default;
    box_iterator(T *first, range<Dims> extent, range<Dims> whole, difference_type index) noexcept
        : first_(first), extent_(extent), whole_(whole), index_(index) {}
    template <class U, when<std::is_same_v<const U, T> && !std::is_const_v<U>> = 0>
    box_iterator(const box_iterator<U, Dims> &other) noexcept
        : box_iterator(other.first_, other.extent_, other.whole_, other.index_) {}

    T &operator*() const noexcept {
        const auto index = std::size_t(index_);
        return first_[extent_ == whole_ ? index : linearize(delinearize(index, extent_), whole_)];
    }
    T *operator->() const noexcept { return std::addressof(**this); }
    T &operator[](difference_type n) const noexcept { return *(*this + n); }

    box_iterator &operator+=(difference_type n) noexcept { return index_ += n, *this; }
    box_iterator &operator-=(difference_type n) noexcept { return *this += -n; }
    box_iterator &operator++() noexcept { return *this += 1; }
    box_iterator &operator--() noexcept { return *this -= 1; }
    box_iterator operator++(int) noexcept { return ++*this - 1; }
    box_iterator operator--(int) noexcept { return --*this + 1; }

    friend box_iterator operator+(box_iterator a, difference_type n) noexcept { return a += n; }
    friend box_iterator operator+(difference_type n, box_iterator a) noexcept { return a += n; }
    friend box_iterator operator-(box_iterator a, difference_type n) noexcept { return a -= n; }

#define LOCKSTEP_BETWEEN(op)                                                                       \
    friend auto operator op(const box_iterator &a, const box_iterator &b) noexcept {               \
        return a.index_ op b.index_;                                                               \
    }
    LOCKSTEP_BETWEEN(-)
    LOCKSTEP_BETWEEN(==)
    LOCKSTEP_BETWEEN(!=)
    LOCKSTEP_BETWEEN(<)
    LOCKSTEP_BETWEEN(<=)
    LOCKSTEP_BETWEEN(>)
    LOCKSTEP_BETWEEN(>=)
#undef LOCKSTEP_BETWEEN

private:
    template <class, int> friend class box_iterator;

    T *first_ = nullptr;
    range<Dims> extent_, whole_;
    difference_type index_ = 0;
};

// What a subscript gives.
template <class T, bool IsAtomic, access::address_space Space> struct element_reference {
    using type = T &;
    static type to(T *element) noexcept { return *element; }
};
template <class T, access::address_space Space> struct element_reference<T, true, Space> {
    using type = atomic<T, Space>;
    static type to(T *element) noexcept { return type(multi_ptr<T, Space>(element)); }
};

// A chain of subscripts, of which `Given` have been applied.
template <class T, class Reference, int Dims, int Given> struct partial_subscript {
    T *first;
    range<Dims> whole;
    std::size_t linear;

    decltype(auto) operator[](std::size_t index) const noexcept {
        const std::size_t next = Given == 0 ? index : linear * whole[Given] + index;
        if constexpr (Given + 1 == Dims)
            return Reference::to(first + next);
        else
            return partial_subscript<T, Reference, Dims, Given + 1>{first, whole, next};
    }
};

// `Storage` gives the `first()` element, the `extent()` of those that are accessed, the `whole()`
// array's range and an `identity()`.
template <class Storage, class T, int Dims, class Reference> class elements : public Storage {
    static constexpr int N = at_least_one<Dims>;
    template <class U> using iterator_to = std::conditional_t<N == 1, U *, box_iterator<U, N>>;
    // Built-in operators ignore a conversion that is a template.
    struct not_an_element {};
    using sole_element = std::conditional_t<Dims == 0, typename Reference::type, not_an_element>;

public:
    using value_type = T;
    using reference = T &;
    using const_reference = const T &;
    using iterator = iterator_to<T>;
    using const_iterator = iterator_to<const T>;
    using reverse_iterator = std::reverse_iterator<iterator>;
    using const_reverse_iterator = std::reverse_iterator<const_iterator>;
    using difference_type = std::ptrdiff_t;
    using size_type = std::size_t;

    using Storage::Storage;

    size_type size() const noexcept { return this->extent().size(); }
    size_type byte_size() const noexcept { return size() * sizeof(T); }
    size_type max_size() const noexcept { return size_type(PTRDIFF_MAX) / sizeof(T); }
    size_type get_count() const noexcept { return size(); }
    size_type get_size() const noexcept { return byte_size(); }
    bool empty() const noexcept { return size() == 0; }
    range<N> get_range() const noexcept { return this->extent(); }

    typename Reference::type operator[](id<N> index) const noexcept {
        return Reference::to(this->first() + linearize(index, this->whole()));
    }
    template <class Index, when<Dims != 0 && std::is_convertible_v<const Index &, std::size_t>> = 0>
    decltype(auto) operator[](const Index &index) const noexcept {
        const partial_subscript<T, Reference, N, 0> start{this->first(), this->whole(), 0};
        return start[static_cast<std::size_t>(index)];
    }

    operator sole_element() const noexcept { return Reference::to(this->first()); }

    iterator begin() const noexcept { return at(0); }
    iterator end() const noexcept { return at(difference_type(size())); }
    const_iterator cbegin() const noexcept { return begin(); }
    const_iterator cend() const noexcept { return end(); }
    reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
    reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const noexcept { return rbegin(); }
    const_reverse_iterator crend() const noexcept { return rend(); }

    void swap(elements &other) { std::swap(*this, other); }

    friend bool operator==(const elements &a, const elements &b) noexcept {
        return a.identity() == b.identity();
    }
    friend bool operator!=(const elements &a, const elements &b) noexcept { return !(a == b); }

private:
    iterator at(difference_type index) const noexcept {
        if constexpr (N == 1)
            return this->first() + index;
        else
            return {this->first(), this->extent(), this->whole(), index};
    }
};

} // namespace detail
} // namespace sycl

// Assignment to the element of an accessor of no dimensions. It cannot be inherited, since it
// returns the accessor.
#define LOCKSTEP_ASSIGN_ELEMENT(Self)                                                              \
    template <int N = Dims, class V = typename base::value_type,                                   \
              detail::when<N == 0 && !std::is_const_v<V>> = 0>                                     \
    const Self &operator=(const typename base::value_type &value) const {                          \
        *this->first() = value;                                                                    \
        return *this;                                                                              \
    }                                                                                              \
    template <int N = Dims, class V = typename base::value_type,                                   \
              detail::when<N == 0 && !std::is_const_v<V>> = 0>                                     \
    const Self &operator=(typename base::value_type &&value) const {                               \
        *this->first() = std::move(value);                                                         \
        return *this;                                                                              \
    }
