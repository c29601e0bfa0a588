// The queries of sycl_ext_oneapi_device_architecture.

#pragma once

#include "../../../detail/device.hpp"

namespace sycl::ext::oneapi::experimental {

enum class arch_category { intel_gpu = 1, nvidia_gpu, amd_gpu };

// A GPU has its category in the thousands, and NVIDIA's have their compute capability below that.
// clang-format off
enum class architecture : std::uint64_t {
    unknown, x86_64, intel_cpu_spr, intel_cpu_gnr, intel_cpu_dmr,
    intel_gpu_bdw = 1000, intel_gpu_skl, intel_gpu_kbl, intel_gpu_cfl, intel_gpu_apl, intel_gpu_glk,
    intel_gpu_whl, intel_gpu_aml, intel_gpu_cml, intel_gpu_icllp, intel_gpu_ehl, intel_gpu_tgllp,
    intel_gpu_rkl, intel_gpu_adl_s, intel_gpu_adl_p, intel_gpu_adl_n, intel_gpu_dg1,
    intel_gpu_acm_g10, intel_gpu_acm_g11, intel_gpu_acm_g12, intel_gpu_pvc, intel_gpu_pvc_vg,
    intel_gpu_mtl_u, intel_gpu_mtl_h, intel_gpu_arl_h, intel_gpu_bmg_g21, intel_gpu_bmg_g31,
    intel_gpu_lnl_m, intel_gpu_ptl_h, intel_gpu_ptl_u, intel_gpu_wcl,
    intel_gpu_bxt = intel_gpu_apl, intel_gpu_icl = intel_gpu_icllp, intel_gpu_jsl = intel_gpu_ehl,
    intel_gpu_tgl = intel_gpu_tgllp, intel_gpu_rpl_s = intel_gpu_adl_s,
    intel_gpu_dg2_g10 = intel_gpu_acm_g10, intel_gpu_dg2_g11 = intel_gpu_acm_g11,
    intel_gpu_dg2_g12 = intel_gpu_acm_g12, intel_gpu_mtl_s = intel_gpu_mtl_u,
    intel_gpu_arl_u = intel_gpu_mtl_u, intel_gpu_arl_s = intel_gpu_mtl_u,
    nvidia_gpu_sm_50 = 2050, nvidia_gpu_sm_52 = 2052, nvidia_gpu_sm_53 = 2053,
    nvidia_gpu_sm_60 = 2060, nvidia_gpu_sm_61 = 2061, nvidia_gpu_sm_62 = 2062,
    nvidia_gpu_sm_70 = 2070, nvidia_gpu_sm_72 = 2072, nvidia_gpu_sm_75 = 2075,
    nvidia_gpu_sm_80 = 2080, nvidia_gpu_sm_86 = 2086, nvidia_gpu_sm_87 = 2087,
    nvidia_gpu_sm_89 = 2089, nvidia_gpu_sm_90 = 2090, nvidia_gpu_sm_90a,
    amd_gpu_gfx700 = 3000, amd_gpu_gfx701, amd_gpu_gfx702, amd_gpu_gfx703, amd_gpu_gfx704,
    amd_gpu_gfx705, amd_gpu_gfx801, amd_gpu_gfx802, amd_gpu_gfx803, amd_gpu_gfx805, amd_gpu_gfx810,
    amd_gpu_gfx900, amd_gpu_gfx902, amd_gpu_gfx904, amd_gpu_gfx906, amd_gpu_gfx908, amd_gpu_gfx909,
    amd_gpu_gfx90a, amd_gpu_gfx90c, amd_gpu_gfx940, amd_gpu_gfx941, amd_gpu_gfx942, amd_gpu_gfx1010,
    amd_gpu_gfx1011, amd_gpu_gfx1012, amd_gpu_gfx1013, amd_gpu_gfx1030, amd_gpu_gfx1031,
    amd_gpu_gfx1032, amd_gpu_gfx1033, amd_gpu_gfx1034, amd_gpu_gfx1035, amd_gpu_gfx1036,
    amd_gpu_gfx1100, amd_gpu_gfx1101, amd_gpu_gfx1102, amd_gpu_gfx1103, amd_gpu_gfx1150,
    amd_gpu_gfx1151, amd_gpu_gfx1200, amd_gpu_gfx1201,
};
// clang-format on

inline architecture architecture_of(const sycl::device &subject) {
    const std::uint64_t model = sycl::detail::number_of(subject, LOCKSTEP_DEVICE_MODEL);
    if (!sycl::detail::is_on_host(subject))
        return model <= 90 ? architecture(2000 + model) : architecture::unknown;
#ifdef __x86_64__
    return model == 0x68f || model == 0x6cf   ? architecture::intel_cpu_spr
           : model == 0x6ad || model == 0x6ae ? architecture::intel_cpu_gnr
                                              : architecture::x86_64;
#else
    return architecture::unknown;
#endif
}

// For `device::ext_oneapi_architecture_is`.
inline bool is_of_architecture(const sycl::device &subject, architecture wanted) {
    return architecture_of(subject) == wanted;
}
inline bool is_of_architecture(const sycl::device &subject, arch_category wanted) {
    return std::uint64_t(architecture_of(subject)) / 1000 == std::uint64_t(wanted);
}

namespace info::device {
LOCKSTEP_INFO(architecture, experimental::architecture, architecture_of(self))
} // namespace info::device

} // namespace sycl::ext::oneapi::experimental
