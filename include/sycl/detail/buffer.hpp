// Buffers.

#pragma once

#include <algorithm>
#include <iterator>

#include "buffer_state.hpp"

namespace sycl {

// A buffer with this allocator gets its memory from the library, which places it best.
template <class T> class buffer_allocator : public std::allocator<T> {
public:
    template <class U> struct rebind {
        using other = buffer_allocator<std::remove_const_t<U>>;
    };
    buffer_allocator() noexcept = default;
    template <class U> buffer_allocator(const buffer_allocator<U> &) noexcept {}
};

namespace detail {

template <class Container, class T>
using when_container_of =
    when<std::is_convertible_v<decltype(std::data(std::declval<Container &>())), const T *> &&
         std::is_integral_v<decltype(std::size(std::declval<Container &>()))>>;

template <class Iterator>
using when_iterator =
    when<std::is_base_of_v<std::input_iterator_tag,
                           typename std::iterator_traits<Iterator>::iterator_category>>;

template <class Allocator>
using when_allocator = when<!std::is_convertible_v<Allocator, property_list> &&
                            !std::is_void_v<typename Allocator::value_type>>;

template <class T> inline constexpr bool is_owning_pointer = false;
template <class T> inline constexpr bool is_owning_pointer<std::weak_ptr<T>> = true;
template <class T> inline constexpr bool is_owning_pointer<std::shared_ptr<T>> = true;

} // namespace detail

template <class T, int Dims, class Allocator>
class buffer : public detail::by_reference<buffer<T, Dims, Allocator>>,
               public detail::with_properties<buffer<T, Dims, Allocator>> {
    using element = std::remove_const_t<T>;
    // Not deducible, or a property would be taken for one.
    using given_allocator = std::enable_if_t<true, Allocator>;
    // Depends on `T`, so that only a member that is used instantiates a template with it.
    using always_void = std::conditional_t<true, void, T>;
    using source = detail::buffer_state::source;
    template <class U>
    using rebound =
        typename std::allocator_traits<Allocator>::template rebind_alloc<std::remove_const_t<U>>;

public:
    using value_type = T;
    using reference = value_type &;
    using const_reference = const value_type &;
    using allocator_type = Allocator;

    buffer(const range<Dims> &extent, given_allocator allocator,
           const property_list &properties = {})
        : extent_(extent), allocator_(allocator) {
        allocate(source::none, properties);
    }
    buffer(const range<Dims> &extent, const property_list &properties = {})
        : buffer(extent, Allocator(), properties) {}

    buffer(T *data, const range<Dims> &extent, given_allocator allocator,
           const property_list &properties = {})
        : extent_(extent), allocator_(allocator) {
        borrow(data, nullptr, properties);
    }
    buffer(T *data, const range<Dims> &extent, const property_list &properties = {})
        : buffer(data, extent, Allocator(), properties) {}

    template <class U = T, detail::when<!std::is_const_v<U>> = 0>
    buffer(const element *data, const range<Dims> &extent, given_allocator allocator,
           const property_list &properties = {})
        : extent_(extent), allocator_(allocator) {
        void *copy = allocate(source::copied, properties);
        if (data)
            std::memcpy(copy, data, byte_size());
    }
    template <class U = T, detail::when<!std::is_const_v<U>> = 0>
    buffer(const element *data, const range<Dims> &extent, const property_list &properties = {})
        : buffer(data, extent, Allocator(), properties) {}

    template <class Container, detail::when_container_of<Container, T> = 0, int N = Dims,
              detail::when<N == 1> = 0>
    buffer(Container &container, given_allocator allocator, const property_list &properties = {})
        : buffer(std::data(container), range<1>(std::size(container)), allocator, properties) {}
    template <class Container, detail::when_container_of<Container, T> = 0, int N = Dims,
              detail::when<N == 1> = 0>
    buffer(Container &container, const property_list &properties = {})
        : buffer(container, Allocator(), properties) {}

    buffer(const std::shared_ptr<T> &data, const range<Dims> &extent, given_allocator allocator,
           const property_list &properties = {})
        : extent_(extent), allocator_(allocator) {
        borrow(data.get(), data, properties);
    }
    buffer(const std::shared_ptr<T> &data, const range<Dims> &extent,
           const property_list &properties = {})
        : buffer(data, extent, Allocator(), properties) {}

    buffer(const std::shared_ptr<T[]> &data, const range<Dims> &extent, given_allocator allocator,
           const property_list &properties = {})
        : buffer(std::shared_ptr<T>(data, data.get()), extent, allocator, properties) {}
    buffer(const std::shared_ptr<T[]> &data, const range<Dims> &extent,
           const property_list &properties = {})
        : buffer(data, extent, Allocator(), properties) {}

    template <class Iterator, detail::when_iterator<Iterator> = 0>
    buffer(Iterator first, Iterator last, given_allocator allocator,
           const property_list &properties = {})
        : allocator_(allocator) {
        using category = typename std::iterator_traits<Iterator>::iterator_category;
        if constexpr (std::is_base_of_v<std::forward_iterator_tag, category>) {
            copy_from(first, last, properties);
        } else {
            const std::vector<element> read(first, last);
            copy_from(read.begin(), read.end(), properties);
        }
    }
    template <class Iterator, detail::when_iterator<Iterator> = 0>
    buffer(Iterator first, Iterator last, const property_list &properties = {})
        : buffer(first, last, Allocator(), properties) {}

    buffer(buffer &whole, const id<Dims> &offset, const range<Dims> &extent)
        : extent_(extent), allocator_(whole.allocator_) {
        detail::demand(!whole.is_sub_buffer(), errc::invalid, "a sub-buffer cannot be divided");
        detail::demand(detail::fits(extent, offset, whole.extent_), errc::invalid,
                       "the sub-buffer reaches outside its buffer");
        bool spans_rows = false;
        for (int i = 0; i < Dims && size() != 0; i++) {
            detail::demand(!spans_rows || extent[i] == whole.extent_[i], errc::invalid,
                           "a sub-buffer must be contiguous");
            spans_rows |= extent[i] > 1;
        }
        const std::size_t start = size() ? detail::linearize(offset, whole.extent_) * sizeof(T) : 0;
        state_ = std::make_shared<detail::buffer_state>(whole.state_, start, byte_size());
    }

    range<Dims> get_range() const { return extent_; }
    std::size_t size() const noexcept { return extent_.size(); }
    std::size_t byte_size() const noexcept { return size() * sizeof(T); }
    std::size_t get_count() const { return size(); }
    std::size_t get_size() const { return byte_size(); }
    Allocator get_allocator() const { return allocator_; }
    bool is_sub_buffer() const { return state_->is_part(); }

    template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
    accessor<T, Dims, Mode, Target> get_access(handler &commands) {
        return {*this, commands};
    }
    template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
    accessor<T, Dims, Mode, Target> get_access(handler &commands, range<Dims> extent,
                                               id<Dims> offset = {}) {
        return {*this, commands, extent, offset};
    }
    template <access_mode Mode> accessor<T, Dims, Mode, target::host_buffer> get_access() {
        return {*this};
    }
    template <access_mode Mode>
    accessor<T, Dims, Mode, target::host_buffer> get_access(range<Dims> extent,
                                                            id<Dims> offset = {}) {
        return {*this, extent, offset};
    }

    template <class... Arguments> auto get_access(Arguments &&...arguments) {
        return accessor(*this, std::forward<Arguments>(arguments)...);
    }
    template <class... Arguments> auto get_host_access(Arguments &&...arguments) {
        return host_accessor(*this, std::forward<Arguments>(arguments)...);
    }

    template <class Destination = std::nullptr_t> void set_final_data(Destination to = nullptr) {
        detail::keep_originals<always_void>();
        if constexpr (std::is_null_pointer_v<Destination>)
            state_->set_final_data(nullptr);
        else if constexpr (detail::is_owning_pointer<Destination>)
            write_back_with([weak = std::weak_ptr(to)](const T *from, std::size_t count) {
                if (const auto alive = weak.lock())
                    write(from, count, alive.get());
            });
        else
            write_back_with([to](const T *from, std::size_t count) { write(from, count, to); });
    }

    void set_write_back(bool enabled = true) {
        detail::keep_originals<always_void>();
        state_->set_write_back(enabled);
    }

    template <class U, int N> buffer<U, N, rebound<U>> reinterpret(range<N> extent) const {
        detail::demand(detail::bytes_of(extent, sizeof(U)) == byte_size(), errc::invalid,
                       "a reinterpreted buffer must have the same size in bytes");
        state_->align_to(alignof(U));
        if constexpr (std::is_constructible_v<rebound<U>, const Allocator &>)
            return {state_, extent, rebound<U>(allocator_), 0};
        else
            return {state_, extent, rebound<U>(), 0};
    }

    template <class U, int N = Dims,
              detail::when<N == 1 || (N == Dims && sizeof(U) == sizeof(T))> = 0>
    buffer<U, N, rebound<U>> reinterpret() const {
        if constexpr (N == 1)
            return reinterpret<U, 1>(range<1>(byte_size() / sizeof(U)));
        else
            return reinterpret<U, N>(extent_);
    }

private:
    friend detail::factory;
    friend detail::inside;
    template <class, int, class> friend class buffer;

    buffer(std::shared_ptr<detail::buffer_state> state, range<Dims> extent, Allocator allocator,
           int)
        : state_(std::move(state)), extent_(extent), allocator_(allocator) {}

    const void *identity() const noexcept { return state_.get(); }

    void create(source origin, const void *address, std::shared_ptr<const void> memory,
                const property_list &properties) {
        state_ = std::make_shared<detail::buffer_state>(
            origin, const_cast<void *>(address), std::move(memory),
            detail::bytes_of(extent_, sizeof(T)), alignof(T), properties);
    }

    void *allocate(source origin, const property_list &properties) {
        std::shared_ptr<const void> memory;
        if constexpr (!std::is_same_v<Allocator, buffer_allocator<element>>) {
            const std::size_t each = sizeof(typename Allocator::value_type);
            const std::size_t count = (detail::bytes_of(extent_, sizeof(T)) + each - 1) / each;
            memory.reset(allocator_.allocate(count), [owner = allocator_, count](auto *at) mutable {
                owner.deallocate(at, count);
            });
        }
        create(origin, memory.get(), memory, properties);
        return state_->address();
    }

    void borrow(T *data, std::shared_ptr<const void> memory, const property_list &properties) {
        if (!data) {
            allocate(source::none, properties);
            return;
        }
        const source origin = std::is_const_v<T> ? source::constant : source::borrowed;
        create(origin, data, std::move(memory), properties);
    }

    template <class Iterator>
    void copy_from(Iterator first, Iterator last, const property_list &properties) {
        extent_ = range<1>(std::size_t(std::distance(first, last)));
        std::uninitialized_copy(first, last,
                                static_cast<element *>(allocate(source::copied, properties)));
    }

    template <class Write> void write_back_with(Write copy) {
        state_->set_final_data([copy, count = size()](const void *from) {
            copy(static_cast<const T *>(from), count);
        });
    }

    template <class Iterator> static void write(const T *from, std::size_t count, Iterator to) {
        if constexpr (std::is_pointer_v<Iterator>)
            if (!to || static_cast<const void *>(to) == from)
                return;
        if constexpr (std::is_same_v<Iterator, void *>)
            std::memcpy(to, from, count * sizeof(T));
        else
            std::copy_n(from, count, to);
    }

    std::shared_ptr<detail::buffer_state> state_;
    range<Dims> extent_;
    Allocator allocator_;
};

template <class Iterator, class Allocator, detail::when_allocator<Allocator> = 0>
buffer(Iterator, Iterator, Allocator, const property_list & = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1, Allocator>;
template <class Iterator>
buffer(Iterator, Iterator, const property_list & = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1>;
template <class T, int Dims, class Allocator, detail::when_allocator<Allocator> = 0>
buffer(const T *, const range<Dims> &, Allocator, const property_list & = {})
    -> buffer<T, Dims, Allocator>;
template <class T, int Dims>
buffer(const T *, const range<Dims> &, const property_list & = {}) -> buffer<T, Dims>;
template <class Container, class Allocator, detail::when_allocator<Allocator> = 0>
buffer(Container &, Allocator, const property_list & = {})
    -> buffer<typename Container::value_type, 1, Allocator>;
template <class Container, detail::when_container_of<Container, void> = 0>
buffer(Container &, const property_list & = {}) -> buffer<typename Container::value_type, 1>;

} // namespace sycl

template <class T, int Dims, class Allocator>
struct std::hash<sycl::buffer<T, Dims, Allocator>> : sycl::detail::identity_hash {};
