// What `lockstep c++` writes into an object file, and the driver library reads.
//
// Executables carry these records, so a released layout never changes. A later layout gets the
// next version, and the library goes on reading the earlier ones.

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum lockstep_symbol_kind {
    // `host` is its `lockstep_kernel`.
    LOCKSTEP_SYMBOL_KERNEL = 0,
    // `host` is a `lockstep_global`. In a built program, the variable of this name is a copy of
    // that header, whose `storage` the library sets.
    LOCKSTEP_SYMBOL_GLOBAL = 1,
    // `host` is the default value of the specialization constant with the id `number`.
    LOCKSTEP_SYMBOL_CONSTANT = 2,
    // `host` is the `lockstep_module` that defines a function or a variable used here.
    LOCKSTEP_SYMBOL_IMPORT = 3,
    // The rest is for the modules of cuda.h. Here, `host` is a `lockstep_cuda_kernel`.
    LOCKSTEP_SYMBOL_CUDA_KERNEL = 4,
    // `host` stands for the program's variable of this name.
    LOCKSTEP_SYMBOL_CUDA_VARIABLE = 5,
    // As a global, but with one `storage` for the host and all devices.
    LOCKSTEP_SYMBOL_CUDA_MANAGED = 6,
    // The modules that have the same `host` here are linked into one program.
    LOCKSTEP_SYMBOL_CUDA_LINK = 7,
};

struct lockstep_symbol {
    uint32_t kind;
    uint32_t number;
    const char *name;
    const void *host;
};

// The device code of one translation unit.
struct lockstep_module {
    uint32_t version;
    uint32_t symbol_count;
    const struct lockstep_symbol *symbols;
    // A program binary, as `clCreateProgramWithBinary` takes it.
    const unsigned char *binary;
    uint64_t binary_size;
};

// A kernel. It takes two arguments: the bytes of its function object, and its local memory.
struct lockstep_kernel {
    const struct lockstep_module *module;
    // Its name in the module. That is the stable name of its name type, and then, if several
    // kernels share that, a dot and a number.
    const char *name;
    // A bit for each `sycl::aspect` that it asks for.
    uint64_t aspects;
    // Starts as null, and belongs to the library.
    void *state;
};

// The start of a variable that lives on the devices. Its first value follows, at `offset`.
struct lockstep_global {
    // On the host, the address of `__lockstep_global`, by which the compiler knows the variable.
    void *storage;
    uint64_t size;
    uint64_t offset;
};

// Each object file calls these as it is loaded and unloaded.
void lockstep_register_module(const struct lockstep_module *module);
void lockstep_unregister_module(const struct lockstep_module *module);

#ifdef __cplusplus
}
#endif
