// Work-groups.

#pragma once

#include "memory.hpp"
#include "multi_ptr.hpp"
#include "work_item.hpp"

namespace sycl {

class sub_group;
namespace detail {
template <int Dims> class group_operations;
}

// Each work-item copies its share at once, so to wait for a copy is to wait for the group.
class device_event {
public:
    void wait() noexcept {
        detail::barrier<memory_scope::work_group>();
        note_waited();
    }

private:
    friend detail::factory;
    template <int> friend class detail::group_operations;
    explicit device_event(std::uint64_t number) noexcept : number_(number) {}

    void note_waited() const noexcept {
        if (__lockstep_is_device())
            __lockstep_note_waited(&number_, 1);
    }

    std::uint64_t number_;
};

namespace detail {

// Visits the positions below `count` that fall to work-item `me` of `items`. All take the same
// number of turns, which keeps them in step and on neighbouring positions.
template <class Visit>
void share_out(std::size_t count, std::size_t me, std::size_t items, const Visit &visit) {
    for (std::size_t done = 0; done < count; done += items) {
        // The comparison is made for each lane, so it is kept narrow.
        const std::size_t left = count - done;
        if (std::uint32_t(me) < std::uint32_t(left < items ? left : items))
            visit(done + me);
    }
}

// The members that group and nd_item have in common.
template <int Dims> class group_operations {
public:
    template <class To, access::decorated A, class From, access::decorated B>
    device_event async_work_group_copy(local_ptr<To, A> to, global_ptr<From, B> from,
                                       std::size_t count, std::size_t stride = 1) const noexcept {
        return copy<To>(to.get(), 1, from.get(), stride, count);
    }
    template <class To, access::decorated A, class From, access::decorated B>
    device_event async_work_group_copy(global_ptr<To, A> to, local_ptr<From, B> from,
                                       std::size_t count, std::size_t stride = 1) const noexcept {
        return copy<To>(to.get(), stride, from.get(), 1, count);
    }

    template <class... Events> void wait_for(Events... events) const noexcept {
        static_assert((std::is_same_v<Events, device_event> && ...));
        barrier<memory_scope::work_group>();
        (events.note_waited(), ...);
    }

    template <access_mode = access_mode::read_write>
    void mem_fence(access::fence_space = access::fence_space::global_and_local) const noexcept {
        atomic_fence(memory_order::acq_rel, memory_scope::device);
    }

private:
    template <class T>
    static device_event copy(T *to, std::size_t to_step, const T *from, std::size_t from_step,
                             std::size_t count) noexcept {
        if (!__lockstep_is_device())
            return factory::make<device_event>(0u);
        // A hierarchical kernel calls this at group scope.
        __lockstep_item_scope();
        const std::uint64_t number = __lockstep_note_copy(0, to, from, count, to_step * sizeof(T),
                                                          from_step * sizeof(T), sizeof(T));
        share_out(count, here::local_linear_id<Dims>(), here::local_size<Dims>().size(),
                  [&](std::size_t i) { to[i * to_step] = from[i * from_step]; });
        __lockstep_note_copied();
        __lockstep_group_scope();
        return factory::make<device_event>(number);
    }
};

} // namespace detail

template <int Dims = 1> class group : public detail::group_operations<Dims> {
public:
    using id_type = id<Dims>;
    using range_type = range<Dims>;
    using linear_id_type = std::size_t;
    static constexpr int dimensions = Dims;
    static constexpr memory_scope fence_scope = memory_scope::work_group;

    group() = delete;

    id<Dims> get_group_id() const noexcept { return id_; }
    id<Dims> get_local_id() const noexcept { return detail::here::local_id<Dims>(); }
    range<Dims> get_local_range() const noexcept { return size_; }
    range<Dims> get_max_local_range() const noexcept { return size_; }
    range<Dims> get_group_range() const noexcept { return detail::here::num_groups<Dims>(); }

    std::size_t get_group_id(int dimension) const noexcept { return id_[dimension]; }
    std::size_t operator[](int dimension) const noexcept { return id_[dimension]; }
    std::size_t get_local_id(int dimension) const noexcept { return get_local_id()[dimension]; }
    std::size_t get_local_range(int dimension) const noexcept { return size_[dimension]; }
    std::size_t get_group_range(int dimension) const noexcept {
        return get_group_range()[dimension];
    }

    std::size_t get_group_linear_id() const noexcept {
        return detail::linearize(id_, get_group_range());
    }
    std::size_t get_local_linear_id() const noexcept {
        return detail::here::local_linear_id<Dims>();
    }
    std::size_t get_group_linear_range() const noexcept { return get_group_range().size(); }
    std::size_t get_local_linear_range() const noexcept { return size_.size(); }
    bool leader() const noexcept { return get_local_linear_id() == 0; }

    // SYCL 1.2.1's names.
    id<Dims> get_id() const noexcept { return id_; }
    std::size_t get_id(int dimension) const noexcept { return id_[dimension]; }
    std::size_t get_linear_id() const noexcept { return get_group_linear_id(); }
    range<Dims> get_global_range() const noexcept { return get_group_range() * size_; }
    std::size_t get_global_range(int dimension) const noexcept {
        return get_global_range()[dimension];
    }

    // See hierarchical.hpp.
    template <class Function> void parallel_for_work_item(const Function &function) const noexcept;
    template <class Function>
    void parallel_for_work_item(range<Dims> logical, const Function &function) const noexcept;

    friend bool operator==(const group &a, const group &b) noexcept {
        return a.id_ == b.id_ && a.size_ == b.size_;
    }
    friend bool operator!=(const group &a, const group &b) noexcept { return !(a == b); }

private:
    friend detail::factory;
    explicit group(range<Dims> size) noexcept : id_(detail::here::group_id<Dims>()), size_(size) {}

    id<Dims> id_;
    range<Dims> size_;
};

template <class T> struct is_group : std::false_type {};
template <int Dims> struct is_group<group<Dims>> : std::true_type {};
template <> struct is_group<sub_group> : std::true_type {};
template <class T> inline constexpr bool is_group_v = is_group<T>::value;

namespace detail {

// The groups of extensions have their own.
template <class Group, class = void> struct barrier_of {
    static void wait(Group, memory_scope fence) noexcept { barrier<Group::fence_scope>(fence); }
};

} // namespace detail

template <class Group, detail::when<is_group_v<Group>> = 0>
void group_barrier(Group members, memory_scope fence = Group::fence_scope) noexcept {
    detail::barrier_of<Group>::wait(members, fence);
}

} // namespace sycl
