// A kernel that is given memory from `new` fails and says why, unless the card can reach that
// memory.
// needs: a real GPU

#include <string>
#include <vector>

#include "../sycl/expect.hpp"

int main() {
    std::string heard;
    sycl::queue gpu(sycl::gpu_selector_v, [&](sycl::exception_list list) {
        try {
            std::rethrow_exception(*list.begin());
        } catch (const sycl::exception &error) {
            heard += error.what();
        }
    });
    std::vector<int> values(1000);
    gpu.single_task([data = values.data()] { data[500] = 1; });
    gpu.wait_and_throw();
    expect(values[500] == 1 || heard.find("malloc") != std::string::npos);
}
