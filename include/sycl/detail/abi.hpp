// The classes whose layout depends on the release.
//
// The linker keeps one copy of each inline function, and objects of several releases may meet in
// one program. So these classes have the version of their layout in their symbols. Such objects
// then keep their own code, and passing one of the classes between them fails to link.

#pragma once

#include "features.hpp"

#define LOCKSTEP_VERSIONED __attribute__((abi_tag("v2")))

namespace sycl {

class LOCKSTEP_VERSIONED context;
class LOCKSTEP_VERSIONED event;
class LOCKSTEP_VERSIONED handler;
class LOCKSTEP_VERSIONED interop_handle;
class LOCKSTEP_VERSIONED kernel;
class LOCKSTEP_VERSIONED queue;

enum class bundle_state { input, object, executable };
template <bundle_state State> class LOCKSTEP_VERSIONED kernel_bundle;

namespace detail {

struct LOCKSTEP_VERSIONED binding;
class LOCKSTEP_VERSIONED buffer_state;
struct LOCKSTEP_VERSIONED bundle;
template <bundle_state State> struct LOCKSTEP_VERSIONED bundle_with_images;
class LOCKSTEP_VERSIONED command;
struct LOCKSTEP_VERSIONED context_state;
class LOCKSTEP_VERSIONED events;
class LOCKSTEP_VERSIONED host_hold;
struct LOCKSTEP_VERSIONED queue_state;

} // namespace detail
} // namespace sycl
