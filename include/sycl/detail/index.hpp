// Points and extents in an index space: id, range, nd_range and item.

#pragma once

#include <cstddef>
#include <type_traits>

namespace sycl {

template <int Dims = 1> class range;
template <int Dims = 1> class id;
template <int Dims = 1, bool WithOffset = true> class item;

namespace detail {

// Makes the objects that only the library may make.
struct factory {
    template <class T, class... Args> static constexpr T make(const Args &...args) {
        return T(args...);
    }
};

template <bool Condition> using when = std::enable_if_t<Condition, int>;

// Only a one-dimensional index converts to a number. A template would not serve, since the
// built-in operators ignore conversions that are templates.
struct not_a_number {};
template <int Dims> using number_if_flat = std::conditional_t<Dims == 1, std::size_t, not_a_number>;

template <class T>
inline constexpr bool is_whole_number =
    std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, std::size_t>);

// What id and range share. The dimensions are a pack, so that no operation is a loop.
template <class Self, int... Dim> class index_array {
public:
    static constexpr int dimensions = sizeof...(Dim);

    constexpr std::size_t get(int dimension) const noexcept { return values_[dimension]; }
    constexpr std::size_t &operator[](int dimension) noexcept { return values_[dimension]; }
    constexpr std::size_t operator[](int dimension) const noexcept { return values_[dimension]; }

    friend constexpr bool operator==(const Self &a, const Self &b) noexcept {
        return ((a.values_[Dim] == b.values_[Dim]) && ...);
    }
    friend constexpr bool operator!=(const Self &a, const Self &b) noexcept { return !(a == b); }

#define LOCKSTEP_BINARY(op)                                                                        \
    friend constexpr Self operator op(const Self &a, const Self &b) noexcept {                     \
        return Self(std::size_t(a.values_[Dim] op b.values_[Dim])...);                             \
    }                                                                                              \
    template <class T, when<is_whole_number<T>> = 0>                                               \
    friend constexpr Self operator op(const Self &a, const T &b) noexcept {                        \
        return Self(std::size_t(a.values_[Dim] op std::size_t(b))...);                             \
    }                                                                                              \
    template <class T, when<is_whole_number<T>> = 0>                                               \
    friend constexpr Self operator op(const T &a, const Self &b) noexcept {                        \
        return Self(std::size_t(std::size_t(a) op b.values_[Dim])...);                             \
    }
#define LOCKSTEP_ARITHMETIC(op)                                                                    \
    LOCKSTEP_BINARY(op)                                                                            \
    friend constexpr Self &operator op## = (Self & a, const Self &b) noexcept {                    \
        return a = a op b;                                                                         \
    }                                                                                              \
    template <class T, when<is_whole_number<T>> = 0>                                               \
    friend constexpr Self &operator op## = (Self & a, const T &b) noexcept {                       \
        return a = a op b;                                                                         \
    }
    LOCKSTEP_ARITHMETIC(+)
    LOCKSTEP_ARITHMETIC(-)
    LOCKSTEP_ARITHMETIC(*)
    LOCKSTEP_ARITHMETIC(/)
    LOCKSTEP_ARITHMETIC(%)
    LOCKSTEP_ARITHMETIC(<<)
    LOCKSTEP_ARITHMETIC(>>)
    LOCKSTEP_ARITHMETIC(&)
    LOCKSTEP_ARITHMETIC(|)
    LOCKSTEP_ARITHMETIC(^)
    LOCKSTEP_BINARY(&&)
    LOCKSTEP_BINARY(||)
    LOCKSTEP_BINARY(<)
    LOCKSTEP_BINARY(>)
    LOCKSTEP_BINARY(<=)
    LOCKSTEP_BINARY(>=)
#undef LOCKSTEP_ARITHMETIC
#undef LOCKSTEP_BINARY

    friend constexpr Self operator+(const Self &a) noexcept { return a; }
    friend constexpr Self operator-(const Self &a) noexcept { return Self(-a.values_[Dim]...); }
    friend constexpr Self &operator++(Self &a) noexcept { return a += 1; }
    friend constexpr Self &operator--(Self &a) noexcept { return a -= 1; }
    friend constexpr Self operator++(Self &a, int) noexcept { return ++a - 1; }
    friend constexpr Self operator--(Self &a, int) noexcept { return --a + 1; }

