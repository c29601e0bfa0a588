// Sets of the work-items in a sub-group, and the ballot that makes one.

#pragma once

#include <climits>

#include "../../detail/sub_group.hpp"
#include "../../detail/values/elementwise.hpp"

namespace sycl::ext::oneapi {

class sub_group_mask {
    using word = std::uint64_t;

public:
    static constexpr std::size_t max_bits = 64;

    class reference {
    public:
        reference(const reference &) = default;
        reference &operator=(bool value) {
            mask_.set(index_, value);
            return *this;
        }
        reference &operator=(const reference &other) { return *this = bool(other); }
        operator bool() const { return mask_.test(index_); }
        bool operator~() const { return !*this; }
        reference &flip() { return *this = !*this; }

    private:
        friend sub_group_mask;
        reference(sub_group_mask &mask, id<1> index) : mask_(mask), index_(index) {}

        sub_group_mask &mask_;
        id<1> index_;
    };

    sub_group_mask() : sub_group_mask(0) {}
    sub_group_mask(unsigned long long bits)
        : sub_group_mask(bits, sycl::detail::here::max_sub_group_size()) {}
    template <class T, std::size_t N> sub_group_mask(const marray<T, N> &bits) : sub_group_mask() {
        insert_bits(bits);
    }

    bool operator[](id<1> index) const { return test(index); }
    reference operator[](id<1> index) { return {*this, index}; }
    bool test(id<1> index) const { return down(bits_, index) & 1; }
    bool all() const { return bits_ == lowest(size_); }
    bool any() const { return bits_ != 0; }
    bool none() const { return bits_ == 0; }
    std::uint32_t count() const { return __builtin_popcountg(bits_); }
    std::uint32_t size() const { return size_; }
    id<1> find_low() const { return __builtin_ctzg(bits_, int(size_)); }
    id<1> find_high() const { return any() ? max_bits - 1 - __builtin_clzg(bits_) : size_; }

    // `T` is an integer, or an marray of them.
    template <class T> void insert_bits(const T &bits, id<1> position = 0) {
        if constexpr (sycl::detail::has_elements<T>) {
            for (std::size_t i = 0; i < bits.size(); i++)
                insert_bits(bits[i], position + i * sizeof(bits[i]) * CHAR_BIT);
        } else {
            const word field = up(lowest(sizeof(T) * CHAR_BIT), position);
            assign((bits_ & ~field) | (up(word(bits), position) & field));
        }
    }
    template <class T> void extract_bits(T &bits, id<1> position = 0) const {
        if constexpr (sycl::detail::has_elements<T>) {
            for (std::size_t i = 0; i < bits.size(); i++)
                extract_bits(bits[i], position + i * sizeof(bits[i]) * CHAR_BIT);
        } else {
            bits = T(down(bits_, position));
        }
    }

    void set() { assign(~word()); }
    void set(id<1> index, bool value = true) { assign((bits_ & ~up(1, index)) | up(value, index)); }
    void reset() { bits_ = 0; }
    void reset(id<1> index) { set(index, false); }
    void reset_low() { bits_ &= bits_ - 1; }
    void reset_high() { reset(find_high()); }
    void flip() { assign(~bits_); }
    void flip(id<1> index) { assign(bits_ ^ up(1, index)); }

    bool operator==(const sub_group_mask &other) const { return bits_ == other.bits_; }
    bool operator!=(const sub_group_mask &other) const { return bits_ != other.bits_; }
    sub_group_mask operator~() const { return {~bits_, size_}; }
    sub_group_mask operator<<(std::size_t by) const { return {up(bits_, by), size_}; }
    sub_group_mask operator>>(std::size_t by) const { return {down(bits_, by), size_}; }
    sub_group_mask &operator<<=(std::size_t by) { return *this = *this << by; }
    sub_group_mask &operator>>=(std::size_t by) { return *this = *this >> by; }

#define LOCKSTEP_BITWISE(op)                                                                       \
    friend sub_group_mask operator op(const sub_group_mask &a, const sub_group_mask &b) {          \
        return {a.bits_ op b.bits_, a.size_};                                                      \
    }                                                                                              \
    sub_group_mask &operator op## = (const sub_group_mask &other) { return *this = *this op other; }
    LOCKSTEP_BITWISE(&)
    LOCKSTEP_BITWISE(|)
    LOCKSTEP_BITWISE(^)
#undef LOCKSTEP_BITWISE

private:
    sub_group_mask(word bits, std::uint32_t size) : bits_(bits & lowest(size)), size_(size) {}

    static word up(word bits, std::size_t by) { return by < max_bits ? bits << by : 0; }
    static word down(word bits, std::size_t by) { return by < max_bits ? bits >> by : 0; }
    static word lowest(std::size_t count) { return ~up(~word(), count); }
    void assign(word bits) { bits_ = bits & lowest(size_); }

    word bits_;
    std::uint32_t size_;
};

inline sub_group_mask group_ballot(sycl::sub_group, bool predicate = true) {
    return sycl::detail::ballot(predicate);
}

} // namespace sycl::ext::oneapi
