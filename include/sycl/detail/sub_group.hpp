// Sub-groups, which are runs of consecutive work-items in a group.

#pragma once

#include "collective.hpp"
#include "group.hpp"

namespace sycl {

template <class T, int N> class vec;

class sub_group {
public:
    using id_type = id<1>;
    using range_type = range<1>;
    using linear_id_type = std::uint32_t;
    static constexpr int dimensions = 1;
    static constexpr memory_scope fence_scope = memory_scope::sub_group;

    sub_group() = delete;

    id<1> get_group_id() const noexcept { return get_group_linear_id(); }
    id<1> get_local_id() const noexcept { return get_local_linear_id(); }
    range<1> get_local_range() const noexcept { return get_local_linear_range(); }
    range<1> get_group_range() const noexcept { return get_group_linear_range(); }
    range<1> get_max_local_range() const noexcept { return full(); }

    std::uint32_t get_group_linear_id() const noexcept { return detail::here::sub_group_id(); }
    std::uint32_t get_local_linear_id() const noexcept {
        return detail::here::sub_group_local_id();
    }
    std::uint32_t get_group_linear_range() const noexcept {
        return (detail::here::items_in_group() + full() - 1) / full();
    }
    std::uint32_t get_local_linear_range() const noexcept {
        const std::uint32_t items = detail::here::items_in_group(), rest = items % full();
        // The first test folds once the group's size is known, and leaves a constant.
        return rest != 0 && get_group_linear_id() == items / full() ? rest : full();
    }
    bool leader() const noexcept { return get_local_linear_id() == 0; }

    friend bool operator==(const sub_group &, const sub_group &) noexcept { return true; }
    friend bool operator!=(const sub_group &, const sub_group &) noexcept { return false; }

    // The members below come from Intel's extension to SYCL 1.2.1.

    void barrier(access::fence_space = access::fence_space::global_and_local) const noexcept {
        detail::barrier<fence_scope>();
    }

    template <class T> T shuffle(T x, id<1> lane) const noexcept {
        return detail::shuffle<fence_scope>(x, std::uint32_t(lane[0]));
    }
    template <class T> T shuffle_down(T x, std::uint32_t delta) const noexcept {
        return detail::shuffle<fence_scope>(x, get_local_linear_id() + delta);
    }
    template <class T> T shuffle_up(T x, std::uint32_t delta) const noexcept {
        return detail::shuffle<fence_scope>(x, get_local_linear_id() - delta);
    }
    template <class T> T shuffle_xor(T x, id<1> mask) const noexcept {
        return detail::shuffle<fence_scope>(x, get_local_linear_id() ^ std::uint32_t(mask[0]));
    }

    // Element `i` of each work-item lies in row `i` of a block that is a sub-group wide.
    template <class Pointer> auto load(Pointer block) const noexcept {
        return block[get_local_linear_id()];
    }
    template <int N, class Pointer> auto load(Pointer block) const noexcept {
        vec<decltype(load(block)), N> values;
        for (int i = 0; i < N; i++)
            values[i] = load(block + i * full());
        return values;
    }
    template <class Pointer, class T> void store(Pointer block, const T &value) const noexcept {
        block[get_local_linear_id()] = value;
    }
    template <int N, class Pointer, class T>
    void store(Pointer block, const vec<T, N> &values) const noexcept {
        for (int i = 0; i < N; i++)
            store(block + i * full(), values[i]);
    }

private:
    friend detail::factory;
    explicit sub_group(std::nullptr_t) noexcept {}

    static std::uint32_t full() noexcept { return detail::here::max_sub_group_size(); }
};

} // namespace sycl
