// The three tools that Clang is. Each answers with an exit status.

#pragma once

#include <llvm/ADT/ArrayRef.h>

using Arguments = llvm::ArrayRef<const char *>;

// The first argument is the path at which the driver takes itself to be installed.
int run_driver(Arguments arguments);
// These take the arguments after `-cc1` and `-cc1as`.
int run_front_end(Arguments arguments);
int run_assembler(Arguments arguments);
