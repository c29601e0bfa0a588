// span: the standard one where there is one.

#pragma once

#if __cplusplus >= 202002L

#include <span>

namespace sycl {
using std::as_bytes;
using std::as_writable_bytes;
using std::dynamic_extent;
using std::span;
} // namespace sycl

#else

#include <array>
#include <iterator>

#include "index.hpp"

namespace sycl {

inline constexpr std::size_t dynamic_extent = std::size_t(-1);

namespace detail {

template <class Container>
using contained_t = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

// A container's length, if its type tells.
template <class Container, class = void> inline constexpr std::size_t extent_of = dynamic_extent;
template <class T, std::size_t N> inline constexpr std::size_t extent_of<T[N]> = N;
template <class T, std::size_t N> inline constexpr std::size_t extent_of<std::array<T, N>> = N;
template <class Span>
inline constexpr std::size_t extent_of<Span, std::void_t<decltype(Span::extent)>> = Span::extent;

} // namespace detail

template <class T, std::size_t Extent = dynamic_extent> class span {
    template <class Container,
              std::size_t N =
                  detail::extent_of<std::remove_cv_t<std::remove_reference_t<Container>>>>
    static constexpr bool can_view =
        std::is_convertible_v<detail::contained_t<Container> (*)[], T (*)[]> &&
        (Extent == dynamic_extent || N == dynamic_extent || N == Extent);

public:
    using element_type = T;
    using value_type = std::remove_cv_t<T>;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using pointer = T *;
    using const_pointer = const T *;
    using reference = T &;
    using const_reference = const T &;
    using iterator = pointer;
    using reverse_iterator = std::reverse_iterator<iterator>;
    static constexpr size_type extent = Extent;

    template <size_type N = Extent, detail::when<N == 0 || N == dynamic_extent> = 0>
    constexpr span() noexcept {}
    constexpr span(pointer first, size_type count) noexcept : data_(first), size_(count) {}
    template <class End, detail::when<std::is_pointer_v<End>> = 0>
    constexpr span(pointer first, End last) noexcept : data_(first), size_(last - first) {}
    template <class Container, class = detail::contained_t<Container>,
              detail::when<can_view<Container>> = 0>
    constexpr span(Container &&values) noexcept
        : data_(std::data(values)), size_(std::size(values)) {}

    constexpr pointer data() const noexcept { return data_; }
    constexpr size_type size() const noexcept { return Extent == dynamic_extent ? size_ : Extent; }
    constexpr size_type size_bytes() const noexcept { return size() * sizeof(T); }
    constexpr bool empty() const noexcept { return size() == 0; }

    constexpr reference operator[](size_type index) const { return data_[index]; }
    constexpr reference front() const { return data_[0]; }
    constexpr reference back() const { return data_[size() - 1]; }
    constexpr iterator begin() const noexcept { return data_; }
    constexpr iterator end() const noexcept { return data_ + size(); }
    constexpr reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
    constexpr reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

    constexpr span<T> first(size_type count) const { return {data_, count}; }
    constexpr span<T> last(size_type count) const { return {end() - count, count}; }
    constexpr span<T> subspan(size_type offset, size_type count = dynamic_extent) const {
        return {data_ + offset, count == dynamic_extent ? size() - offset : count};
    }
    template <size_type Count> constexpr span<T, Count> first() const { return first(Count); }
    template <size_type Count> constexpr span<T, Count> last() const { return last(Count); }
    template <size_type Offset, size_type Count = dynamic_extent> constexpr auto subspan() const {
        constexpr bool is_rest = Count == dynamic_extent && Extent != dynamic_extent;
        return span<T, (is_rest ? Extent - Offset : Count)>(subspan(Offset, Count));
    }

private:
    pointer data_ = nullptr;
    size_type size_ = 0;
};

template <class T, class End> span(T *, End) -> span<T>;
template <class Container>
span(Container &&) -> span<detail::contained_t<Container>,
                           detail::extent_of<std::remove_cv_t<std::remove_reference_t<Container>>>>;

template <class T, std::size_t N> auto as_bytes(span<T, N> values) noexcept {
    return span<const std::byte, (N == dynamic_extent ? N : N * sizeof(T))>(
        reinterpret_cast<const std::byte *>(values.data()), values.size_bytes());
}

template <class T, std::size_t N, detail::when<!std::is_const_v<T>> = 0>
auto as_writable_bytes(span<T, N> values) noexcept {
    return span<std::byte, decltype(as_bytes(values))::extent>(
        reinterpret_cast<std::byte *>(values.data()), values.size_bytes());
}

} // namespace sycl

#endif
