// Ways to run a block of statements up to a few times, through calls that cannot simply be inlined.

#pragma once

#include "values.hpp"

template <class Block> u32 recurse(u32 depth, const Block &block) {
    u32 calls = 1;
    for (u32 lower = 0; lower < depth; lower++)
        calls += recurse(lower, block);
    if (calls != 2)
        block();
    return calls;
}

struct Action {
    virtual void run() const {}
};

template <class Block, int Times> struct Repeated : Action {
    const Block &block;
    explicit Repeated(const Block &block) : block(block) {}
    void run() const override {
        for (int turn = 0; turn < Times; turn++)
            block();
    }
};

template <class Block> void call_virtually(u32 choice, const Block &block) {
    const Action none;
    const Repeated<Block, 1> once(block);
    const Repeated<Block, 2> twice(block);
    const Action *actions[] = {&once, &none, &twice};
    actions[choice]->run();
}

template <class Block> void call_through_pointer(u32 choice, const Block &block) {
    using Function = void (*)(const Block &, u32);
    const Function plain = [](const Block &block, u32) { block(); };
    const Function deep = [](const Block &block, u32 depth) { recurse(depth, block); };
    (choice ? deep : plain)(block, choice);
}
