// sycl_khr_group_interface: shorter names for what groups and their members know.

#pragma once

#if __cplusplus > 202002L && __has_include(<mdspan>)
#include <mdspan>
#endif

#include "../detail/sub_group.hpp"

namespace sycl {

namespace detail {

// What the three classes have in common. `Members` is a group, or that of the one work-item.
template <class Self, class Members, bool IsItem> class group_view {
public:
    using id_type = typename Members::id_type;
    using linear_id_type = typename Members::linear_id_type;
    using range_type = typename Members::range_type;
    using size_type = linear_id_type;
    static constexpr int dimensions = Members::dimensions;
    static constexpr memory_scope fence_scope =
        IsItem ? memory_scope::work_item : Members::fence_scope;

    id_type id() const noexcept { return IsItem ? state_.get_local_id() : state_.get_group_id(); }
    linear_id_type linear_id() const noexcept {
        return IsItem ? state_.get_local_linear_id() : state_.get_group_linear_id();
    }
    range_type range() const noexcept {
        return IsItem ? state_.get_local_range() : state_.get_group_range();
    }
    constexpr size_type size() const noexcept {
        return IsItem ? 1 : state_.get_local_linear_range();
    }

#ifdef __cpp_lib_mdspan
private:
    template <std::size_t... Dim>
    static auto extents_over(std::index_sequence<Dim...>)
        -> std::extents<size_type, (Dim * 0 + (IsItem ? 1 : std::dynamic_extent))...>;

public:
    using extents_type = decltype(extents_over(std::make_index_sequence<dimensions>()));
    using rank_type = typename extents_type::rank_type;

    constexpr extents_type extents() const noexcept {
        std::array<size_type, dimensions> sizes{};
        for (int i = 0; i < dimensions; i++)
            sizes[i] = extent(i);
        return extents_type(sizes);
    }
    constexpr size_type extent(rank_type which) const noexcept {
        return IsItem ? 1 : size_type(state_.get_local_range()[int(which)]);
    }
    static constexpr rank_type rank() noexcept { return extents_type::rank(); }
    static constexpr rank_type rank_dynamic() noexcept { return extents_type::rank_dynamic(); }
    static constexpr std::size_t static_extent(rank_type which) noexcept {
        return extents_type::static_extent(which);
    }
#endif

    friend bool operator==(const Self &a, const Self &b) noexcept { return a.state_ == b.state_; }
    friend bool operator!=(const Self &a, const Self &b) noexcept { return !(a == b); }

protected:
    friend inside;
    explicit group_view(const Members &members) noexcept : state_(members) {}

    Members state_;
};

} // namespace detail

namespace khr {

template <int Dims = 1>
class work_group : public detail::group_view<work_group<Dims>, group<Dims>, false> {
public:
    work_group(const group<Dims> &members) noexcept : work_group::group_view(members) {}
    operator group<Dims>() const noexcept { return this->state_; }
};

class sub_group : public detail::group_view<sub_group, sycl::sub_group, false> {
public:
    sub_group(const sycl::sub_group &members) noexcept : group_view(members) {}
    operator sycl::sub_group() const noexcept { return state_; }

    size_type max_size() const noexcept { return size_type(state_.get_max_local_range()[0]); }
};

template <class Parent>
class member_item
    : public detail::group_view<
          member_item<Parent>,
          std::decay_t<decltype(detail::inside::state(std::declval<Parent>()))>, true> {
    friend detail::factory;
    explicit member_item(const Parent &parent) noexcept
        : member_item::group_view(detail::inside::state(parent)) {}
};

template <class Group, detail::when<Group::fence_scope != memory_scope::work_item> = 0>
member_item<Group> get_member_item(const Group &members) noexcept {
    return detail::factory::make<member_item<Group>>(members);
}

template <class Group> bool leader_of(const Group &members) noexcept {
    return Group::fence_scope == memory_scope::work_item || detail::inside::state(members).leader();
}

} // namespace khr
} // namespace sycl
