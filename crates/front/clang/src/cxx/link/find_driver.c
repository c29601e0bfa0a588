// Loads the driver for an executable, and passes the program's calls on to it.
//
// If the executable named the driver as a library that it needs, the system's loader would refuse
// to start it without one, and could not say what to do.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRIVER "liblockstep_opencl.so"

static void *open_in(const char *folder, size_t length, const char *rest) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, rest);
    return dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

// A tool that wraps `dlopen` makes it search the tool's own run path, and not the executable's.
static void *open_on_run_path(void) {
    void *executable = dlopen(NULL, RTLD_NOW), *driver = NULL;
    Dl_serinfo size;
    if (dlinfo(executable, RTLD_DI_SERINFOSIZE, &size) != 0)
        return NULL;
    Dl_serinfo *list = __builtin_alloca(size.dls_size);
    *list = size;
    if (dlinfo(executable, RTLD_DI_SERINFO, list) != 0)
        return NULL;
    for (Dl_serpath *at = list->dls_serpath; !driver && at < list->dls_serpath + list->dls_cnt;
         at++)
        driver = open_in(at->dls_name, strlen(at->dls_name), DRIVER);
    return driver;
}

// An installation has its commands in `bin`, and its driver in `lib/lockstep`.
static void *open_beside_commands(void) {
    void *driver = NULL;
    for (const char *rest = secure_getenv("PATH"); !driver && rest && *rest;) {
        const size_t length = strcspn(rest, ":");
        if (*rest == '/')
            driver = open_in(rest, length, "../lib/lockstep/" DRIVER);
        rest += length + (rest[length] == ':');
    }
    return driver;
}

__attribute__((noreturn)) static void give_up(const char *cause, const char *advice) {
    fprintf(stderr, "%s: error: %s\n%s\n", program_invocation_name, cause, advice);
    _exit(127);
}

// Threads may race through this, since all get the same answer.
static void *driver(void) {
    static void *_Atomic loaded;
    if (loaded || (loaded = dlopen(DRIVER, RTLD_NOW | RTLD_GLOBAL)))
        return loaded;
    char cause[PATH_MAX];
    snprintf(cause, sizeof cause, "cannot load Lockstep's driver: %s", dlerror());
    if ((loaded = open_on_run_path()) || (loaded = open_beside_commands()))
        return loaded;
    give_up(cause, "Install Lockstep, and put its commands on PATH. Or add the driver's folder, "
                   "which `lockstep devices` shows, to LD_LIBRARY_PATH.");
}

// A program without a driver stops before it has done any work.
__attribute__((constructor(101))) static void load_early(void) { driver(); }

static void *find(const char *name) {
    void *function = dlsym(driver(), name);
    if (!function)
        give_up(dlerror(), "This program needs a newer Lockstep than the one that is installed.");
    return function;
}

// Every register that can hold an argument. A tail call leaves those on the stack where they are.
#ifdef __aarch64__
#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h
// One more register says where a large result goes.
typedef struct {
    long words[3];
} Result;
#else
#define WORDS(T) T a, T b, T c, T d, T e, T f
typedef void Result;
#endif
#define REALS(T) T i, T j, T k, T l, T m, T n, T o, T p
typedef Result Function(WORDS(long), REALS(double));

#define FUNCTION(name)                                                                             \
    Result name(WORDS(long), REALS(double)) {                                                      \
        static Function *_Atomic known;                                                            \
        Function *target = known;                                                                  \
        if (__builtin_expect(!target, 0))                                                          \
            known = target = find(#name);                                                          \
        __attribute__((musttail)) return target(WORDS(), REALS());                                 \
    }
#include "functions.inc"
