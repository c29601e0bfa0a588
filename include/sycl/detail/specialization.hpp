// Specialization constants. A kernel is compiled anew for each set of values.

#pragma once

#include <cstring>
#include <memory>

#include "../../lockstep/compiler.hpp"
#include "list.hpp"
#include "object.hpp"

namespace sycl {

namespace detail {
template <auto &Id> struct constant;
} // namespace detail

template <class T> class specialization_id {
public:
    using value_type = T;

    template <class... Arguments, detail::when<std::is_constructible_v<T, Arguments...>> = 0>
    explicit constexpr specialization_id(Arguments &&...arguments)
        : default_(std::forward<Arguments>(arguments)...) {}
    specialization_id(const specialization_id &) = delete;
    specialization_id &operator=(const specialization_id &) = delete;

private:
    template <auto &> friend struct detail::constant;
    T default_;
};

namespace detail {

template <auto &Id>
using constant_type = typename std::remove_reference_t<decltype(Id)>::value_type;

template <auto &Id> struct constant {
    static constexpr constant_type<Id> value = Id.default_;
    static auto &bytes() noexcept {
        return lockstep::specialized<constant_type<Id>, constant>::bytes;
    }
};

// The constants that have been given a value.
class constant_values {
public:
    constant_values() = default;
    constant_values(const constant_values &others) { add(others); }
    constant_values &operator=(const constant_values &) = delete;
    ~constant_values() {
        for (const lockstep_constant &known : records_)
            ::operator delete(const_cast<void *>(known.value));
    }

    template <auto &Id> void set(const constant_type<Id> &value) {
        set({std::addressof(constant<Id>::bytes()), std::addressof(value), sizeof value});
    }

    template <auto &Id> constant_type<Id> get() const {
        constant_type<Id> value = constant<Id>::value;
        if (const void *bytes = find(std::addressof(constant<Id>::bytes())))
            std::memcpy(static_cast<void *>(std::addressof(value)), bytes, sizeof value);
        return value;
    }

    void add(const constant_values &others) {
        for (const lockstep_constant &other : others.records_)
            set(other);
    }

    const list<lockstep_constant> &records() const noexcept { return records_; }

private:
    void *find(const void *key) const noexcept {
        for (const lockstep_constant &known : records_)
            if (known.key == key)
                return const_cast<void *>(known.value);
        return nullptr;
    }

    void set(const lockstep_constant &given) {
        if (!find(given.key))
            records_.add({given.key, ::operator new(given.size), given.size});
        std::memcpy(find(given.key), given.value, given.size);
    }

    // It owns the values.
    list<lockstep_constant> records_;
};

} // namespace detail

class kernel_handler {
public:
    template <auto &Id> detail::constant_type<Id> get_specialization_constant() const {
        return detail::constant<Id>::bytes();
    }

private:
    friend detail::factory;
    kernel_handler() {}
};

} // namespace sycl
