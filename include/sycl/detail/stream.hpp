// Formatted output from kernels.

#pragma once

#include "handler.hpp"
#include "hierarchical.hpp"
#include "stream_log.hpp"
#include "usm.hpp"
#include "values/elementwise.hpp"
#include "values/half.hpp"

namespace sycl {

inline constexpr stream_manipulator flush = stream_manipulator::flush;
inline constexpr stream_manipulator dec = stream_manipulator::dec;
inline constexpr stream_manipulator hex = stream_manipulator::hex;
inline constexpr stream_manipulator oct = stream_manipulator::oct;
inline constexpr stream_manipulator noshowbase = stream_manipulator::noshowbase;
inline constexpr stream_manipulator showbase = stream_manipulator::showbase;
inline constexpr stream_manipulator noshowpos = stream_manipulator::noshowpos;
inline constexpr stream_manipulator showpos = stream_manipulator::showpos;
inline constexpr stream_manipulator endl = stream_manipulator::endl;
inline constexpr stream_manipulator fixed = stream_manipulator::fixed;
inline constexpr stream_manipulator scientific = stream_manipulator::scientific;
inline constexpr stream_manipulator hexfloat = stream_manipulator::hexfloat;
inline constexpr stream_manipulator defaultfloat = stream_manipulator::defaultfloat;

namespace detail {
struct stream_setting {
    stream_log::kind what;
    int value;
};
} // namespace detail

inline detail::stream_setting setprecision(int digits) {
    return {detail::stream_log::kind::precision, digits};
}
inline detail::stream_setting setw(int width) { return {detail::stream_log::kind::width, width}; }

class stream : public detail::by_reference<stream> {
    using kind = detail::stream_log::kind;

public:
    template <class Log = detail::stream_log>
    stream(std::size_t total_size, std::size_t work_item_size, handler &commands,
           const property_list & = {})
        : total_size_(total_size), work_item_size_(work_item_size) {
        detail::command &command = detail::handler_access::command_of(commands);
        detail::demand(!command.is_recorded(), errc::invalid, "a graph cannot have a stream");
        const context owner = command.queue.owner;
        const std::size_t bytes = detail::stream_log::bytes_for(total_size);
        void *memory = malloc_host(bytes, owner);
        detail::demand(memory, errc::memory_allocation, "there is no memory for the stream");
        log_ = ::new (memory) detail::stream_log(bytes);
        command.keep({log_, [owner](Log *log) {
                          log->print();
                          sycl::free(log, owner);
                      }});
    }

    std::size_t size() const noexcept { return total_size_; }
    std::size_t get_size() const noexcept { return total_size_; }
    std::size_t get_work_item_buffer_size() const noexcept { return work_item_size_; }
    std::size_t get_max_statement_size() const noexcept { return work_item_size_; }

    // No property applies to a stream.
    template <class Property> bool has_property() const noexcept { return false; }
    template <class Property> Property get_property() const {
        return property_list().get_property<Property>();
    }

    friend const stream &operator<<(const stream &out, const char *text) {
        out.log_->append(text);
        return out;
    }
    friend const stream &operator<<(const stream &out, const void *address) {
        return out.append(kind::address, std::uintptr_t(address));
    }
    friend const stream &operator<<(const stream &out, stream_manipulator how) {
        return out.append(kind::manipulator, std::uint64_t(how));
    }
    friend const stream &operator<<(const stream &out, detail::stream_setting setting) {
        return out.append(setting.what, setting.value);
    }
    template <class T, detail::when<detail::is_whole_number<T> || detail::is_real<T>> = 0>
    friend const stream &operator<<(const stream &out, T number) {
        if constexpr (std::is_same_v<T, bool>)
            return out << (number ? "true" : "false");
        else if constexpr (std::is_same_v<T, char>)
            return out.append(kind::character, number);
        else if constexpr (detail::is_real<T>)
            return out.append(kind::real, detail::bits_of(double(number)));
        else if constexpr (std::is_unsigned_v<T>)
            return out.append(kind::unsigned_integer, number);
        else
            return out.append(kind::signed_integer, std::int64_t(number), sizeof(T));
    }

private:
    friend detail::inside;
    std::uintptr_t identity() const noexcept { return std::uintptr_t(log_); }

    const stream &append(kind what, std::uint64_t bits, std::uint32_t size = 0) const {
        log_->append(what, bits, size);
        return *this;
    }

    detail::stream_log *log_;
    std::size_t total_size_, work_item_size_;
};

namespace detail {

template <class T> const stream &print_list(const stream &out, const T &values, int count) {
    for (int i = 0; i < count; i++)
        out << (i == 0 ? "{" : ", ") << values[i];
    return out << '}';
}

} // namespace detail

template <class T, detail::when<detail::has_elements<T>> = 0>
const stream &operator<<(const stream &out, const T &values) {
    const detail::whole_t<T> whole = values;
    return detail::print_list(out, whole, int(whole.size()));
}

template <class T, addrspace Space, access::decorated Decorated>
const stream &operator<<(const stream &out, const multi_ptr<T, Space, Decorated> &pointer) {
    return out << static_cast<const void *>(pointer.get());
}

template <int Dims> const stream &operator<<(const stream &out, const id<Dims> &point) {
    return detail::print_list(out, point, Dims);
}

template <int Dims> const stream &operator<<(const stream &out, const range<Dims> &extent) {
    return detail::print_list(out, extent, Dims);
}

template <int Dims, bool WithOffset>
const stream &operator<<(const stream &out, const item<Dims, WithOffset> &at) {
    return out << "item(id " << at.get_id() << " of " << at.get_range() << ')';
}

template <int Dims> const stream &operator<<(const stream &out, const nd_range<Dims> &space) {
    return out << "nd_range(global " << space.get_global_range() << ", local "
               << space.get_local_range() << ", offset " << space.get_offset() << ')';
}

template <int Dims> const stream &operator<<(const stream &out, const nd_item<Dims> &at) {
    return out << "nd_item(global " << at.get_global_id() << ", local " << at.get_local_id() << ')';
}

template <int Dims> const stream &operator<<(const stream &out, const group<Dims> &g) {
    return out << "group(id " << g.get_group_id() << " of " << g.get_group_range() << ", size "
               << g.get_local_range() << ')';
}

template <int Dims> const stream &operator<<(const stream &out, const h_item<Dims> &at) {
    return out << "h_item(global " << at.get_global_id() << ", logical " << at.get_local_id()
               << ", physical " << at.get_physical_local_id() << ')';
}

} // namespace sycl

template <> struct std::hash<sycl::stream> : sycl::detail::identity_hash {};
