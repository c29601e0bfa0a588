// Accessors to buffers, for commands and for the host.

#pragma once

#include "buffer.hpp"
#include "elements.hpp"

namespace sycl {

namespace detail {

// The compiler knows the next two structures by their names, and tells the library where they lie.

// The start of an accessor's buffer, which the library replaces for a device with its own memory.
template <class T> struct accessor_data {
    T *start = nullptr;
};

// What a command group needs to know of an accessor. It does not own the buffer.
struct binding {
    // The identity of a placeholder, or 0. The library reads it here, at the start.
    std::uint64_t placeholder = 0;
    std::uint64_t identity = 0;
    buffer_state *buffer = nullptr;
    // Of `lockstep_access_bits`.
    std::uint64_t bits = 0;
};

// Above the bits that the library sees.
inline constexpr std::uint64_t has_no_init = 1ull << 32;

// See handler.hpp.
inline void require(handler &commands, const binding &wanted);

constexpr std::uint32_t access_bits(access_mode mode) noexcept {
    switch (mode) {
    case access_mode::read:
        return LOCKSTEP_READS;
    case access_mode::write:
    case access_mode::discard_write:
        return LOCKSTEP_WRITES;
    default:
        return LOCKSTEP_READS | LOCKSTEP_WRITES;
    }
}

// Keeps commands away from a buffer while the host uses it.
class host_hold {
public:
    explicit host_hold(const binding &held) : buffer_(held.buffer->shared_from_this()) {
        buffer_->pin();
        check(lockstep_buffer_hold(buffer_->handle(), std::uint32_t(held.bits), &hold_));
    }
    host_hold(const host_hold &) = delete;
    host_hold &operator=(const host_hold &) = delete;
    ~host_hold() {
        lockstep_hold_end(hold_);
        buffer_->unpin();
    }

private:
    std::shared_ptr<buffer_state> buffer_;
    lockstep_event *hold_ = nullptr;
};

// The first step of every accessor. With `is_whole`, it covers all of the buffer.
inline binding bind(buffer_state &buffer, access_mode mode, bool is_whole,
                    const property_list &properties) {
    const bool fresh = properties.has_property<property::no_init>();
    demand(!fresh || mode != access_mode::read, errc::invalid,
           "an accessor that only reads cannot have no_init");
    binding made{0, lockstep_serial(), &buffer, access_bits(mode) | (fresh ? has_no_init : 0)};
    if (is_whole &&
        (fresh || mode == access_mode::discard_write || mode == access_mode::discard_read_write))
        made.bits |= LOCKSTEP_DISCARDS;
    buffer.note_accessor(mode != access_mode::read);
    return made;
}

// For an accessor, whose one property is among the bits of its binding.
template <class Self> struct with_no_init {
    template <class Property> bool has_property() const noexcept {
        const binding &bound = inside::state(static_cast<const Self &>(*this));
        return std::is_same_v<Property, property::no_init> && bound.bits & has_no_init;
    }
    template <class Property> Property get_property() const {
        const auto own = has_property<Property>() ? property_list(no_init) : property_list();
        return own.template get_property<Property>();
    }
};

// Only an accessor for the host owns anything, so that the others can be copied as bytes.
template <bool OnHost> struct LOCKSTEP_VERSIONED hold_if {};
template <> struct hold_if<true> {
    std::shared_ptr<host_hold> hold;
};

// A parameter that takes any tag. Tags serve only to deduce an accessor's type.
struct any_tag {
    template <access_mode Mode> any_tag(mode_tag_t<Mode>) {}
    template <access_mode Mode, target Target> any_tag(mode_target_tag_t<Mode, Target>) {}
};

// A parameter that takes any buffer whose elements can be seen as `T`.
template <class T, int Dims> struct any_buffer {
    template <class U, class Allocator,
              when<std::is_same_v<T, U> || std::is_same_v<T, const U>> = 0>
    any_buffer(const buffer<U, Dims, Allocator> &viewed)
        : state(inside::state(viewed).get()), extent(viewed.get_range()) {}

    buffer_state *state;
    range<Dims> extent;
};

template <class T, int Dims, access_mode Mode, bool OnHost>
class LOCKSTEP_VERSIONED buffer_storage
    : protected hold_if<OnHost>,
      public with_no_init<buffer_storage<T, Dims, Mode, OnHost>> {
    static constexpr int N = at_least_one<Dims>;
    using source = any_buffer<T, N>;
    using list = const property_list &;
    struct no_handler;
    using group = std::conditional_t<OnHost, no_handler, handler>;

public:
    buffer_storage() = default;

    template <class U, class Allocator>
    buffer_storage(buffer<U, N, Allocator> &from, list properties = {})
        : buffer_storage(from, all_of(from), {}, properties) {}
    buffer_storage(source from, any_tag, list properties = {})
        : buffer_storage(from, all_of(from), {}, properties) {}
    buffer_storage(source from, range<N> extent, list properties = {})
        : buffer_storage(from, extent, {}, properties) {}
    buffer_storage(source from, range<N> extent, any_tag, list properties = {})
        : buffer_storage(from, extent, {}, properties) {}
    buffer_storage(source from, range<N> extent, id<N> offset, any_tag, list properties = {})
        : buffer_storage(from, extent, offset, properties) {}
    buffer_storage(source from, range<N> extent, id<N> offset, list properties) {
        bind(from, extent, offset, properties);
        if constexpr (OnHost) {
            this->hold = std::make_shared<host_hold>(state_);
        } else {
            state_.placeholder = state_.identity;
            // Nothing tells when its last copy is gone.
            from.state->pin();
        }
        data_.start = static_cast<T *>(from.state->address());
    }
    buffer_storage(source from, range<N> extent, id<N> offset)
        : buffer_storage(from, extent, offset, property_list()) {}

    buffer_storage(source from, group &commands, list properties = {})
        : buffer_storage(from, commands, all_of(from), {}, properties) {}
    buffer_storage(source from, group &commands, any_tag, list properties = {})
        : buffer_storage(from, commands, all_of(from), {}, properties) {}
    buffer_storage(source from, group &commands, range<N> extent, list properties = {})
        : buffer_storage(from, commands, extent, {}, properties) {}
    buffer_storage(source from, group &commands, range<N> extent, any_tag, list properties = {})
        : buffer_storage(from, commands, extent, {}, properties) {}
    buffer_storage(source from, group &commands, range<N> extent, id<N> offset, any_tag,
                   list properties = {})
        : buffer_storage(from, commands, extent, offset, properties) {}
    buffer_storage(source from, group &commands, range<N> extent, id<N> offset,
                   list properties = {}) {
        bind(from, extent, offset, properties);
        require(commands, state_);
        data_.start = static_cast<T *>(from.state->address());
    }

    id<N> get_offset() const noexcept { return offset_; }
    bool is_placeholder() const noexcept { return state_.placeholder != 0; }

protected:
    friend inside;
    friend handler;
    template <class, int, access_mode, bool> friend class buffer_storage;

    template <class U, access_mode From>
    void share(const buffer_storage<U, Dims, From, OnHost> &other) noexcept {
        static_cast<hold_if<OnHost> &>(*this) = other;
        data_.start = other.data_.start;
        whole_ = other.whole_;
        extent_ = other.extent_;
        offset_ = other.offset_;
        state_ = other.state_;
    }

    T *start() const noexcept { return data_.start; }
    T *first() const noexcept { return start() + linearize(offset_, whole_); }
    const range<N> &extent() const noexcept { return extent_; }
    const range<N> &whole() const noexcept { return whole_; }
    std::uint64_t identity() const noexcept { return state_.identity; }

    lockstep_region region() const noexcept {
        lockstep_region box{first(), {1, 1, 1}, {}};
        for (int i = 0; i < N; i++)
            box.extent[i] = extent_[N - 1 - i];
        box.extent[0] *= sizeof(T);
        box.pitch[0] = whole_[N - 1] * sizeof(T);
        box.pitch[1] = box.pitch[0] * (N == 3 ? whole_[N / 2] : 1);
        return box;
    }

private:
    static range<N> all_of(const source &from) noexcept {
        return Dims == 0 && from.extent.size() != 0 ? unit_range<N>() : from.extent;
    }

    void bind(const source &from, range<N> extent, id<N> offset, list properties) {
        demand(fits(extent, offset, from.extent), errc::invalid,
               "the accessor reaches outside its buffer");
        state_ = detail::bind(*from.state, Mode, extent == from.extent, properties);
        from.state->align_to(alignof(T));
        whole_ = from.extent;
        extent_ = extent;
        offset_ = offset;
    }

    accessor_data<T> data_;
    range<N> whole_, extent_;
    id<N> offset_;
    binding state_;
};

template <class T, int Dims, access_mode Mode, bool OnHost>
using buffer_elements =
    elements<buffer_storage<element_through<T, Mode>, Dims, Mode, OnHost>, element_through<T, Mode>,
             Dims,
             element_reference<element_through<T, Mode>, Mode == access_mode::atomic,
                               access::address_space::global_space>>;

// Whether one accessor converts to another of the same target.
template <class From, access_mode FromMode, class To, access_mode ToMode>
inline constexpr bool converts =
    std::is_same_v<const From, const To> &&
    (FromMode == ToMode || (FromMode == access_mode::read_write && ToMode == access_mode::read));

template <class Tag> struct tag_traits {
    static constexpr access_mode mode(access_mode otherwise) { return otherwise; }
    static constexpr target where = target::device;
};
template <access_mode Mode, target Target> struct tag_traits<mode_target_tag_t<Mode, Target>> {
    static constexpr access_mode mode(access_mode) { return Mode; }
    static constexpr target where = Target;
};
template <access_mode Mode>
struct tag_traits<mode_tag_t<Mode>> : tag_traits<mode_target_tag_t<Mode, target::device>> {};

// The mode and the target that the tag among a constructor's arguments names.
template <class T, class... Arguments> constexpr access_mode tagged_mode() {
    access_mode mode = default_mode<T>;
    ((mode = tag_traits<Arguments>::mode(mode)), ...);
    return mode;
}
template <class... Arguments>
inline constexpr auto tagged_target = target((0 | ... | int(tag_traits<Arguments>::where)));

} // namespace detail

template <class T, int Dims, access_mode Mode, target Target, access::placeholder Placeholder>
class accessor : public detail::buffer_elements<T, Dims, Mode, Target == target::host_buffer> {
    using base = detail::buffer_elements<T, Dims, Mode, Target == target::host_buffer>;
    static_assert(!std::is_const_v<T> || Mode == access_mode::read,
                  "an accessor to const elements can only read");

public:
    template <access::decorated Decorated>
    using accessor_ptr = global_ptr<typename base::value_type, Decorated>;

