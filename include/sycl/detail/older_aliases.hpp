// The names that SYCL 1.2.1 gave to classes of the standard library.

#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace sycl {

template <class T, class Allocator = std::allocator<T>>
using vector_class = std::vector<T, Allocator>;
template <class Signature> using function_class = std::function<Signature>;
template <class T> using hash_class = std::hash<T>;
template <class T> using unique_ptr_class = std::unique_ptr<T>;
template <class T> using shared_ptr_class = std::shared_ptr<T>;
template <class T> using weak_ptr_class = std::weak_ptr<T>;
using string_class = std::string;
using mutex_class = std::mutex;
using exception_ptr_class = std::exception_ptr;

} // namespace sycl
