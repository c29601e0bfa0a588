// HC's arrays and views of them, and copies between those.

#pragma once

#include "accelerator.hpp"
#include "index.hpp"
#include "staging.hpp"

namespace hc {

template <class T, int N = 1> class array_view;
template <class T, int N = 1> class array;

namespace detail {

// Shares in the ownership of some memory, except in a kernel, which its launch outlives.
class owner {
public:
    owner(std::shared_ptr<void> memory) : memory_(std::move(memory)) {}
    owner() : memory_() {}
    owner(const owner &other) {
        if (!__lockstep_is_device())
            new (&memory_) std::shared_ptr<void>(other.memory_);
    }
    owner &operator=(const owner &other) {
        if (!__lockstep_is_device())
            memory_ = other.memory_;
        return *this;
    }
    ~owner() {
        if (!__lockstep_is_device())
            memory_.~shared_ptr();
    }

private:
    union {
        std::shared_ptr<void> memory_;
    };
};

} // namespace detail

// A size for each dimension stands for an extent.
#define LOCKSTEP_FROM_SIZES(name)                                                                  \
    template <class... Rest, int Rank = N, sycl::detail::when<Rank == 1> = 0>                      \
    explicit name(int size0, Rest &&...rest) : name(extent<N>(size0), rest...) {}                  \
    template <class... Rest, int Rank = N, sycl::detail::when<Rank == 2> = 0>                      \
    name(int size0, int size1, Rest &&...rest) : name(extent<N>(size0, size1), rest...) {}         \
    template <class... Rest, int Rank = N, sycl::detail::when<Rank == 3> = 0>                      \
    name(int size0, int size1, int size2, Rest &&...rest)                                          \
        : name(extent<N>(size0, size1, size2), rest...) {}

template <class T, int N> class array_view {
public:
    static constexpr int rank = N;
    using value_type = T;

    explicit array_view(const extent<N> &size) : array_view(size, allocate(size.size())) {}
    array_view(const extent<N> &size, T *data) : data_(data), extent_(size), whole_(size) {}
    template <class Container, class = decltype(std::declval<Container &>().data())>
    array_view(const extent<N> &size, Container &data) : array_view(size, data.data()) {
        if (data.size() < size.size())
            throw runtime_exception("the container is smaller than its array_view");
    }
    LOCKSTEP_FROM_SIZES(array_view)
    array_view(const array_view &other)
        : array_view(other.data_, other.extent_, other.whole_, other.owner_) {
        if (!__lockstep_is_device())
            detail::staging::note(&data_, span() * sizeof(T), !std::is_const_v<T>);
    }
    array_view &operator=(const array_view &) = default;

    template <class U, sycl::detail::when<std::is_same_v<const U, T>> = 0>
    array_view(const array_view<U, N> &other)
        : array_view(other.data_, other.extent_, other.whole_, other.owner_) {}

    extent<N> get_extent() const { return extent_; }
    T *data() const { return data_; }
    T *accelerator_pointer() const { return data_; }

    T &operator[](const index<N> &at) const {
        std::ptrdiff_t offset = at[0];
        for (int i = 1; i < N; i++)
            offset = offset * whole_[i] + at[i];
        return data_[offset];
    }
    T &operator()(const index<N> &at) const { return (*this)[at]; }
    template <class... Rest> decltype(auto) operator()(int first, Rest... rest) const {
        if constexpr (sizeof...(Rest) == 0)
            return (*this)[first];
        else
            return (*this)[index<N>(first, rest...)];
    }
    // An element, or a view with one dimension less.
    decltype(auto) operator[](int first) const {
        index<N> at;
        at[0] = first;
        if constexpr (N == 1)
            return (*this)[at];
        else
            return array_view<T, N - 1>(&(*this)[at], inner(extent_), inner(whole_), owner_);
    }

    array_view section(const index<N> &origin, const extent<N> &size) const {
        return {&(*this)[origin], size, whole_, owner_};
    }
    array_view section(const index<N> &origin) const { return section(origin, extent_ - origin); }
    array_view section(const extent<N> &size) const { return section({}, size); }
    // The origin, then the size.
    template <class... Rest> array_view section(int first, Rest... rest) const {
        const int numbers[2 * N] = {first, int(rest)...};
        return section(index<N>(+numbers), extent<N>(numbers + N));
    }

    template <int Rank> array_view<T, Rank> view_as(const extent<Rank> &size) const {
        return {data_, size, size, owner_};
    }
    template <class U> auto reinterpret_as() const {
        using Element = std::conditional_t<std::is_const_v<T>, const U, U>;
        const extent<1> size(extent_.size() * sizeof(T) / sizeof(U));
        return array_view<Element>(reinterpret_cast<Element *>(data_), size, size, owner_);
    }

    template <class Target> void copy_to(Target &&target) const { copy(*this, target); }

    // Between launches, the data are always the host's.
    void synchronize(access_type = access_type_read) const {}
    completion_future synchronize_async(access_type = access_type_read) const { return {}; }
    void synchronize_to(const accelerator_view &) const {}
    void refresh() const {}
    void discard_data() const {}

private:
    template <class, int> friend class array_view;

    array_view(T *data, const extent<N> &size, const extent<N> &whole, const detail::owner &owner)
        : data_(data), extent_(size), whole_(whole), owner_(owner) {}
    array_view(const extent<N> &size, const std::shared_ptr<T[]> &memory)
        : array_view(memory.get(), size, size, {memory}) {}

    static std::shared_ptr<T[]> allocate(std::size_t count) {
        return std::shared_ptr<T[]>(new T[count]());
    }

    template <int Rank> static extent<Rank - 1> inner(const extent<Rank> &size) {
        extent<Rank - 1> result;
        for (int i = 1; i < Rank; i++)
            result[i - 1] = size[i];
        return result;
    }

    // The elements from the first to the last, with those between the rows of a section.
    std::size_t span() const {
        std::size_t last = 0;
        for (int i = 0; i < N; i++)
            last = last * whole_[i] + (extent_[i] - 1);
        return extent_.size() ? last + 1 : 0;
    }

    // A launch on the GPU changes it in its copy of the kernel.
    mutable T *data_;
    // A section's rows lie as far apart as those of the whole.
    extent<N> extent_, whole_;
    detail::owner owner_;
};

namespace detail {

template <class T, int N, class Visit> void visit(const array_view<T, N> &view, Visit &each) {
    for (int i = 0; i < view.get_extent()[0]; i++) {
        if constexpr (N == 1)
            each(view[i]);
        else
            visit(view[i], each);
    }
}

template <class Iterator>
using if_iterator = decltype(*std::declval<Iterator &>(), ++std::declval<Iterator &>(), 0);

} // namespace detail

template <class T, int N, class Out, detail::if_iterator<Out> = 0>
void copy(const array_view<T, N> &from, Out to) {
    auto take = [&](const T &element) { *to++ = element; };
    detail::visit(from, take);
}

template <class In, class T, int N, detail::if_iterator<In> = 0>
void copy(In from, const array_view<T, N> &to) {
    auto give = [&](T &element) { element = *from++; };
    detail::visit(to, give);
}

// Takes both arrays and views, and is more specialized than `std::copy` for either.
template <class In, template <class, int> class View, class T, int N,
          sycl::detail::when<std::is_base_of_v<array_view<T, N>, View<T, N>>> = 0>
void copy(In first, In last, const View<T, N> &to) {
    auto give = [&](T &element) {
        if (first != last)
            element = *first++;
    };
    detail::visit(to, give);
    if (first != last)
        throw runtime_exception("the source of a copy is larger than its target");
}

template <class From, class To, int N>
void copy(const array_view<From, N> &from, const array_view<To, N> &to) {
    if (from.get_extent() != to.get_extent())
        throw runtime_exception("the two sides of a copy have different extents");
    for (int i = 0; i < from.get_extent()[0]; i++) {
        if constexpr (N == 1)
            to[i] = from[i];
        else
            copy(from[i], to[i]);
    }
}

template <class... Args> completion_future copy_async(Args &&...args) {
    hc::copy(args...);
    return {};
}

// A view of memory of its own, which is copied with it. Kernels capture it by reference.
template <class T, int N> class array : public array_view<T, N> {
public:
    explicit array(const extent<N> &size, accelerator_view = {}, access_type = access_type_auto)
        : array_view<T, N>(size) {
        detail::staging::list<array_view<T, N>>(this);
    }
    ~array() { detail::staging::unlist(this); }
    template <class In, detail::if_iterator<In> = 0>
    array(const extent<N> &size, In first, accelerator_view = {}) : array(size) {
        hc::copy(first, *this);
    }
    template <class In, detail::if_iterator<In> = 0>
    array(const extent<N> &size, In first, In last, accelerator_view = {}) : array(size) {
        hc::copy(first, last, *this);
    }
    LOCKSTEP_FROM_SIZES(array)

    explicit array(const array_view<const T, N> &from, accelerator_view = {})
        : array(from.get_extent()) {
        hc::copy(from, *this);
    }
    array(const array &other) : array(array_view<const T, N>(other)) {}
    array(array &&other) : array_view<T, N>(other) {
        detail::staging::list<array_view<T, N>>(this);
    }
    array &operator=(const array &other) { return *this = array(other); }
    array &operator=(array &&) = default;

    accelerator_view get_accelerator_view() const { return {}; }
    operator std::vector<T>() const {
        return {this->data(), this->data() + this->get_extent().size()};
    }
};

#undef LOCKSTEP_FROM_SIZES

} // namespace hc
