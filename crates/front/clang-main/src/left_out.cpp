// Stand-ins for what Clang's libraries name and the driver does without.

#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/SMTAPI.h>
#include <sys/random.h>

// Z3 would be a library that users must install.
llvm::SMTSolverRef llvm::CreateZ3Solver() {
    reportFatalUsageError("Lockstep's Clang does not have Z3");
}
void llvm::SMTSort::dump() const {}
void llvm::SMTExpr::dump() const {}
void llvm::SMTSolver::dump() const {}
void llvm::SMTSolverStatistics::dump() const {}

// Polly would make the driver slower to load.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "none", "", [](llvm::PassBuilder &) {}};
}

// It is the only function that would need a newer glibc than 2.34.
extern "C" uint32_t arc4random() noexcept {
    uint32_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        llvm::reportFatalUsageError("the system gives no random numbers");
    return bits;
}
