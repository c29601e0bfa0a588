// Images. Each is a buffer of bytes, with a description of its pixels.

#pragma once

#include <cstddef>

#include "backend_traits.hpp"
#include "buffer.hpp"

namespace sycl {

enum class image_format {
    r8g8b8a8_unorm,
    r16g16b16a16_unorm,
    r8g8b8a8_sint,
    r16g16b16a16_sint,
    r32b32g32a32_sint,
    r8g8b8a8_uint,
    r16g16b16a16_uint,
    r32b32g32a32_uint,
    r16b16g16a16_sfloat,
    r32g32b32a32_sfloat,
    b8g8r8a8_unorm
};

// The names of SYCL 1.2.1, with OpenCL's numbers.
enum class image_channel_order {
    r = 0x10B0,
    a,
    rg,
    ra,
    rgb,
    rgba,
    bgra,
    argb,
    intensity,
    luminance,
    rx,
    rgx,
    rgbx,
    ext_oneapi_srgba = 0x10C1,
    abgr = 0x10C3
};
enum class image_channel_type {
    snorm_int8 = 0x10D0,
    snorm_int16,
    unorm_int8,
    unorm_int16,
    unorm_short_565,
    unorm_short_555,
    unorm_int_101010,
    signed_int8,
    signed_int16,
    signed_int32,
    unsigned_int8,
    unsigned_int16,
    unsigned_int32,
    fp16,
    fp32
};

// These have the values of OpenCL C's flags.
enum class addressing_mode {
    none = 0,
    clamp_to_edge = 2,
    clamp = 4,
    repeat = 6,
    mirrored_repeat = 8
};
enum class filtering_mode { nearest = 0x10, linear = 0x20 };
enum class coordinate_normalization_mode { unnormalized = 0, normalized = 1 };

struct image_sampler {
    addressing_mode addressing;
    coordinate_normalization_mode coordinate;
    filtering_mode filtering;
};

enum class image_target { device, host_task };

using image_allocator = buffer_allocator<std::byte>;

template <class T, int Dims, image_target Target = image_target::device>
class sampled_image_accessor;
template <class T, int Dims> class host_sampled_image_accessor;
template <class T, int Dims, access_mode Mode, image_target Target = image_target::device>
class unsampled_image_accessor;
template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>>
class host_unsampled_image_accessor;

namespace property::image {

LOCKSTEP_KEYED_PROPERTY(use_host_ptr, image_use_host_ptr, image){};

LOCKSTEP_KEYED_PROPERTY(use_mutex, image_use_mutex, image) {
    use_mutex(std::mutex & mutex) : mutex_(&mutex) {}
    std::mutex *get_mutex_ptr() const { return mutex_; }

private:
    std::mutex *mutex_;
};

LOCKSTEP_KEYED_PROPERTY(context_bound, image_context_bound, image) {
    context_bound(context bound) : context_(std::move(bound)) {}
    context get_context() const { return context_; }

private:
    context context_;
};

} // namespace property::image

namespace detail {

template <int Dims, class Allocator>
inline constexpr auto owner_kind<sampled_image<Dims, Allocator>> = property_owner::image;
template <int Dims, class Allocator>
inline constexpr auto owner_kind<unsampled_image<Dims, Allocator>> = property_owner::image;

struct pixel_format {
    constexpr pixel_format(image_channel_order channels, image_channel_type each)
        : order(channels), type(each) {}
    constexpr pixel_format(image_format format)
        : order(format == image_format::b8g8r8a8_unorm ? image_channel_order::bgra
                                                       : image_channel_order::rgba),
          type(types[int(format)]) {}

    image_channel_order order;
    image_channel_type type;

private:
    using of = image_channel_type;
    static constexpr of types[] = {of::unorm_int8,     of::unorm_int16,    of::signed_int8,
                                   of::signed_int16,   of::signed_int32,   of::unsigned_int8,
                                   of::unsigned_int16, of::unsigned_int32, of::fp16,
                                   of::fp32,           of::unorm_int8};
};

// What every kind of image is. `Byte` is const if nothing may write it.
template <class Self, int Dims, class Allocator, class Byte>
class image_memory : public by_reference<Self>, public with_properties<Self> {
protected:
    using bytes = buffer<Byte, 1, Allocator>;
    using pitches = range<(Dims > 1 ? Dims - 1 : 1)>;

public:
    range<Dims> get_range() const {
        range<Dims> extent;
        for (int i = 0; i < Dims; i++)
            extent[i] = pixels().size[i];
        return extent;
    }
    template <int N = Dims, when<(N > 1)> = 0> pitches get_pitch() const {
        if constexpr (N == 2)
            return {pixels().row_pitch};
        else
            return {pixels().row_pitch, pixels().slice_pitch};
    }
    std::size_t byte_size() const noexcept { return state_->memory.byte_size(); }
    std::size_t size() const noexcept { return get_range().size(); }
    Allocator get_allocator() const { return state_->memory.get_allocator(); }

protected:
    friend inside;

