// Specialization constants. A kernel is compiled anew for each set of values.

#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "../../lockstep/compiler.hpp"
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
    template <auto &Id> void set(const constant_type<Id> &value) {
        set(std::addressof(constant<Id>::bytes()),
            std::string(reinterpret_cast<const char *>(std::addressof(value)), sizeof value));
    }

    template <auto &Id> constant_type<Id> get() const {
        constant_type<Id> value = constant<Id>::value;
        for (const entry &known : entries_)
            if (known.key == std::addressof(constant<Id>::bytes()))
                std::memcpy(static_cast<void *>(std::addressof(value)), known.bytes.data(),
                            sizeof value);
        return value;
    }

    void add(const constant_values &others) {
        for (const entry &other : others.entries_)
            set(other.key, other.bytes);
    }

    bool empty() const noexcept { return entries_.empty(); }

    std::vector<lockstep_constant> list() const {
        std::vector<lockstep_constant> constants;
        for (const entry &known : entries_)
            constants.push_back({known.key, known.bytes.data(), known.bytes.size()});
        return constants;
    }

private:
    struct entry {
        const void *key;
        std::string bytes;
    };

    void set(const void *key, const std::string &bytes) {
        for (entry &known : entries_) {
            if (known.key == key) {
                known.bytes = bytes;
                return;
            }
        }
        entries_.push_back({key, bytes});
    }

    std::vector<entry> entries_;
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
