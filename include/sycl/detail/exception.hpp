// Errors: those that are thrown at once, and those that wait for an asynchronous handler.

#pragma once

#include <cstdio>
#include <exception>
#include <memory>
#include <mutex>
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

class context;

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
    return detail::immortal<detail::error_category>();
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
class async_errors;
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
    friend detail::async_errors;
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

// The errors of one queue that no handler has seen yet.
class async_errors {
public:
    explicit async_errors(async_handler handler) : handler_(std::move(handler)) {}

    LOCKSTEP_APART static void add(const std::shared_ptr<async_errors> &to,
                                   std::exception_ptr error) {
        registry &all = immortal<registry>();
        const std::lock_guard<std::mutex> lock(all.mutex);
        if (!std::exchange(to->is_listed_, true))
            all.with_errors.add(to);
        to->pending_.errors_.add(std::move(error));
    }

    LOCKSTEP_APART void deliver() {
        exception_list errors;
        {
            const std::lock_guard<std::mutex> lock(immortal<registry>().mutex);
            errors.errors_.swap(pending_.errors_);
        }
        if (errors.size() != 0)
            handler_ ? handler_(std::move(errors)) : terminate_with(errors);
    }

    // An event does not know the queues of all that it waited for, so it serves every queue.
    LOCKSTEP_APART static void deliver_all() {
        registry &all = immortal<registry>();
        std::unique_lock<std::mutex> lock(all.mutex);
        for (; !all.with_errors.empty(); lock.lock()) {
            const std::shared_ptr<async_errors> next = all.with_errors.take_last().lock();
            if (next)
                next->is_listed_ = false;
            lock.unlock();
            if (next)
                next->deliver();
        }
    }

private:
    struct registry {
        std::mutex mutex;
        list<std::weak_ptr<async_errors>> with_errors;
    };

    [[noreturn]] static void terminate_with(const exception_list &errors) {
        for (const std::exception_ptr &error : errors) {
            try {
                std::rethrow_exception(error);
            } catch (const std::exception &known) {
                std::fprintf(stderr, "error: asynchronous exception: %s\n", known.what());
            } catch (...) {
                std::fputs("error: asynchronous exception of an unknown type\n", stderr);
            }
        }
        std::terminate();
    }

    async_handler handler_;
    exception_list pending_;
    bool is_listed_ = false;
};

} // namespace detail
} // namespace sycl
