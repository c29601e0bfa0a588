// The KHR extensions, and the queries of DPC++'s about devices.

#include "each_item.hpp"
#include "expect.hpp"

using namespace sycl;
namespace extension = sycl::ext::oneapi::experimental;

namespace {

void commands_and_groups(queue &q) {
    auto places = shared_zeros<int>(q, 24);
    khr::fill(q, places.data(), 100, places.size());
    khr::command_barrier(q);
    khr::launch_grouped(q, range(4, 6), range(2, 3), [out = places.data()](nd_item<2>) {
        const khr::work_group<2> members(khr::this_group<2>());
        const auto member = khr::get_member_item(members);
        const int place = int(members.linear_id() * members.size() + member.linear_id());
        const auto typed = khr::dynamic_addrspace_cast<access::address_space::global_space>(out);
        typed[place] += place + (khr::leader_of(members) ? 50 : 0);
    });
    q.khr_flush();
    q.wait();
    expect(q.khr_empty());
    for (int i = 0; i < 24; i++)
        expect(places[i] == 100 + i + (i % 6 == 0 ? 50 : 0));
}

void devices_describe_themselves(const device &where) {
    const auto architecture = where.get_info<extension::info::device::architecture>();
    expect(where.ext_oneapi_architecture_is(architecture));
    expect(!where.ext_oneapi_architecture_is(extension::arch_category::intel_gpu));
    const auto free = where.get_info<ext::intel::info::device::free_memory>();
    expect(free > 0 && free <= where.get_info<info::device::global_mem_size>());
    expect_error(errc::feature_not_supported,
                 [&] { where.get_info<ext::intel::info::device::gpu_slices>(); });
    expect(!device(where).ext_oneapi_can_access_peer(where));
}

void what_dpcpp_allows() {
    buffer<int> numbers(3);
    const accessor on_host = numbers.get_host_access();
    on_host[2] = 7;
    expect(host_accessor(numbers)[2] == 7);
    expect(id(0, 0) == 0 && id(0, 1) != 0);
}

} // namespace

int main() {
    queue q;
    commands_and_groups(q);
    devices_describe_themselves(q.get_device());
    what_dpcpp_allows();
}
