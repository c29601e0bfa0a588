// sycl_ext_oneapi_dot_accumulate: the dot product of four bytes each, plus a sum.

#pragma once

#include "../../detail/values/vec.hpp"

namespace sycl::ext::oneapi {

template <class A, class B, std::enable_if_t<sizeof(A) == 1 && sizeof(B) == 1, int> = 0>
std::int32_t dot_acc(vec<A, 4> a, vec<B, 4> b, std::int32_t sum) {
    return std::uint32_t(sum) + (a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
}

// The bytes of a signed word are signed.
template <class A, class B,
          std::enable_if_t<std::is_integral_v<A> && std::is_integral_v<B> && sizeof(A) == 4 &&
                               sizeof(B) == 4,
                           int> = 0>
std::int32_t dot_acc(A a, B b, std::int32_t sum) {
    auto bytes = [](auto word) {
        using Byte =
            std::conditional_t<std::is_signed_v<decltype(word)>, std::int8_t, std::uint8_t>;
        return sycl::bit_cast<vec<Byte, 4>>(word);
    };
    return dot_acc(bytes(a), bytes(b), sum);
}

} // namespace sycl::ext::oneapi
