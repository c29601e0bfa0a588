// Errors: those that are thrown at once, and those that wait for an asynchronous handler.

#pragma once

#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <system_error>

#include "list.hpp"
#include "object.hpp"

namespace sycl {

// The library gives these numbers too.
enum class errc : int {
    success,
    runtime,
    kernel,
    accessor,
    nd_range,
    event,
    kernel_argument,
    build,
    invalid,
    memory_allocation,
    platform,
    profiling,
    feature_not_supported,
    kernel_not_supported,
    backend_mismatch
};

} // namespace sycl

template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sycl {

namespace detail {

struct error_category final : std::error_category {
    const char *name() const noexcept override { return "sycl"; }
    std::string message(int code) const override {
        static constexpr const char *texts[] = {
            "success",          "runtime error",        "kernel error",     "accessor error",
            "invalid nd_range", "event error",          "invalid argument", "build error",
            "invalid use",      "out of memory",        "platform error",   "profiling error",
            "not supported",    "kernel not supported", "backend mismatch"};
        return code >= 0 && code <= int(errc::backend_mismatch) ? texts[code] : "unknown error";
    }
};

} // namespace detail

inline const std::error_category &sycl_category() noexcept {
    // It is never destroyed, so that the destructors of static objects can use it.
    [[clang::no_destroy]] static const detail::error_category own{};
    return *static_cast<const std::error_category *>(lockstep_error_category(&own));
}

inline std::error_code make_error_code(errc code) noexcept { return {int(code), sycl_category()}; }

class exception : public virtual std::exception {
public:
    LOCKSTEP_APART exception(std::error_code code, const std::string &message)
        : code_(code), message_(new std::string(message)) {}
    exception(std::error_code code, const char *message) : exception(code, std::string(message)) {}
    exception(std::error_code code) : exception(code, code.message()) {}
    exception(int code, const std::error_category &category, const std::string &message)
        : exception({code, category}, message) {}
    exception(int code, const std::error_category &category, const char *message)
        : exception({code, category}, message) {}
    exception(int code, const std::error_category &category)
        : exception(std::error_code(code, category)) {}

    // Each of the above, after a context.
    template <class Context, class... Rest,
              detail::when<std::is_same_v<Context, context> && sizeof...(Rest) != 0> = 0>
    exception(const Context &where, const Rest &...rest) : exception(rest...) {
        context_ = std::make_shared<Context>(where);
    }

    const std::error_code &code() const noexcept { return code_; }
    const std::error_category &category() const noexcept { return code_.category(); }
    const char *what() const noexcept override { return message_->c_str(); }
    bool has_context() const noexcept { return context_ != nullptr; }
    context get_context() const;

private:
    std::error_code code_;
    std::shared_ptr<const std::string> message_;
    std::shared_ptr<const context> context_;
};

// Older code catches these. Nothing throws them.
struct runtime_error : exception {
    using exception::exception;
};
struct device_error : exception {
    using exception::exception;
};

namespace detail {
inline void deliver(lockstep_failures *failures);
} // namespace detail

class exception_list {
public:
    using value_type = std::exception_ptr;
    using reference = value_type &;
    using const_reference = const value_type &;
    using size_type = std::size_t;
    using iterator = const value_type *;
    using const_iterator = iterator;

    size_type size() const { return errors_.size(); }
    iterator begin() const { return errors_.begin(); }
    iterator end() const { return begin() + size(); }

private:
    friend void detail::deliver(lockstep_failures *);
    detail::list<value_type> errors_;
};

using async_handler = std::function<void(exception_list)>;

namespace detail {

[[noreturn]] LOCKSTEP_APART inline void fail(errc code, const char *message) {
    throw exception(code, message);
}

inline void demand(bool condition, errc code, const char *message) {
    if (!condition)
        fail(code, message);
}

LOCKSTEP_APART inline void check(lockstep_error *error) {
    if (!error)
        return;
    const exception thrown(errc(error->code), error->message);
    lockstep_error_free(error);
    throw thrown;
}

// The text of the exception that is being handled.
LOCKSTEP_APART inline const char *current_message() noexcept {
    try {
        throw;
    } catch (const std::exception &known) {
        return known.what();
    } catch (...) {
        return "an exception of an unknown type";
    }
}

// Hands the exception that a host task has thrown to its queue.
LOCKSTEP_APART inline void fail_host_task() noexcept {
    lockstep_call_fail(current_message(), give(new std::exception_ptr(std::current_exception())));
}

[[noreturn]] inline void default_handler(const exception_list &errors) {
    for (const std::exception_ptr &error : errors) {
        try {
            std::rethrow_exception(error);
        } catch (...) {
            std::fprintf(stderr, "error: asynchronous exception: %s\n", current_message());
        }
    }
    std::fflush(nullptr);
    std::terminate();
}

// Calls the handler of some failures, and frees them.
LOCKSTEP_APART inline void deliver(lockstep_failures *failures) {
    const struct owner {
        lockstep_failures *failures;
        ~owner() { lockstep_failures_free(failures); }
    } owned{failures};
    exception_list errors;
    for (std::uint64_t i = 0; i < failures->count; i++) {
        const auto &[error, thrown] = failures->first[i];
        errors.errors_.add(
            error ? std::make_exception_ptr(exception(errc(error->code), error->message))
                  : *static_cast<std::exception_ptr *>(thrown.data));
    }
    const async_handler &handler = *static_cast<async_handler *>(failures->function);
    handler ? handler(std::move(errors)) : default_handler(errors);
}

// An event does not know the queues of all that it waited for, so it serves every queue.
LOCKSTEP_APART inline void deliver_all() {
    while (lockstep_failures *failures = lockstep_failures_take(nullptr))
        deliver(failures);
}

} // namespace detail
} // namespace sycl
