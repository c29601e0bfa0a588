// sycl_ext_oneapi_prefetch. These are hints, and the vectorizer places its own prefetches.

#pragma once

#include "../../../detail/group_algorithms.hpp"
#include "../properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

enum class cache_level { L1, L2, L3, L4 };
struct nontemporal;

struct prefetch_hint_key : sycl::detail::any_property_key {
    template <cache_level Level, class Hint>
    using value_t =
        property_value<prefetch_hint_key, std::integral_constant<cache_level, Level>, Hint>;
};
template <cache_level Level, class Hint>
inline constexpr prefetch_hint_key::value_t<Level, Hint> prefetch_hint{};

#define LOCKSTEP_HINTS(level)                                                                      \
    inline constexpr auto prefetch_hint_##level = prefetch_hint<cache_level::level, void>;         \
    inline constexpr auto prefetch_hint_##level##_nt =                                             \
        prefetch_hint<cache_level::level, nontemporal>;
LOCKSTEP_HINTS(L1)
LOCKSTEP_HINTS(L2)
LOCKSTEP_HINTS(L3)
LOCKSTEP_HINTS(L4)
#undef LOCKSTEP_HINTS

// The rest is an offset into an accessor, a count and properties, or some of those.
template <class T, class... Rest> void prefetch(T *, Rest...) {}
template <class T, addrspace Space, access::decorated Decorated, class... Rest>
void prefetch(multi_ptr<T, Space, Decorated>, Rest...) {}
template <class T, int Dims, access_mode Mode, access::placeholder Placeholder, class... Rest>
void prefetch(const accessor<T, Dims, Mode, target::device, Placeholder> &, id<Dims>, Rest...) {}
template <class Group, class Memory, class... Rest, sycl::detail::if_group<Group> = 0>
void joint_prefetch(Group, const Memory &, Rest...) {}

} // namespace sycl::ext::oneapi::experimental
