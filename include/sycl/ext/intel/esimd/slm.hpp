// Shared local memory, which is reserved by slm_init and slm_allocator and addressed by offsets.

#pragma once

#include "atomic.hpp"

extern "C" {
// The kernel's first `size` bytes. The size must be known when the kernel is compiled.
void __lockstep_slm_init(std::uint32_t size) noexcept;
// Takes so many more, and gives their offset; and gives them back. These pair up like brackets.
std::uint32_t __lockstep_slm_push(std::uint32_t size) noexcept;
void __lockstep_slm_pop(std::uint32_t size) noexcept;
// Its first byte, and the offset that stands for that. With local accessors, a program takes the
// low half of an address for an offset.
__attribute__((const)) char *__lockstep_slm_start() noexcept;
__attribute__((const)) std::uint32_t __lockstep_slm_origin() noexcept;
}

namespace sycl::ext::intel::esimd {

namespace detail {

inline void demand_kernel(const char *what) {
    if (!__lockstep_is_device())
        throw exception(errc::feature_not_supported,
                        std::string(what) + " is used outside an ESIMD kernel");
}

inline char *slm_start() {
    demand_kernel("shared local memory");
    return __lockstep_slm_start();
}

inline char *slm_at(std::uint32_t offset) {
    char *start = slm_start();
    return start + (offset - __lockstep_slm_origin());
}

template <class Offsets> auto slm_offsets(const Offsets &offsets) {
    return offsets - __lockstep_slm_origin();
}

} // namespace detail

template <std::uint32_t Bytes> void slm_init() {
    detail::demand_kernel("slm_init");
    __lockstep_slm_init(Bytes);
}

// For a specialization constant.
inline void slm_init(std::uint32_t bytes) {
    detail::demand_kernel("slm_init");
    __lockstep_slm_init(bytes);
}

template <int Bytes> class slm_allocator {
    static_assert(Bytes >= 0, "a size cannot be negative");

public:
    slm_allocator() {
        detail::demand_kernel("slm_allocator");
        offset_ = __lockstep_slm_push(Bytes);
    }
    slm_allocator(const slm_allocator &) = delete;
    slm_allocator &operator=(const slm_allocator &) = delete;
    ~slm_allocator() { __lockstep_slm_pop(Bytes); }

    int get_offset() const { return offset_; }

private:
    int offset_;
};

template <class T, int N, class = void, class... Rest>
simd<T, N> slm_block_load(std::uint32_t offset, const Rest &...rest) {
    return block_load<T, N>(detail::slm_at(offset), 0, rest...);
}

template <class T = void, int N = 0, class = void, class... Rest>
void slm_block_store(std::uint32_t offset, const Rest &...rest) {
    block_store<T, N>(detail::slm_at(offset), 0, rest...);
}

template <class T = void, int N = 0, int Run = 1, class Offsets, class... Rest>
auto slm_gather(const Offsets &offsets, const Rest &...rest) {
    using Otherwise = detail::optional_t<1, Rest...>;
    static_assert(!std::is_void_v<T> || detail::is_vector<Otherwise>, "name the type to gather");
    char *start = detail::slm_start();
    return gather<detail::given_or<T, detail::element_t<Otherwise>>, N, Run>(
        start, detail::slm_offsets(offsets), rest...);
}

template <class T = void, int N = 0, int Run = 1, class Offsets, class... Rest>
void slm_scatter(const Offsets &offsets, const Rest &...rest) {
    char *start = detail::slm_start();
    scatter<T, N, Run>(start, detail::slm_offsets(offsets), rest...);
}

template <class T> T slm_scalar_load(std::uint32_t offset) { return slm_block_load<T, 1>(offset); }

template <class T> void slm_scalar_store(std::uint32_t offset, T value) {
    slm_block_store(offset, simd<T, 1>(value));
}

template <atomic_op Op, class T = void, int N = 0, class Offsets, class... Rest>
auto slm_atomic_update(const Offsets &offsets, const Rest &...rest) {
    static_assert(!std::is_void_v<T> || detail::operands_of(Op) > 0, "name the type to update");
    char *start = detail::slm_start();
    return atomic_update<Op, T, N>(start, detail::slm_offsets(offsets), rest...);
}

} // namespace sycl::ext::intel::esimd