    using base::base;
    accessor() = default;
    template <class U, access_mode From, access::placeholder Other,
              detail::when<detail::converts<U, From, T, Mode>> = 0>
    accessor(const accessor<U, Dims, From, Target, Other> &other) noexcept {
        this->share(other);
    }
    // In DPC++ a host accessor is one of these, and programs rely on that.
    template <target Where = Target, detail::when<Where == target::host_buffer> = 0>
    accessor(const host_accessor<T, Dims, Mode> &other) noexcept {
        this->share(other);
    }

    LOCKSTEP_ASSIGN_ELEMENT(accessor)

    auto get_pointer() const noexcept {
        if constexpr (Target == target::device)
            return accessor_ptr<access::decorated::legacy>(this->start());
        else if constexpr (Target == target::constant_buffer)
            return constant_ptr<T>(const_cast<T *>(this->start()));
        else
            return this->start();
    }

    template <access::decorated Decorated> accessor_ptr<Decorated> get_multi_ptr() const noexcept {
        return accessor_ptr<Decorated>(this->start());
    }
};

template <class T, int Dims, access_mode Mode>
class host_accessor : public detail::buffer_elements<T, Dims, Mode, true> {
    using base = detail::buffer_elements<T, Dims, Mode, true>;
    static_assert(!std::is_const_v<T> || Mode == access_mode::read,
                  "an accessor to const elements can only read");

public:
    using base::base;
    host_accessor() = default;
    template <class U, access_mode From, detail::when<detail::converts<U, From, T, Mode>> = 0>
    host_accessor(const host_accessor<U, Dims, From> &other) noexcept {
        this->share(other);
    }

