// A work-item's place, for functions that are not passed it.

#pragma once

#include "../../detail/nd_item.hpp"

namespace sycl::ext::oneapi {

namespace this_work_item {

template <int Dims> nd_item<Dims> get_nd_item() {
    return sycl::detail::factory::make<nd_item<Dims>>(nullptr);
}
template <int Dims> group<Dims> get_work_group() { return get_nd_item<Dims>().get_group(); }
inline sycl::sub_group get_sub_group() { return get_nd_item<1>().get_sub_group(); }

} // namespace this_work_item

// The earlier names.
namespace experimental {

template <int Dims> nd_item<Dims> this_nd_item() { return this_work_item::get_nd_item<Dims>(); }
template <int Dims> group<Dims> this_group() { return this_work_item::get_work_group<Dims>(); }
inline sycl::sub_group this_sub_group() { return this_work_item::get_sub_group(); }

} // namespace experimental
} // namespace sycl::ext::oneapi
