// Compares what kernels wrote with what the host computes, and reports one line a check.
#pragma once

#include <cstdio>
#include <sycl/sycl.hpp>

class Checks {
public:
    template <class Values, class Wanted>
    void expect(const char *what, const Values &got, int count, Wanted wanted) {
        for (int i = 0; i < count; i++) {
            if (got[i] != wanted(i)) {
                std::printf("wrong: %s: item %d is %.17g, not %.17g\n", what, i, double(got[i]),
                            double(wanted(i)));
                all_right = false;
                return;
            }
        }
        std::printf("right: %s\n", what);
    }

    int exit_status() const { return all_right ? 0 : 1; }

private:
    bool all_right = true;
};
