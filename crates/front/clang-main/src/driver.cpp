// Clang's driver, which answers questions and says which jobs a command line stands for.

#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>

#include "tools.hpp"

int run_driver(Arguments given) {
    llvm::SmallVector<const char *, 0> arguments(given);
    llvm::StringSet<> added;
    if (const char *edits = getenv("CCC_OVERRIDE_OPTIONS"))
        clang::driver::applyOverrideOptions(arguments, edits, added, "CCC_OVERRIDE_OPTIONS",
                                            &llvm::errs());

    const auto options = clang::CreateAndPopulateDiagOpts(arguments);
    clang::TextDiagnosticPrinter printer(llvm::errs(), *options);
    printer.setPrefix("clang");
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), *options, &printer, false);
    clang::ProcessWarningOptions(diagnostics, *options, *llvm::vfs::getRealFileSystem(), false);

    clang::driver::Driver driver(arguments[0], llvm::sys::getDefaultTargetTriple(), diagnostics);
    const std::unique_ptr<clang::driver::Compilation> plan(driver.BuildCompilation(arguments));
    if (!plan || plan->containsError())
        return 1;
    // Lockstep runs the jobs itself, so there are none here unless `-###` asks to print them.
    llvm::SmallVector<std::pair<int, const clang::driver::Command *>> failures;
    return driver.ExecuteCompilation(*plan, failures) != 0 || !failures.empty();
}
