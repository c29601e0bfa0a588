// A pattern of elements within a vector, and how it is read and written.
//
// The pattern is known at compile time, and only its start may vary. So each access is one vector
// that spans the pattern, and a shuffle. At a constant start it never touches memory.

#pragma once

#include "common.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

// `Rows` runs of `Columns` elements. The steps between runs and within them count elements.
template <class T, int Rows, int RowStep, int Columns, int Step> class pattern {
    static_assert(Rows > 0 && Columns > 0 && RowStep >= 0 && Step >= 0, "an empty region");

    static constexpr int place(int index) {
        return index / Columns * RowStep + index % Columns * Step;
    }

public:
    static constexpr int length = Rows * Columns, span = place(length - 1) + 1;
    static constexpr bool is_dense =
        (Columns == 1 || Step == 1) && (Rows == 1 || RowStep == Columns);
    using elements = vector_type_t<T, length>;

    static void read(elements &to, const char *start) {
        if constexpr (is_dense)
            __builtin_memcpy(&to, start, length * sizeof(T));
        else
            pick(to, start, std::make_integer_sequence<int, length>());
    }

    static void write(char *start, const elements &from) {
        if constexpr (is_dense)
            __builtin_memcpy(start, &from, length * sizeof(T));
        else
            blend(start, from, std::make_integer_sequence<int, span>());
    }

private:
    // For each place in the span, the last element that lies there, or -1.
    static constexpr std::array<int, span> occupants() {
        std::array<int, span> found{};
        for (int &occupant : found)
            occupant = -1;
        for (int index = 0; index < length; index++)
            found[place(index)] = index;
        return found;
    }

    template <int... Index>
    static void pick(elements &to, const char *start, std::integer_sequence<int, Index...>) {
        vector_type_t<T, span> all;
        __builtin_memcpy(&all, start, span * sizeof(T));
        to = __builtin_shufflevector(all, all, place(Index)...);
    }

    template <int... Place>
    static void blend(char *start, const elements &from, std::integer_sequence<int, Place...>) {
        constexpr std::array<int, span> occupant = occupants();
        vector_type_t<T, span> all, spread;
        spread = __builtin_shufflevector(from, from, occupant[Place]...);
        __builtin_memcpy(&all, start, span * sizeof(T));
        all = __builtin_shufflevector(all, spread, (occupant[Place] < 0 ? Place : span + Place)...);
        __builtin_memcpy(start, &all, span * sizeof(T));
    }
};

} // namespace detail

// The shape of a view. `Pitch` is the length of a row of what it looks into.
template <bool Is2D, class T, int SizeY, int StrideY, int SizeX, int StrideX, int Pitch = SizeX>
struct region_base : detail::pattern<T, SizeY, StrideY * Pitch, SizeX, StrideX> {
    using element_type = T;
    static constexpr bool Is_2D = Is2D;
    static constexpr int Size_y = SizeY, Stride_y = StrideY, Size_x = SizeX, Stride_x = StrideX;
};

template <class T, int Size, int Stride>
using region1d_t = region_base<false, T, 1, 1, Size, Stride>;
template <class T> using region1d_scalar_t = region1d_t<T, 1, 1>;
template <class T, int SizeY, int StrideY, int SizeX, int StrideX>
using region2d_t = region_base<true, T, SizeY, StrideY, SizeX, StrideX>;

} // namespace sycl::ext::intel::esimd
