// atomic_ref, and the atomic class of SYCL 1.2.1.

#pragma once

#include "memory.hpp"
#include "multi_ptr.hpp"

namespace sycl {

namespace detail {

constexpr memory_order read_order(memory_order order) {
    return order == memory_order::acq_rel   ? memory_order::acquire
           : order == memory_order::release ? memory_order::relaxed
                                            : order;
}

constexpr memory_order write_order(memory_order order) {
    return order == memory_order::acq_rel   ? memory_order::release
           : order == memory_order::acquire ? memory_order::relaxed
                                            : order;
}

// The operations that both classes have. Those that do not suit `T` fail when they are called.
template <class T, memory_order Order, memory_scope Scope> class atomic_operations {
    static constexpr bool is_pointer = std::is_pointer_v<T>;
    static constexpr bool has_instructions = std::is_arithmetic_v<T> || is_pointer;
    using operand = std::conditional_t<is_pointer, std::ptrdiff_t, T>;

public:
    void store(T value, memory_order order = write_order(Order),
               memory_scope scope = Scope) const noexcept {
        __atomic_store(in(scope), &value, int(write_order(order)));
    }

    T load(memory_order order = read_order(Order), memory_scope scope = Scope) const noexcept {
        T value;
        __atomic_load(in(scope), &value, int(read_order(order)));
        return value;
    }

    T exchange(T value, memory_order order = Order, memory_scope scope = Scope) const noexcept {
        T old;
        __atomic_exchange(in(scope), &value, &old, int(order));
        return old;
    }

    // Three cases stand for the fifteen pairs of orders, each of which would be compiled.
    bool compare_exchange_strong(T &expected, T desired, memory_order success, memory_order failure,
                                 memory_scope scope = Scope) const noexcept {
#define LOCKSTEP_EXCHANGE(...)                                                                     \
    __atomic_compare_exchange(in(scope), &expected, &desired, false, __VA_ARGS__)
        if (success == memory_order::relaxed && failure == memory_order::relaxed)
            return LOCKSTEP_EXCHANGE(__ATOMIC_RELAXED, __ATOMIC_RELAXED);
        if (success == memory_order::seq_cst || failure == memory_order::seq_cst)
            return LOCKSTEP_EXCHANGE(__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        return LOCKSTEP_EXCHANGE(__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
#undef LOCKSTEP_EXCHANGE
    }
    bool compare_exchange_strong(T &expected, T desired, memory_order order = Order,
                                 memory_scope scope = Scope) const noexcept {
        return compare_exchange_strong(expected, desired, order, order, scope);
    }
    bool compare_exchange_weak(T &expected, T desired, memory_order success, memory_order failure,
                               memory_scope scope = Scope) const noexcept {
        return compare_exchange_strong(expected, desired, success, failure, scope);
    }
    bool compare_exchange_weak(T &expected, T desired, memory_order order = Order,
                               memory_scope scope = Scope) const noexcept {
        return compare_exchange_strong(expected, desired, order, order, scope);
    }

#define LOCKSTEP_FETCH(name, updated)                                                              \
    T name(operand value, memory_order order = Order, memory_scope scope = Scope) const noexcept { \
        if constexpr (has_instructions) {                                                          \
            return __atomic_##name(in(scope), in_bytes(value), int(order));                        \
        } else {                                                                                   \
            T old = load(memory_order::relaxed, scope);                                            \
            while (!compare_exchange_strong(old, T(updated), order, scope)) {                      \
            }                                                                                      \
            return old;                                                                            \
        }                                                                                          \
    }
    LOCKSTEP_FETCH(fetch_add, old + value)
    LOCKSTEP_FETCH(fetch_sub, old - value)
    LOCKSTEP_FETCH(fetch_and, old &value)
    LOCKSTEP_FETCH(fetch_or, old | value)
    LOCKSTEP_FETCH(fetch_xor, old ^ value)
    LOCKSTEP_FETCH(fetch_min, value < old ? value : old)
    LOCKSTEP_FETCH(fetch_max, old < value ? value : old)
#undef LOCKSTEP_FETCH

protected:
    explicit atomic_operations(T *object) noexcept : object_(object) {}

private:
    // The object, for one operation of this scope.
    T *in(memory_scope scope) const noexcept {
        if (__lockstep_is_device())
            return static_cast<T *>(__lockstep_scoped_generic(object_, int(scope)));
        return object_;
    }

    // The built-ins do not scale what they add to a pointer.
    static operand in_bytes(operand value) noexcept {
        if constexpr (is_pointer)
            return value * std::ptrdiff_t(sizeof(std::remove_pointer_t<T>));
        else
            return value;
    }

    T *object_;
};

} // namespace detail

template <memory_order Order> struct memory_order_traits {
    static constexpr memory_order read_order = detail::read_order(Order);
    static constexpr memory_order write_order = detail::write_order(Order);
};

template <class T, memory_order Order, memory_scope Scope, addrspace Space = addrspace_generic>
class atomic_ref : public detail::atomic_operations<T, Order, Scope> {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= 8,
                  "an atomic object is a number or a pointer");

public:
    using value_type = T;
    using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
    static constexpr std::size_t required_alignment = sizeof(T);
    static constexpr bool is_always_lock_free = true;
    static constexpr memory_order default_read_order = detail::read_order(Order);
    static constexpr memory_order default_write_order = detail::write_order(Order);
    static constexpr memory_order default_read_modify_write_order = Order;
    static constexpr memory_scope default_scope = Scope;

    explicit atomic_ref(T &object) noexcept
        : detail::atomic_operations<T, Order, Scope>(__builtin_addressof(object)) {}
    atomic_ref(const atomic_ref &) noexcept = default;
    atomic_ref &operator=(const atomic_ref &) = delete;

    bool is_lock_free() const noexcept { return true; }

    operator T() const noexcept { return this->load(); }
    T operator=(T value) const noexcept {
        this->store(value);
        return value;
    }

    T operator+=(difference_type value) const noexcept { return this->fetch_add(value) + value; }
    T operator-=(difference_type value) const noexcept { return this->fetch_sub(value) - value; }
    T operator&=(T value) const noexcept { return this->fetch_and(value) & value; }
    T operator|=(T value) const noexcept { return this->fetch_or(value) | value; }
    T operator^=(T value) const noexcept { return this->fetch_xor(value) ^ value; }
    T operator++() const noexcept { return *this += 1; }
    T operator--() const noexcept { return *this -= 1; }
    T operator++(int) const noexcept { return this->fetch_add(1); }
    T operator--(int) const noexcept { return this->fetch_sub(1); }
};

template <class T, addrspace Space = addrspace_global>
class atomic : public detail::atomic_operations<T, memory_order::relaxed, memory_scope::device> {
public:
    template <class U, access::decorated Decorated>
    atomic(multi_ptr<U, Space, Decorated> object) noexcept
        : detail::atomic_operations<T, memory_order::relaxed, memory_scope::device>(
              reinterpret_cast<T *>(object.get())) {}
};

template <class T, addrspace Space>
T atomic_load(atomic<T, Space> object, memory_order order = memory_order::relaxed) {
    return object.load(order);
}

template <class T, addrspace Space>
bool atomic_compare_exchange_strong(atomic<T, Space> object, T &expected,
                                    std::common_type_t<T> desired,
                                    memory_order success = memory_order::relaxed,
                                    memory_order failure = memory_order::relaxed) {
    return object.compare_exchange_strong(expected, desired, success, failure);
}

#define LOCKSTEP_FREE_FUNCTION(name)                                                               \
    template <class T, addrspace Space>                                                            \
    auto atomic_##name(atomic<T, Space> object, std::common_type_t<T> value,                       \
                       memory_order order = memory_order::relaxed) {                               \
        return object.name(value, order);                                                          \
    }
LOCKSTEP_FREE_FUNCTION(store)
LOCKSTEP_FREE_FUNCTION(exchange)
LOCKSTEP_FREE_FUNCTION(fetch_add)
LOCKSTEP_FREE_FUNCTION(fetch_sub)
LOCKSTEP_FREE_FUNCTION(fetch_and)
LOCKSTEP_FREE_FUNCTION(fetch_or)
LOCKSTEP_FREE_FUNCTION(fetch_xor)
LOCKSTEP_FREE_FUNCTION(fetch_min)
LOCKSTEP_FREE_FUNCTION(fetch_max)
#undef LOCKSTEP_FREE_FUNCTION

} // namespace sycl