    LOCKSTEP_ASSIGN_ELEMENT(host_accessor)

    typename base::value_type *get_pointer() const noexcept { return this->start(); }
};

// A guide for each number of arguments, since a braced list of properties cannot follow a pack.
#define LOCKSTEP_GUIDES(parameters)                                                                \
    template <class T, int Dims, class Allocator, class A = void, class B = void, class C = void,  \
              class D = void>                                                                      \
    accessor parameters->accessor<T, Dims, detail::tagged_mode<T, A, B, C, D>(),                   \
                                  detail::tagged_target<A, B, C, D>>;                              \
    template <class T, int Dims, class Allocator, class A = void, class B = void, class C = void,  \
              class D = void>                                                                      \
    host_accessor parameters->host_accessor<T, Dims, detail::tagged_mode<T, A, B, C, D>()>;
LOCKSTEP_GUIDES((buffer<T, Dims, Allocator>, const property_list & = {}))
LOCKSTEP_GUIDES((buffer<T, Dims, Allocator>, const A &, const property_list & = {}))
LOCKSTEP_GUIDES((buffer<T, Dims, Allocator>, const A &, const B &, const property_list & = {}))
LOCKSTEP_GUIDES((buffer<T, Dims, Allocator>, const A &, const B &, const C &,
                 const property_list & = {}))
LOCKSTEP_GUIDES((buffer<T, Dims, Allocator>, const A &, const B &, const C &, const D &,
                 const property_list & = {}))
#undef LOCKSTEP_GUIDES
template <class T, int Dims, access_mode Mode>
accessor(host_accessor<T, Dims, Mode>) -> accessor<T, Dims, Mode, target::host_buffer>;

} // namespace sycl

template <class T, int Dims, sycl::access_mode Mode, sycl::target Target,
          sycl::access::placeholder Placeholder>
struct std::hash<sycl::accessor<T, Dims, Mode, Target, Placeholder>> : sycl::detail::identity_hash {
};
template <class T, int Dims, sycl::access_mode Mode>
struct std::hash<sycl::host_accessor<T, Dims, Mode>> : sycl::detail::identity_hash {};
