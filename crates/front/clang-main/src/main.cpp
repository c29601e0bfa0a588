// What the driver's file does when it is run as a program.

#include <fstream>
#include <llvm-c/Target.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/thread.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools.hpp"

// Clang's parser recurses, and the usual 8 MiB end before its limit on brackets does.
constexpr unsigned stack_bytes = 96 << 20;

// Source may crash this process or fill the memory, and nothing else must suffer from it.
static void make_expendable() {
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
}

#define REGISTER(target)                                                                           \
    LLVMInitialize##target##TargetInfo();                                                          \
    LLVMInitialize##target##Target();                                                              \
    LLVMInitialize##target##TargetMC();                                                            \
    LLVMInitialize##target##AsmPrinter()

static void register_targets() {
    REGISTER(X86);
    REGISTER(AArch64);
    REGISTER(NVPTX);
    REGISTER(AMDGPU);
    LLVMInitializeX86AsmParser();
    LLVMInitializeAArch64AsmParser();
}

static int run(Arguments given) {
    // `lockstep-clang` knows a crash by these words.
    llvm::setBugReportMsg("error: Clang crashed\n");
    llvm::EnablePrettyStackTrace();

    llvm::BumpPtrAllocator strings;
    llvm::SmallVector<const char *, 0> arguments(given);
    llvm::cl::ExpansionContext responses(strings, llvm::cl::TokenizeGNUCommandLine);
    if (llvm::Error error = responses.expandResponseFiles(arguments)) {
        llvm::errs() << "error: " << toString(std::move(error)) << '\n';
        return 1;
    }

    const llvm::StringRef tool = arguments.size() > 1 ? arguments[1] : "";
    // Each target takes time to register, and OpenCL C needs none.
    if (!llvm::is_contained(arguments, llvm::StringRef("-triple=spir64-unknown-unknown")))
        register_targets();
    if (tool == "-cc1")
        return run_front_end(Arguments(arguments).drop_front(2));
    if (tool == "-cc1as")
        return run_assembler(Arguments(arguments).drop_front(2));
    return run_driver(arguments);
}

// After this file's name comes Clang's whole command line, with the name of its program.
extern "C" int lockstep_clang_main(int count, const char **arguments) {
    if (count < 2)
        return 2;
    make_expendable();
    // A thread's own heap would grow a page at a time.
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TOP_PAD, 4 << 20);

    int status = 1;
    const auto work = [&] { status = run(Arguments(arguments + 1, count - 1)); };
    llvm::thread(std::optional(stack_bytes), work).join();
    llvm::outs().flush();
    _exit(status != 0 || llvm::outs().has_error());
}
