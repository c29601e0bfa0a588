// What kernels write to a stream reaches standard output in whole lines.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include <set>
#include <unistd.h>

#include "each_item.hpp"

using namespace sycl;

template <class Submit> std::string output_of(queue &q, const Submit &submit) {
    std::FILE *file = std::tmpfile();
    const int saved = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    q.submit(submit).wait();
    dup2(saved, STDOUT_FILENO);
    close(saved);
    std::rewind(file);
    std::string text;
    for (int c; (c = std::fgetc(file)) != EOF;)
        text += char(c);
    std::fclose(file);
    return text;
}

int main() {
    queue q;
    const Verdict check(q);

    const std::string values = output_of(q, [](handler &h) {
        stream out(1024, 256, h);
        h.single_task([=] {
            out << "a text that is longer than an entry " << -4 << ' ' << 2.5f << true << endl;
            out << hex << showbase << short(-1) << dec << setw(4) << 7u << fixed << setprecision(2);
            out << half(0.5f) << int2(1, 2) << id(3, 4) << range(5);
        });
    });
    check(values ==
          "a text that is longer than an entry -4 2.5true\n0xffff   70.50{1, 2}{3, 4}{5}");

    std::istringstream text(output_of(q, [](handler &h) {
        stream out(4096, 32, h);
        h.parallel_for(range(100), [=](int i) { out << "item " << i << " of " << 100 << endl; });
    }));
    std::multiset<std::string> lines;
    for (std::string line; std::getline(text, line);)
        lines.insert(line);
    check(lines.size() == 100);
    for (int i = 0; i < 100; i++)
        check(lines.count("item " + std::to_string(i) + " of 100") == 1);

    const std::string cut = output_of(q, [](handler &h) {
        stream out(10, 10, h);
        h.parallel_for(range(10000), [=](int) { out << "x"; });
    });
    check(cut.size() >= 10 && cut.find_first_not_of('x') == cut.npos);
    return check.exit_status(q);
}
