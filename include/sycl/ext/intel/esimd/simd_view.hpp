// simd_view: some elements of a vector or of another view, to read or to write.

#pragma once

#include "interface.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

template <class Base, class Region>
using view_interface =
    vector_interface<simd_view<Base, Region>, typename Region::element_type, Region::length,
                     Base::is_mask &&__is_same(typename Region::element_type, std::uint16_t)>;

} // namespace detail

template <class Base, class Region = region1d_t<typename Base::element_type, Base::length, 1>>
class simd_view : public detail::view_interface<Base, Region> {
    using interface = detail::view_interface<Base, Region>;
    using T = typename Region::element_type;
    // A view of a view is often made from a temporary.
    using parent = std::conditional_t<Base::is_view, Base, Base &>;

    static_assert(Region::span * sizeof(T) <= Base::length * sizeof(typename Base::element_type),
                  "the region is larger than the vector");

public:
    using typename interface::value_type;
    using region_type = Region;
    static constexpr bool is_view = true;
    // Its elements lie side by side in a vector's storage.
    static constexpr bool is_dense = Base::is_dense && Region::is_dense;

    // `offset` counts the view's own elements.
    simd_view(parent base, int offset = 0) : base_(base), offset_(offset) {}
    simd_view(const simd_view &) = default;

    simd_view &operator=(const simd_view &other) { return write(other.read()); }
    simd_view &operator=(const value_type &value) { return write(value); }
    template <class Other, detail::when<detail::is_operand<Other>> = 0>
    simd_view &operator=(const Other &value) {
        return write(value);
    }

    value_type read() const {
        value_type value;
        if constexpr (Base::is_dense)
            Region::read(value.data_ref(), bytes());
        else
            Region::read(value.data_ref(), base_.read().bytes() + offset_ * sizeof(T));
        return value;
    }

    simd_view &write(const value_type &value) {
        if constexpr (Base::is_dense) {
            Region::write(bytes(), value.data_ref());
        } else {
            auto whole = base_.read();
            Region::write(whole.bytes() + offset_ * sizeof(T), value.data_ref());
            base_.write(whole);
        }
        return *this;
    }

    char *bytes() const { return base_.bytes() + offset_ * sizeof(T); }

    static constexpr bool is1D() { return !Region::Is_2D; }
    static constexpr bool is2D() { return Region::Is_2D; }
    static constexpr int getSizeX() { return Region::Size_x; }
    static constexpr int getSizeY() { return Region::Size_y; }
    static constexpr int getStrideX() { return Region::Stride_x; }
    static constexpr int getStrideY() { return Region::Stride_y; }

    template <int Size, int Stride> auto select(int offset = 0) const {
        return simd_view<simd_view, region1d_t<T, Size, Stride>>(*this, offset);
    }
    template <int SizeY, int StrideY, int SizeX, int StrideX>
    auto select(int row = 0, int column = 0) const {
        static_assert((SizeX - 1) * StrideX < getSizeX(), "the region is wider than the view");
        using Part = region_base<true, T, SizeY, StrideY, SizeX, StrideX, getSizeX()>;
        return simd_view<simd_view, Part>(*this, row * getSizeX() + column);
    }
    auto row(int index) const { return select<getSizeX(), 1>(index * getSizeX()); }
    auto column(int index) const { return select<getSizeY(), 1, 1, 1>(0, index); }

    auto operator[](int index) { return select<1, 1>(index); }
    T operator[](int index) const { return select<1, 1>(index); }

    template <class U> auto bit_cast_view() const {
        return simd_view<simd_view, region1d_t<U, interface::template length_as<U>(), 1>>(*this);
    }
    template <class U, int Height, int Width> auto bit_cast_view() const {
        static_assert(Height * Width == interface::template length_as<U>(), "the sizes differ");
        return simd_view<simd_view, region2d_t<U, Height, 1, Width, 1>>(*this);
    }

    using interface::replicate_vs_w;
    using interface::replicate_vs_w_hs;
    using interface::replicate_w;
    template <int Times, int Width> auto replicate_w(int row, int column) const {
        return replicate_vs_w_hs<Times, 0, Width, 1>(row, column);
    }
    template <int Times, int Step, int Width> auto replicate_vs_w(int row, int column) const {
        return replicate_vs_w_hs<Times, Step, Width, 1>(row, column);
    }
    template <int Times, int Step, int Width, int Stride>
    auto replicate_vs_w_hs(int row, int column) const {
        return read().template replicate_vs_w_hs<Times, Step, Width, Stride>(row * getSizeX() +
                                                                             column);
    }

private:
    parent base_;
    int offset_;
};

template <class T, int N> simd_view(simd<T, N> &) -> simd_view<simd<T, N>>;
template <int N> simd_view(simd_mask<N> &) -> simd_view<simd_mask<N>>;

} // namespace sycl::ext::intel::esimd
