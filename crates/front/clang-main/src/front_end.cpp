// Clang's front end, which does one job on one file.

#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/FrontendTool/Utils.h>
#include <llvm/Support/TimeProfiler.h>
#include <llvm/Support/Timer.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "tools.hpp"

using namespace std::string_view_literals;

constexpr std::pair<const char *, std::string_view> embedded_headers[] = {
#include "headers.inc"
};

// The machine's files, and the embedded headers in this folder.
static llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> with_headers(const std::string &folder) {
    const auto headers = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const auto &[name, text] : embedded_headers)
        headers->addFile(folder + '/' + name, 0, llvm::MemoryBuffer::getMemBuffer(text, name));
    const auto both =
        llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    both->pushOverlay(headers);
    return both;
}

static bool configure(clang::CompilerInstance &compiler, Arguments arguments) {
    clang::DiagnosticOptions options;
    clang::TextDiagnosticPrinter printer(llvm::errs(), options);
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &printer, false);
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, diagnostics,
                                                   "clang"))
        return false;

    // Only a job from the driver knows of a folder with Clang's files.
    std::string &resources = compiler.getHeaderSearchOpts().ResourceDir;
    if (resources.empty()) {
        resources = "/<clang>";
        compiler.createVirtualFileSystem(with_headers(resources + "/include"), &printer);
    } else {
        compiler.createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &printer);
    }
    compiler.createDiagnostics();
    return !diagnostics.hasErrorOccurred();
}

int run_front_end(Arguments arguments) {
    clang::noteBottomOfStack();
    // The process ends sooner without freeing it.
    clang::CompilerInstance &compiler = *new clang::CompilerInstance;
    if (!configure(compiler, arguments))
        return 1;

    const clang::FrontendOptions &options = compiler.getFrontendOpts();
    if (!options.TimeTracePath.empty())
        llvm::timeTraceProfilerInitialize(options.TimeTraceGranularity, "clang");
    const bool succeeded = clang::ExecuteCompilerInvocation(&compiler);
    if (compiler.getCodeGenOpts().TimePasses)
        llvm::TimerGroup::printAll(llvm::errs());
    if (options.TimeTracePath.empty())
        return !succeeded;
    llvm::Error error = llvm::timeTraceProfilerWrite(options.TimeTracePath, "");
    const bool is_written = !error;
    llvm::logAllUnhandledErrors(std::move(error), llvm::errs(), "error: ");
    return !succeeded || !is_written;
}