    struct state {
        bytes memory;
        property_list properties;
        image_sampler sampler;

        buffer_state &untyped() const noexcept { return *inside::state(memory); }
    };

    // `source` is null, a pointer or a shared pointer.
    template <class Source>
    image_memory(const Source &source, pixel_format format, image_sampler sampler,
                 const range<Dims> &extent, const pitches &pitch, const Allocator &allocator,
                 const property_list &properties) {
        std::uint64_t size[3] = {1, 1, 1}, steps[2] = {};
        for (int i = 0; i < Dims; i++)
            size[i] = extent[i];
        for (int i = 0; i < Dims - 1; i++)
            steps[i] = pitch[i];
        lockstep_image described{};
        check_opencl(lockstep_image_describe(std::uint32_t(format.order),
                                             std::uint32_t(format.type), Dims, size, steps,
                                             &described));
        const range<1> length(described.slice_pitch * size[2]);
        hold({bytes(as_bytes(source), length, allocator, for_buffer(properties)), properties,
              sampler},
             described);
    }

    image_memory(const bytes &memory, const lockstep_image &described, image_sampler sampler) {
        hold({memory, {}, sampler}, described);
    }

    const lockstep_image &pixels() const noexcept { return state_->untyped().pixels; }
    const void *identity() const noexcept { return state_.get(); }

    std::shared_ptr<state> state_;

private:
    void hold(const state &made, const lockstep_image &described) {
        state_ = std::make_shared<state>(made);
        state_->untyped().pixels = described;
        state_->untyped().image_dims = Dims;
    }

    static Byte *as_bytes(std::nullptr_t) { return nullptr; }
    static std::byte *as_bytes(void *start) { return static_cast<std::byte *>(start); }
    static const std::byte *as_bytes(const void *start) {
        return static_cast<const std::byte *>(start);
    }
    template <class T> static std::shared_ptr<Byte> as_bytes(const std::shared_ptr<T> &start) {
        return {start, static_cast<Byte *>(start.get())};
    }

    template <class List> static List for_buffer(const List &given) {
        namespace own = property::image;
        const bool stays = given.template has_property<own::use_host_ptr>();
        if (!given.template has_property<own::use_mutex>())
            return stays ? List(property::buffer::use_host_ptr()) : List();
        const property::buffer::use_mutex guard(
            *given.template get_property<own::use_mutex>().get_mutex_ptr());
        return stays ? List(guard, property::buffer::use_host_ptr()) : List(guard);
    }
};

template <class Self, int Dims, class Allocator>
class writable_image : public image_memory<Self, Dims, Allocator, std::byte> {
public:
    // Whatever the destination's type, it gets the bytes as they are.
    template <class Destination = std::nullptr_t> void set_final_data(Destination to = nullptr) {
        if constexpr (std::is_null_pointer_v<Destination>)
            return this->state_->memory.set_final_data();
        else
            redirect(to);
    }
    void set_write_back(bool enabled = true) { this->state_->memory.set_write_back(enabled); }

protected:
    using writable_image::image_memory::image_memory;

private:
    template <class Destination> void redirect(Destination to) {
        this->state_->memory.set_final_data();
        this->state_->untyped().set_final_data(
            [to = watched(to), size = this->byte_size()](const void *from) {
                if constexpr (is_owning_pointer<Destination>)
                    write(from, size, to.lock().get());
                else
                    write(from, size, to);
            });
    }

    template <class Destination> static auto watched(const Destination &to) {
        if constexpr (is_owning_pointer<Destination>)
            return std::weak_ptr(to);
        else
            return to;
    }

