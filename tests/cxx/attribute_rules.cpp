// Attributes that are wrong, or have no effect.

#include <sycl/sycl.hpp>

// clang-format off
[[sycl::reqd_work_group_size(8)]] void helper() {} // warning: attribute: `reqd_work_group_size` on `helper`

void launch(sycl::queue &q, double *p) {
    q.single_task([] { helper(); });
    q.single_task([]() [[sycl::reqd_subgroup_size(8)]] {}); // warning: attribute: `sycl::reqd_subgroup_size` is unknown
    q.single_task([=]() [[sycl::device_has(sycl::aspect::fp16)]] { *p *= 3; }); // warning: aspect: this needs `aspect::fp64`
    q.single_task([]() [[sycl::reqd_work_group_size(0)]] {}); // error: attribute: `reqd_work_group_size` needs positive
    q.single_task([]() [[sycl::reqd_work_group_size(-1)]] {}); // error: attribute: `reqd_work_group_size` needs positive
    q.single_task([]() [[sycl::reqd_sub_group_size(4, 8)]] {}); // error: attribute: `reqd_sub_group_size` takes one
    q.single_task([]() [[sycl::reqd_sub_group_size(4), intel::reqd_sub_group_size(8)]] {}); // error: attribute: `reqd_sub_group_size` is given twice
}
