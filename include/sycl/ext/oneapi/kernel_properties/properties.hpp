// sycl_ext_oneapi_kernel_properties, and the other properties of a launch.
//
// Each property has a *mark*, which travels with the function object and runs before it. A mark
// with an annotation tells the compiler what an attribute would.

#pragma once

#include "../../../detail/handler.hpp"
#include "../properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

LOCKSTEP_LIST_PROPERTY(work_group_size, std::size_t)
LOCKSTEP_LIST_PROPERTY(work_group_size_hint, std::size_t)
LOCKSTEP_LIST_PROPERTY(max_work_group_size, std::size_t)
LOCKSTEP_VALUE_PROPERTY(max_linear_work_group_size, std::size_t)
LOCKSTEP_VALUE_PROPERTY(sub_group_size, std::uint32_t)
LOCKSTEP_LIST_PROPERTY(device_has, aspect)

} // namespace sycl::ext::oneapi::experimental

// Hints for Intel's GPUs, which have no effect.
namespace sycl::ext::intel::experimental {
LOCKSTEP_VALUE_PROPERTY(grf_size, unsigned)
LOCKSTEP_PLAIN_PROPERTY(grf_size_automatic)
} // namespace sycl::ext::intel::experimental

namespace sycl::detail {

namespace extension = ext::oneapi::experimental;

// A mark that does nothing. Others hide what they need to.
struct plain_mark {
    // On the host, before the launch.
    template <class Space, class Value> void prepare(handler &, const Space &, const Value &) {}
    // In each work-item.
    void enter() const {}
};

template <class Value, class Key = typename Value::key_t> struct mark : plain_mark {};

#define LOCKSTEP_ATTRIBUTE_MARK(property, attribute)                                               \
    template <class Key, class... Numbers>                                                         \
    struct mark<extension::property_value<Key, Numbers...>, extension::property##_key>             \
        : plain_mark {                                                                             \
        LOCKSTEP_ANNOTATE(attribute, std::uint64_t(Numbers::value)...) void enter() const {}       \
    };
LOCKSTEP_ATTRIBUTE_MARK(work_group_size, reqd_work_group_size)
LOCKSTEP_ATTRIBUTE_MARK(work_group_size_hint, work_group_size_hint)
LOCKSTEP_ATTRIBUTE_MARK(sub_group_size, reqd_sub_group_size)
LOCKSTEP_ATTRIBUTE_MARK(device_has, device_has)
#undef LOCKSTEP_ATTRIBUTE_MARK

// For a property that limits the size of a group, where the launch names one.
template <class Self> struct limit_mark : plain_mark {
    using plain_mark::prepare;
    template <int Dims, class Value>
    void prepare(handler &, const nd_range<Dims> &space, const Value &limit) {
        const range<Dims> local = space.get_local_range();
        demand(local[0] == any_size || Self::allows(local, limit), errc::nd_range,
               "the work-group is larger than the kernel's properties allow");
    }
};

template <class Value>
struct mark<Value, extension::max_work_group_size_key> : limit_mark<mark<Value>> {
    template <int Dims> static bool allows(const range<Dims> &local, Value limit) {
        for (int i = 0; i < Dims; i++)
            if (local[i] > limit[i])
                return false;
        return true;
    }
};

template <class Value>
struct mark<Value, extension::max_linear_work_group_size_key> : limit_mark<mark<Value>> {
    template <int Dims> static bool allows(const range<Dims> &local, Value limit) {
        return local.size() <= limit.value;
    }
};

template <class Value> struct mark_holder {
    [[no_unique_address]] mark<Value> held;
};

template <class Functor, class... Values> struct marked : mark_holder<Values>... {
    Functor functor;

    template <class... Arguments, when<std::is_invocable_v<const Functor &, Arguments &...>> = 0>
    LOCKSTEP_INVOKER void operator()(Arguments &&...arguments) const {
        (mark_holder<Values>::held.enter(), ...);
        functor(arguments...);
    }
};

template <class Functor, class... Values>
struct own_part<marked<Functor, Values...>> : own_part<Functor> {};

template <class Space, class... Values, class Functor>
auto with_marks(handler &commands, const Space &space,
                const extension::properties<value_list<Values...>> &given, const Functor &functor) {
    // OpenCL's kernels have their attributes in their own source.
    if constexpr (sizeof...(Values) == 0 || std::is_same_v<Functor, kernel>) {
        return functor;
    } else {
        marked<Functor, Values...> made{mark_holder<Values>()..., functor};
        (made.mark_holder<Values>::held.prepare(
             commands, space, given.template get_property<typename Values::key_t>()),
         ...);
        return made;
    }
}

template <class Functor> auto properties_of(const Functor &functor) {
    // Some programs leave out the `const` of `get`.
    if constexpr (has_properties<Functor>)
        return const_cast<Functor &>(functor).get(extension::properties_tag());
    else
        return std::conditional_t<true, extension::empty_properties_t, Functor>();
}

template <class Name, class Space, class First, class... Rest>
void launch_with_properties(handler &commands, const Space &space, const First &first,
                            const Rest &...rest) {
    if constexpr (extension::is_property_list_v<First>) {
        const auto launch = [&](const auto &functor, const auto &...others) {
            const auto inner = with_marks(commands, space, properties_of(functor), functor);
            handler_access::over<Name>(commands, space, others...,
                                       with_marks(commands, space, first, inner));
        };
        with_last_first(launch, rest...);
    } else {
        launch_with_properties<Name>(commands, space, extension::empty_properties_t(), first,
                                     rest...);
    }
}

// Gives `value` to the group's other work-items, which have no argument that leads to it.
template <class T> void share_with_group(T &shared, const T &value) {
    if (here::local_linear_id<3>() == 0)
        shared = value;
    barrier<memory_scope::work_group>();
}

} // namespace sycl::detail
