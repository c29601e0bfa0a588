// Accessors to images. Kernels and the host share the functions of `library/image_sycl.cl`.

#pragma once

#include "handler.hpp"
#include "image.hpp"
#include "values/half.hpp"
#include "values/vec.hpp"

extern "C" {
void __sycl_image_read(const void *descriptor, const std::int32_t *at, void *colour) noexcept;
void __sycl_image_sample(const void *descriptor, std::uint32_t mode, std::int32_t dims,
                         const float *at, void *colour) noexcept;
void __sycl_image_write(const void *descriptor, const std::int32_t *at,
                        const void *colour) noexcept;
}

namespace sycl {

namespace detail {

// The compiler knows this structure by its name, and makes code for each value.
struct sampler_mode {
    sampler_mode(image_sampler sampler)
        : flags(int(sampler.addressing) | int(sampler.coordinate) | int(sampler.filtering)) {}

    std::uint64_t flags;
};

template <class Self, class T, int Dims, access_mode Mode, bool OnHost>
class image_view : protected hold_if<OnHost>,
                   public by_reference<Self>,
                   public with_no_init<image_view<Self, T, Dims, Mode, OnHost>> {
protected:
    using colour = std::remove_const_t<T>;

private:
    using channel = element_t<colour>;
    // The library has no halves.
    using word = std::conditional_t<std::is_same_v<channel, half>, float, channel>;
    static_assert(std::is_same_v<colour, vec<channel, 4>> && sizeof(word) == 4,
                  "an image's colours are int4, uint4, float4 or half4");

public:
    using value_type = element_through<T, Mode>;
    using reference = value_type &;
    using const_reference = const T &;

    std::size_t size() const noexcept { return extent().size(); }

protected:
    friend inside;

    // A null `commands` stands for the host.
    template <class Image>
    image_view(Image &viewed, handler *commands, bool is_for_kernel,
               const property_list &properties)
        : pixels_(inside::state(viewed)->untyped().pixels) {
        demand(!is_for_kernel || handler_access::device(*commands).has(aspect::image),
               errc::feature_not_supported, "the device has no images");
        state_ = bind(inside::state(viewed)->untyped(), Mode, true, properties);
        if constexpr (OnHost)
            this->hold = std::make_shared<host_hold>(state_);
        else
            require(*commands, state_);
        data_.start = static_cast<char *>(state_.buffer->address());
    }

    range<Dims> extent() const noexcept {
        range<Dims> sizes;
        for_each_element<Dims>([&](int i) { sizes[i] = pixels_.size[i]; });
        return sizes;
    }

    template <class Point> colour fetch(const Point &point) const noexcept {
        static_assert(std::is_integral_v<element_t<Point>>,
                      "without a sampler, coordinates are integers");
        const auto at = coordinates<std::int32_t>(point);
        const descriptor image = described();
        vec<word, 4> result;
        if (__lockstep_is_device())
            __sycl_image_read(&image, &at[0], &result);
        else
            lockstep_image_read(&image, &at[0], &result);
        return result.template convert<channel>();
    }

    template <class Point> colour sample(const Point &point, sampler_mode mode) const noexcept {
        const auto at = coordinates<float>(point);
        const descriptor image = described();
        vec<word, 4> result;
        if (__lockstep_is_device())
            __sycl_image_sample(&image, std::uint32_t(mode.flags), Dims, &at[0], &result);
        else
            lockstep_image_sample(&image, std::uint32_t(mode.flags), Dims, &at[0], &result);
        return result.template convert<channel>();
    }

    template <class Point> void store(const Point &point, const colour &value) const noexcept {
        static_assert(std::is_integral_v<element_t<Point>>, "a write's coordinates are integers");
        const auto at = coordinates<std::int32_t>(point);
        const descriptor image = described();
        const vec<word, 4> words = value.template convert<word>();
        if (__lockstep_is_device())
            __sycl_image_write(&image, &at[0], &words);
        else
            lockstep_image_write(&image, &at[0], &words);
    }

    std::uint64_t identity() const noexcept { return state_.identity; }

private:
    // The library's functions are in OpenCL C, and take a global pointer.
    using global_byte = __attribute__((address_space(1))) char;
    struct descriptor {
        global_byte *start;
        lockstep_image pixels;
    };

    descriptor described() const noexcept { return {(global_byte *)data_.start, pixels_}; }

    template <class Number, class Point>
    static vec<Number, 4> coordinates(const Point &point) noexcept {
        vec<Number, 4> at(0);
        if constexpr (has_elements<Point>)
            for_each_element<Dims>([&](int i) { at[i] = Number(point[i]); });
        else
            at[0] = Number(point);
        static_assert(has_elements<Point> || Dims == 1, "the image needs a vector of coordinates");
        return at;
    }

    accessor_data<char> data_;
    lockstep_image pixels_;
    binding state_;
};

template <class Self, class T, int Dims, access_mode Mode, bool OnHost>
class unsampled_view : public image_view<Self, T, Dims, Mode, OnHost> {
public:
    template <class Point, access_mode M = Mode, when<bool(access_bits(M) & LOCKSTEP_READS)> = 0>
    std::remove_const_t<T> read(const Point &at) const noexcept {
        return this->fetch(at);
    }
    template <class Point, access_mode M = Mode, when<M != access_mode::read> = 0>
    void write(const Point &at, const T &value) const {
        this->store(at, value);
    }

protected:
    using unsampled_view::image_view::image_view;
};

template <class Self, class T, int Dims, bool OnHost>
class sampled_view : public image_view<Self, T, Dims, access_mode::read, OnHost> {
public:
    template <class Point> std::remove_const_t<T> read(const Point &at) const noexcept {
        return this->sample(at, mode_);
    }

