// References to the objects of the OpenCL driver, and questions to them.

#pragma once

#include <cstring>
#include <string>
#include <utility>

#include "../../lockstep/opencl.h"
#include "exception.hpp"

namespace sycl::detail {

// OpenCL's numbers, so that its headers are not needed.
enum class query : std::uint32_t {
    platform_version = 0x0901,
    platform_extensions = 0x0904,
    device_read_images = 0x100E,
    device_write_images = 0x100F,
    device_image2d_width = 0x1011,
    device_image2d_height = 0x1012,
    device_image3d_width = 0x1013,
    device_image3d_height = 0x1014,
    device_image3d_depth = 0x1015,
    device_samplers = 0x1018,
    device_version = 0x102F,
    device_extensions = 0x1030,
    device_language_version = 0x103D,
    device_image_buffer_size = 0x1040,
    device_references = 0x1047,
    device_uuid = 0x106A,
    context_references = 0x1080,
    queue_context = 0x1090,
    queue_references = 0x1092,
    queue_properties = 0x1093,
    memory_references = 0x1105,
    memory_context = 0x1106,
    sampler_references = 0x1150,
    program_references = 0x1160,
    program_context = 0x1161,
    kernel_arguments = 0x1191,
    kernel_references = 0x1192,
    kernel_program = 0x1194,
    kernel_attributes = 0x1195,
    event_references = 0x11D2,
};

struct opencl_error : exception {
    explicit opencl_error(const lockstep_error *error)
        : exception(errc(error->code), error->message),
          opencl_code(lockstep_error_opencl_code(error)) {}

    std::int32_t opencl_code;
};

LOCKSTEP_APART inline void check_opencl(lockstep_error *error) {
    if (!error)
        return;
    const opencl_error thrown(error);
    lockstep_error_free(error);
    throw thrown;
}

// One reference, or none.
class opencl_object {
public:
    opencl_object() = default;
    explicit opencl_object(void *handle) : handle_(handle) {
        check_opencl(lockstep_opencl_retain(handle));
    }
    opencl_object(const opencl_object &other) noexcept : handle_(other.handle_) {
        if (handle_)
            lockstep_error_free(lockstep_opencl_retain(handle_));
    }
    opencl_object &operator=(opencl_object other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~opencl_object() { lockstep_opencl_release(handle_); }

    // Takes the reference that a function of the library gives in its last parameter.
    template <class Function, class... Arguments>
    static opencl_object from(Function *function, const Arguments &...arguments) {
        opencl_object made;
        check_opencl(function(arguments..., &made.handle_));
        return made;
    }

    void *get() const noexcept { return handle_; }

    // The handle, with a reference for the program.
    template <class Handle> Handle give() const noexcept {
        opencl_object copy = *this;
        return static_cast<Handle>(std::exchange(copy.handle_, nullptr));
    }

private:
    void *handle_ = nullptr;
};

template <class T> T opencl_info(void *handle, query name) {
    T answer{};
    const auto take = [](void *data, const void *bytes, std::uint64_t size) noexcept {
        if constexpr (std::is_same_v<T, std::string>)
            static_cast<T *>(data)->assign(static_cast<const char *>(bytes), size - 1);
        else
            std::memcpy(data, bytes, size < sizeof(T) ? size : sizeof(T));
    };
    check_opencl(lockstep_opencl_info(handle, std::uint32_t(name), take, &answer));
    return answer;
}

// Whether an answer has this word.
template <class Text> bool lists(void *handle, query name, const Text &word) {
    Text words(" ");
    words.append(opencl_info<Text>(handle, name)).append(" ");
    return words.find(Text(" ").append(word).append(" ")) != words.npos;
}

inline void *opencl_device(std::uint32_t number) {
    void *handle = nullptr;
    check_opencl(lockstep_opencl_device(number, &handle));
    return handle;
}

} // namespace sycl::detail
