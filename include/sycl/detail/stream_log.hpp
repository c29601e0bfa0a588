// What kernels write to a stream. They only append values to a log. The host formats them once the
// kernel has ended, which keeps each work-item's lines whole and the device's code small.

#pragma once

#include <cstdio>
#include <map>
#include <sstream>
#include <string_view>

#include "atomic.hpp"
#include "work_item.hpp"

namespace sycl {

enum class stream_manipulator : int {
    flush,
    dec,
    hex,
    oct,
    noshowbase,
    showbase,
    noshowpos,
    showpos,
    endl,
    fixed,
    scientific,
    hexfloat,
    defaultfloat
};

namespace detail {

// The start of a log. Its entries follow it.
class stream_log {
public:
    enum class kind : std::uint32_t {
        text,
        character,
        signed_integer,
        unsigned_integer,
        real,
        address,
        manipulator,
        precision,
        width
    };

    // A character of output takes an entry at most; the rest is for manipulators.
    static std::size_t bytes_for(std::size_t characters) {
        constexpr std::size_t most_entries = std::size_t(1) << 25;
        return sizeof(entry) *
               (characters < most_entries / 2 ? 2 * characters + 256 : most_entries);
    }

    explicit stream_log(std::size_t bytes) : end_((bytes - sizeof(*this)) / sizeof(entry)) {}

    // `size` is that of the value's own type.
    void append(kind what, std::uint64_t bits, std::uint32_t size = 0) {
        if (entry *slot = reserve(1))
            *slot = {writer(), bits, what, size};
    }

    void append(const char *text) {
        std::uint64_t length = 0;
        while (text[length])
            length++;
        if (entry *slot = reserve(1 + entries_for(length))) {
            *slot = {writer(), length, kind::text, 0};
            for (std::uint64_t i = 0; i < length; i++)
                reinterpret_cast<char *>(slot + 1)[i] = text[i];
        }
    }

    // These are templates, so that only a file with a stream compiles them.
    template <class Text = std::ostringstream> void print() {
        std::map<std::uint64_t, Text> pending;
        const entry *last = entries() + (used_ < end_ ? used_ : end_);
        for (const entry *next = entries(); next < last; next++) {
            format(pending[next->writer], *next);
            if (next->what == kind::text)
                next += entries_for(next->bits);
        }
        for (auto &writer_and_text : pending)
            emit(writer_and_text.second);
        std::fflush(stdout);
        if (used_ > end_)
            std::fputs("warning: a kernel wrote more than its sycl::stream holds\n", stderr);
    }

private:
    // The characters of a text lie in the entries after it.
    struct entry {
        std::uint64_t writer, bits;
        kind what;
        std::uint32_t size;
    };

    static std::uint64_t entries_for(std::uint64_t bytes) {
        return (bytes + sizeof(entry) - 1) / sizeof(entry);
    }

    static std::uint64_t writer() {
        return linearize(here::global_id<3>() - here::global_offset<3>(), here::global_size<3>());
    }

    entry *entries() { return reinterpret_cast<entry *>(this + 1); }

    entry *reserve(std::uint64_t count) {
        using shared = atomic_ref<std::uint64_t, memory_order::relaxed, memory_scope::device>;
        const std::uint64_t first = shared(used_).fetch_add(count);
        if (first + count <= shared(end_).load())
            return entries() + first;
        shared(end_).fetch_min(first);
        return nullptr;
    }

    template <class Text> static void emit(Text &out) {
        const std::string text = out.str();
        std::fwrite(text.data(), 1, text.size(), stdout);
        out.str({});
    }

    template <class Text> static void format(Text &out, const entry &value) {
        const auto number = std::int64_t(value.bits);
        switch (value.what) {
        case kind::text:
            out << std::string_view(reinterpret_cast<const char *>(&value + 1), value.bits);
            break;
        case kind::character:
            out << char(number);
            break;
        case kind::signed_integer:
            if (out.flags() & std::ios::dec)
                out << number;
            else
                out << (value.bits & (~std::uint64_t() >> (64 - 8 * value.size)));
            break;
        case kind::unsigned_integer:
            out << value.bits;
            break;
        case kind::real:
            out << __builtin_bit_cast(double, value.bits);
            break;
        case kind::address:
            out << reinterpret_cast<const void *>(value.bits);
            break;
        case kind::manipulator:
            manipulate(out, stream_manipulator(number));
            break;
        case kind::precision:
            out.precision(number);
            break;
        case kind::width:
            out.width(number);
            break;
        }
    }

    template <class Text> static void manipulate(Text &out, stream_manipulator how) {
        switch (how) {
        case stream_manipulator::endl:
            out.put('\n');
            [[fallthrough]];
        case stream_manipulator::flush:
            return emit(out);
#define LOCKSTEP_AS_IN_STD(name)                                                                   \
    case stream_manipulator::name:                                                                 \
        out << std::name;                                                                          \
        return;
            LOCKSTEP_AS_IN_STD(dec)
            LOCKSTEP_AS_IN_STD(hex)
            LOCKSTEP_AS_IN_STD(oct)
            LOCKSTEP_AS_IN_STD(noshowbase)
            LOCKSTEP_AS_IN_STD(showbase)
            LOCKSTEP_AS_IN_STD(noshowpos)
            LOCKSTEP_AS_IN_STD(showpos)
            LOCKSTEP_AS_IN_STD(fixed)
            LOCKSTEP_AS_IN_STD(scientific)
            LOCKSTEP_AS_IN_STD(hexfloat)
            LOCKSTEP_AS_IN_STD(defaultfloat)
#undef LOCKSTEP_AS_IN_STD
        }
    }

    // In entries. The first that does not fit becomes the end.
    std::uint64_t used_ = 0, end_;
};

} // namespace detail
} // namespace sycl