protected:
    template <class... Values>
    constexpr explicit index_array(Values... values) noexcept : values_{values...} {}
    template <class Other>
    constexpr explicit index_array(const index_array<Other, Dim...> *other) noexcept
        : values_{other->get(Dim)...} {}

    constexpr std::size_t product() const noexcept { return (values_[Dim] * ...); }

private:
    std::size_t values_[dimensions];
};

template <class Self, int Dims> struct index_array_of {
    static_assert(Dims >= 1 && Dims <= 3, "an index space has one, two or three dimensions");
};
template <class Self> struct index_array_of<Self, 1> {
    using type = index_array<Self, 0>;
};
template <class Self> struct index_array_of<Self, 2> {
    using type = index_array<Self, 0, 1>;
};
template <class Self> struct index_array_of<Self, 3> {
    using type = index_array<Self, 0, 1, 2>;
};

} // namespace detail

template <int Dims> class range : public detail::index_array_of<range<Dims>, Dims>::type {
    using base = typename detail::index_array_of<range, Dims>::type;

public:
    constexpr range() noexcept : base() {}
    template <int N = Dims, detail::when<N == 1> = 0>
    constexpr range(std::size_t dim0) noexcept : base(dim0) {}
    template <int N = Dims, detail::when<N == 2> = 0>
    constexpr range(std::size_t dim0, std::size_t dim1) noexcept : base(dim0, dim1) {}
    template <int N = Dims, detail::when<N == 3> = 0>
    constexpr range(std::size_t dim0, std::size_t dim1, std::size_t dim2) noexcept
        : base(dim0, dim1, dim2) {}

    constexpr std::size_t size() const noexcept { return this->product(); }
};

range(std::size_t) -> range<1>;
range(std::size_t, std::size_t) -> range<2>;
range(std::size_t, std::size_t, std::size_t) -> range<3>;

template <int Dims> class id : public detail::index_array_of<id<Dims>, Dims>::type {
    using base = typename detail::index_array_of<id, Dims>::type;

public:
    constexpr id() noexcept : base() {}
    template <int N = Dims, detail::when<N == 1> = 0>
    constexpr id(std::size_t dim0) noexcept : base(dim0) {}
    template <int N = Dims, detail::when<N == 2> = 0>
    constexpr id(std::size_t dim0, std::size_t dim1) noexcept : base(dim0, dim1) {}
    template <int N = Dims, detail::when<N == 3> = 0>
    constexpr id(std::size_t dim0, std::size_t dim1, std::size_t dim2) noexcept
        : base(dim0, dim1, dim2) {}
    constexpr id(const range<Dims> &extent) noexcept
        : base(static_cast<const typename detail::index_array_of<range<Dims>, Dims>::type *>(
              &extent)) {}
    template <bool WithOffset>
    constexpr id(const item<Dims, WithOffset> &point) noexcept : id(point.get_id()) {}

    constexpr operator detail::number_if_flat<Dims>() const noexcept { return this->get(0); }

    // Mixed with a plain number, a one-dimensional id could convert either way. These decide.
#define LOCKSTEP_WITH_FLOAT(op)                                                                    \
    template <class T, detail::when<Dims == 1 && std::is_floating_point_v<T>> = 0>                 \
    friend constexpr auto operator op(const id &a, const T &b) noexcept {                          \
        return T(a[0]) op b;                                                                       \
    }                                                                                              \
    template <class T, detail::when<Dims == 1 && std::is_floating_point_v<T>> = 0>                 \
    friend constexpr auto operator op(const T &a, const id &b) noexcept {                          \
        return a op T(b[0]);                                                                       \
    }
    LOCKSTEP_WITH_FLOAT(+)
    LOCKSTEP_WITH_FLOAT(-)
    LOCKSTEP_WITH_FLOAT(*)
    LOCKSTEP_WITH_FLOAT(/)
    LOCKSTEP_WITH_FLOAT(<)
    LOCKSTEP_WITH_FLOAT(>)
    LOCKSTEP_WITH_FLOAT(<=)
    LOCKSTEP_WITH_FLOAT(>=)
#undef LOCKSTEP_WITH_FLOAT

    // Code for DPC++ also compares an id of several dimensions with a number: all must equal it.
#define LOCKSTEP_EQUALITY(op)                                                                      \
    template <class T, detail::when<detail::is_whole_number<T>> = 0>                               \
    friend constexpr bool operator op(const id &a, const T &b) noexcept {                          \
        return a op id() + b;                                                                      \
    }                                                                                              \
    template <class T, detail::when<detail::is_whole_number<T>> = 0>                               \
    friend constexpr bool operator op(const T &a, const id &b) noexcept {                          \
        return b op a;                                                                             \
    }
    LOCKSTEP_EQUALITY(==)
    LOCKSTEP_EQUALITY(!=)
#undef LOCKSTEP_EQUALITY
};

