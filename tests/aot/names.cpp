// Kernels of each kind, on the entry layer alone, which needs no standard library.

#include <lockstep/compiler.hpp>

extern "C" uint64_t __lockstep_local_id_0();
extern "C" uint64_t __lockstep_group_id_0();

template <class Name = void, class Body> void launch(const Body &) {
    if constexpr (__is_same(Name, void))
        lockstep::kernel_of<Body, Body>();
    else
        lockstep::kernel_of<Name, Body>();
}

namespace shapes {

template <class T, int N> struct Scale {
    T *data;
    void operator()() const { data[__lockstep_local_id_0()] *= N; }
};

} // namespace shapes

template <class T> void generic(T *data) {
    launch([=] { *data = 1; });
}

void all(int *data, float *reals, long wide) {
    launch<class Named>([=] { *data = wide; });
    launch([=] { *data = 2; });
    launch([=] { *data = 3; });
    launch(shapes::Scale<float, 3>{reals});
    generic(data);
    generic(reals);
    launch<class Hierarchical>([=] {
        __lockstep_group_scope();
        int shared = __lockstep_group_id_0();
        __lockstep_item_scope();
        data[__lockstep_local_id_0()] = shared++;
        __lockstep_group_scope();
        *reals = shared;
        __lockstep_item_scope();
    });
}