    static void write(const void *from, std::size_t size, void *to) {
        if (to && to != from)
            std::memcpy(to, from, size);
    }
    template <class Iterator, when<!std::is_pointer_v<Iterator>> = 0>
    static void write(const void *from, std::size_t size, Iterator to) {
        using named = typename std::iterator_traits<Iterator>::value_type;
        using element = std::conditional_t<std::is_void_v<named>, unsigned char, named>;
        std::copy_n(static_cast<const element *>(from), size / sizeof(element), to);
    }
};

} // namespace detail

// A constructor with and without pitches, and with and without an allocator. `parameters` come
// before the range, and `arguments` are the first three of the base's constructor.
#define LOCKSTEP_SPREAD(...) __VA_ARGS__
#define LOCKSTEP_IMAGE_CONSTRUCTORS(Image, parameters, arguments)                                  \
    Image(LOCKSTEP_SPREAD parameters, const range<Dims> &extent,                                   \
          const property_list &properties = {})                                                    \
        : base(LOCKSTEP_SPREAD arguments, extent, {}, Allocator(), properties) {}                  \
    Image(LOCKSTEP_SPREAD parameters, const range<Dims> &extent,                                   \
          std::common_type_t<Allocator> allocator, const property_list &properties = {})           \
        : base(LOCKSTEP_SPREAD arguments, extent, {}, allocator, properties) {}                    \
    template <int N = Dims, detail::when<(N > 1)> = 0>                                             \
    Image(LOCKSTEP_SPREAD parameters, const range<Dims> &extent,                                   \
          const typename base::pitches &pitch, const property_list &properties = {})               \
        : base(LOCKSTEP_SPREAD arguments, extent, pitch, Allocator(), properties) {}               \
    template <int N = Dims, detail::when<(N > 1)> = 0>                                             \
    Image(LOCKSTEP_SPREAD parameters, const range<Dims> &extent,                                   \
          const typename base::pitches &pitch, std::common_type_t<Allocator> allocator,            \
          const property_list &properties = {})                                                    \
        : base(LOCKSTEP_SPREAD arguments, extent, pitch, allocator, properties) {}

template <int Dims = 1, class Allocator = image_allocator>
class unsampled_image
    : public detail::writable_image<unsampled_image<Dims, Allocator>, Dims, Allocator> {
    using base = detail::writable_image<unsampled_image, Dims, Allocator>;

public:
    LOCKSTEP_IMAGE_CONSTRUCTORS(unsampled_image, (image_format format), (nullptr, format, {}))
    LOCKSTEP_IMAGE_CONSTRUCTORS(unsampled_image, (void *data, image_format format),
                                (data, format, {}))
    LOCKSTEP_IMAGE_CONSTRUCTORS(unsampled_image,
                                (const std::shared_ptr<void> &data, image_format format),
                                (data, format, {}))

    template <class T, access_mode Mode = detail::default_mode<T>,
              image_target Target = image_target::device>
    unsampled_image_accessor<T, Dims, Mode, Target>
    get_access(handler &commands, const property_list &properties = {}) {
        return {*this, commands, properties};
    }
    template <class T, access_mode Mode = detail::default_mode<T>>
    host_unsampled_image_accessor<T, Dims, Mode>
    get_host_access(const property_list &properties = {}) {
        return {*this, properties};
    }

private:
    friend detail::factory;
    unsampled_image(const typename base::bytes &memory, const lockstep_image &described,
                    image_sampler)
        : base(memory, described, {}) {}
};

template <int Dims = 1, class Allocator = image_allocator>
class sampled_image : public detail::image_memory<sampled_image<Dims, Allocator>, Dims, Allocator,
                                                  const std::byte> {
    using base = detail::image_memory<sampled_image, Dims, Allocator, const std::byte>;

public:
    LOCKSTEP_IMAGE_CONSTRUCTORS(sampled_image,
                                (const void *data, image_format format, image_sampler sampler),
                                (data, format, sampler))
    LOCKSTEP_IMAGE_CONSTRUCTORS(sampled_image,
                                (const std::shared_ptr<const void> &data, image_format format,
                                 image_sampler sampler),
                                (data, format, sampler))

    template <class T, image_target Target = image_target::device>
    sampled_image_accessor<T, Dims, Target> get_access(handler &commands,
                                                       const property_list &properties = {}) {
        return {*this, commands, properties};
    }
    template <class T>
    host_sampled_image_accessor<T, Dims> get_host_access(const property_list &properties = {}) {
        return {*this, properties};
    }

private:
    friend detail::factory;
    sampled_image(const typename base::bytes &memory, const lockstep_image &described,
                  image_sampler sampler)
        : base(memory, described, sampler) {}
};

} // namespace sycl

template <int Dims, class Allocator>
struct std::hash<sycl::unsampled_image<Dims, Allocator>> : sycl::detail::identity_hash {};
template <int Dims, class Allocator>
struct std::hash<sycl::sampled_image<Dims, Allocator>> : sycl::detail::identity_hash {};