    // As an argument of an OpenCL kernel, it is an image and then a sampler.
    struct sampling {
        static std::uint64_t flags_of(const sampled_view &view) { return view.mode_.flags; }
    };

protected:
    template <class Image>
    sampled_view(Image &viewed, handler *commands, bool is_for_kernel,
                 const property_list &properties)
        : sampled_view::image_view(viewed, commands, is_for_kernel, properties),
          mode_(inside::state(viewed)->sampler) {}

private:
    sampler_mode mode_;
};

template <class T, int Dims, access_mode Mode, image_target Target>
inline constexpr auto owner_kind<unsampled_image_accessor<T, Dims, Mode, Target>> =
    property_owner::accessor;
template <class T, int Dims, access_mode Mode>
inline constexpr auto owner_kind<host_unsampled_image_accessor<T, Dims, Mode>> =
    property_owner::accessor;

} // namespace detail

template <class T, int Dims, access_mode Mode, image_target Target>
class unsampled_image_accessor
    : public detail::unsampled_view<unsampled_image_accessor<T, Dims, Mode, Target>, T, Dims, Mode,
                                    false> {
public:
    template <class Allocator>
    unsampled_image_accessor(unsampled_image<Dims, Allocator> &viewed, handler &commands,
                             const property_list &properties = {})
        : unsampled_image_accessor::unsampled_view(viewed, &commands,
                                                   Target == image_target::device, properties) {}
};

template <class T, int Dims, access_mode Mode>
class host_unsampled_image_accessor
    : public detail::unsampled_view<host_unsampled_image_accessor<T, Dims, Mode>, T, Dims, Mode,
                                    true> {
public:
    template <class Allocator>
    host_unsampled_image_accessor(unsampled_image<Dims, Allocator> &viewed,
                                  const property_list &properties = {})
        : host_unsampled_image_accessor::unsampled_view(viewed, nullptr, false, properties) {}
};

template <class T, int Dims, image_target Target>
class sampled_image_accessor
    : public detail::sampled_view<sampled_image_accessor<T, Dims, Target>, T, Dims, false> {
public:
    template <class Allocator>
    sampled_image_accessor(sampled_image<Dims, Allocator> &viewed, handler &commands,
                           const property_list &properties = {})
        : sampled_image_accessor::sampled_view(viewed, &commands, Target == image_target::device,
                                               properties) {}
};

template <class T, int Dims>
class host_sampled_image_accessor
    : public detail::sampled_view<host_sampled_image_accessor<T, Dims>, T, Dims, true> {
public:
    template <class Allocator>
    host_sampled_image_accessor(sampled_image<Dims, Allocator> &viewed,
                                const property_list &properties = {})
        : host_sampled_image_accessor::sampled_view(viewed, nullptr, false, properties) {}
};

} // namespace sycl

template <class T, int Dims, sycl::access_mode Mode, sycl::image_target Target>
struct std::hash<sycl::unsampled_image_accessor<T, Dims, Mode, Target>>
    : sycl::detail::identity_hash {};
template <class T, int Dims, sycl::access_mode Mode>
struct std::hash<sycl::host_unsampled_image_accessor<T, Dims, Mode>> : sycl::detail::identity_hash {
};
template <class T, int Dims, sycl::image_target Target>
struct std::hash<sycl::sampled_image_accessor<T, Dims, Target>> : sycl::detail::identity_hash {};
template <class T, int Dims>
struct std::hash<sycl::host_sampled_image_accessor<T, Dims>> : sycl::detail::identity_hash {};