id(std::size_t) -> id<1>;
id(std::size_t, std::size_t) -> id<2>;
id(std::size_t, std::size_t, std::size_t) -> id<3>;

namespace detail {

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return a / b + (a % b != 0); }

// The last dimension varies fastest.
template <int Dims>
constexpr std::size_t linearize(const id<Dims> &point, const range<Dims> &extent) noexcept {
    if constexpr (Dims == 1)
        return point[0];
    else if constexpr (Dims == 2)
        return point[0] * extent[1] + point[1];
    else
        return (point[0] * extent[1] + point[1]) * extent[2] + point[2];
}

template <int Dims>
constexpr id<Dims> delinearize(std::size_t linear, const range<Dims> &extent) noexcept {
    if constexpr (Dims == 1)
        return {linear};
    else if constexpr (Dims == 2)
        return {linear / extent[1], linear % extent[1]};
    else
        return {linear / extent[2] / extent[1], linear / extent[2] % extent[1], linear % extent[2]};
}

template <int Dims> constexpr range<Dims> unit_range() noexcept { return range<Dims>() + 1; }

} // namespace detail

template <int Dims = 1> class nd_range {
public:
    static constexpr int dimensions = Dims;

    constexpr nd_range() noexcept = default;
    constexpr nd_range(range<Dims> global, range<Dims> local, id<Dims> offset = {}) noexcept
        : global_(global), local_(local), offset_(offset) {}

    constexpr range<Dims> get_global_range() const noexcept { return global_; }
    constexpr range<Dims> get_local_range() const noexcept { return local_; }
    constexpr range<Dims> get_group_range() const noexcept { return global_ / local_; }
    constexpr id<Dims> get_offset() const noexcept { return offset_; }

    friend constexpr bool operator==(const nd_range &a, const nd_range &b) noexcept {
        return a.global_ == b.global_ && a.local_ == b.local_ && a.offset_ == b.offset_;
    }
    friend constexpr bool operator!=(const nd_range &a, const nd_range &b) noexcept {
        return !(a == b);
    }

private:
    range<Dims> global_, local_;
    id<Dims> offset_;
};

template <int Dims, bool WithOffset> class item {
public:
    static constexpr int dimensions = Dims;

    item() = delete;

    constexpr id<Dims> get_id() const noexcept { return id_; }
    constexpr std::size_t get_id(int dimension) const noexcept { return id_[dimension]; }
    constexpr std::size_t operator[](int dimension) const noexcept { return id_[dimension]; }
    constexpr range<Dims> get_range() const noexcept { return range_; }
    constexpr std::size_t get_range(int dimension) const noexcept { return range_[dimension]; }
    constexpr std::size_t get_linear_id() const noexcept {
        return detail::linearize(id_ - offset_, range_);
    }

    template <bool Has = WithOffset, detail::when<Has> = 0>
    constexpr id<Dims> get_offset() const noexcept {
        return offset_;
    }
    template <bool Has = WithOffset, detail::when<Has> = 0>
    constexpr std::size_t get_offset(int dimension) const noexcept {
        return offset_[dimension];
    }

    template <bool Wanted, detail::when<Wanted && !WithOffset> = 0>
    constexpr operator item<Dims, Wanted>() const noexcept {
        return detail::factory::make<item<Dims, Wanted>>(id_, range_);
    }
    constexpr operator detail::number_if_flat<Dims>() const noexcept { return id_[0]; }

    friend constexpr bool operator==(const item &a, const item &b) noexcept {
        return a.id_ == b.id_ && a.range_ == b.range_ && a.offset_ == b.offset_;
    }
    friend constexpr bool operator!=(const item &a, const item &b) noexcept { return !(a == b); }

private:
    friend detail::factory;
    constexpr item(id<Dims> point, range<Dims> extent, id<Dims> offset = {}) noexcept
        : id_(point), range_(extent), offset_(offset) {}

    id<Dims> id_;
    range<Dims> range_;
    id<Dims> offset_;
};

} // namespace sycl
