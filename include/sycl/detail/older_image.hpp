// The images and samplers of SYCL 1.2.1.

#pragma once

#include "image_accessor.hpp"

namespace sycl {

class sampler {
public:
    sampler(coordinate_normalization_mode coordinate, addressing_mode addressing,
            filtering_mode filtering, const property_list & = {})
        : state_({addressing, coordinate, filtering}) {}

    addressing_mode get_addressing_mode() const { return addressing_mode(state_.flags & 0x0e); }
    filtering_mode get_filtering_mode() const { return filtering_mode(state_.flags & 0x30); }
    coordinate_normalization_mode get_coordinate_normalization_mode() const {
        return coordinate_normalization_mode(state_.flags & 1);
    }

    friend bool operator==(const sampler &a, const sampler &b) {
        return a.state_.flags == b.state_.flags;
    }
    friend bool operator!=(const sampler &a, const sampler &b) { return !(a == b); }

    struct sampling {
        static std::uint64_t flags_of(const sampler &subject) { return subject.state_.flags; }
    };

private:
    friend detail::inside;
    detail::sampler_mode state_;
};

template <int Dims = 1, class Allocator = image_allocator>
class image : public detail::writable_image<image<Dims, Allocator>, Dims, Allocator> {
    using base = detail::writable_image<image, Dims, Allocator>;

public:
#define LOCKSTEP_FORMAT image_channel_order order, image_channel_type type
    LOCKSTEP_IMAGE_CONSTRUCTORS(image, (LOCKSTEP_FORMAT), (nullptr, {order, type}, {}))
    LOCKSTEP_IMAGE_CONSTRUCTORS(image, (void *data, LOCKSTEP_FORMAT), (data, {order, type}, {}))
    LOCKSTEP_IMAGE_CONSTRUCTORS(image, (const void *data, LOCKSTEP_FORMAT),
                                (data, {order, type}, {}))
    LOCKSTEP_IMAGE_CONSTRUCTORS(image, (const std::shared_ptr<void> &data, LOCKSTEP_FORMAT),
                                (data, {order, type}, {}))
#undef LOCKSTEP_FORMAT

    std::size_t get_size() const { return this->byte_size(); }
    std::size_t get_count() const { return this->size(); }

    template <class T, access_mode Mode>
    accessor<T, Dims, Mode, target::image> get_access(handler &commands) {
        return {*this, commands};
    }
    template <class T, access_mode Mode> accessor<T, Dims, Mode, target::host_image> get_access() {
        return {*this};
    }
};

namespace detail {

template <int Dims, class Allocator>
inline constexpr auto owner_kind<image<Dims, Allocator>> = property_owner::image;

template <class Self, class T, int Dims, access_mode Mode, bool OnHost>
class older_image_view : public unsampled_view<Self, T, Dims, Mode, OnHost> {
public:
    range<Dims> get_range() const { return this->extent(); }
    std::size_t get_count() const { return this->size(); }

    using older_image_view::unsampled_view::read;
    template <class Point> std::remove_const_t<T> read(const Point &at, const sampler &how) const {
        return this->sample(at, inside::state(how));
    }

protected:
    using older_image_view::unsampled_view::unsampled_view;
};

} // namespace detail

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dims, Mode, target::image, Placeholder>
    : public detail::older_image_view<accessor<T, Dims, Mode, target::image, Placeholder>, T, Dims,
                                      Mode, false> {
public:
    template <class Allocator>
    accessor(image<Dims, Allocator> &viewed, handler &commands,
             const property_list &properties = {})
        : accessor::older_image_view(viewed, &commands, true, properties) {}
};

template <class T, int Dims, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dims, Mode, target::host_image, Placeholder>
    : public detail::older_image_view<accessor<T, Dims, Mode, target::host_image, Placeholder>, T,
                                      Dims, Mode, true> {
public:
    template <class Allocator>
    accessor(image<Dims, Allocator> &viewed, const property_list &properties = {})
        : accessor::older_image_view(viewed, nullptr, false, properties) {}
};

} // namespace sycl

template <int Dims, class Allocator>
struct std::hash<sycl::image<Dims, Allocator>> : sycl::detail::identity_hash {};
