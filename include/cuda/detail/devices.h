// Devices, and what they say of themselves.

#pragma once

#include "errors.h"

#define CUDART_VERSION 12000

// Each attribute, its number, and where `cudaDeviceProp` has it.
// clang-format off
#define LOCKSTEP_ATTRIBUTES(X) \
    X(MaxThreadsPerBlock, 1, maxThreadsPerBlock) \
    X(MaxBlockDimX, 2, maxThreadsDim[0]) \
    X(MaxBlockDimY, 3, maxThreadsDim[1]) \
    X(MaxBlockDimZ, 4, maxThreadsDim[2]) \
    X(MaxGridDimX, 5, maxGridSize[0]) \
    X(MaxGridDimY, 6, maxGridSize[1]) \
    X(MaxGridDimZ, 7, maxGridSize[2]) \
    X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
    X(TotalConstantMemory, 9, totalConstMem) \
    X(WarpSize, 10, warpSize) \
    X(MaxPitch, 11, memPitch) \
    X(MaxRegistersPerBlock, 12, regsPerBlock) \
    X(ClockRate, 13, clockRate) \
    X(TextureAlignment, 14, textureAlignment) \
    X(GpuOverlap, 15, deviceOverlap) \
    X(MultiProcessorCount, 16, multiProcessorCount) \
    X(KernelExecTimeout, 17, kernelExecTimeoutEnabled) \
    X(Integrated, 18, integrated) \
    X(CanMapHostMemory, 19, canMapHostMemory) \
    X(ComputeMode, 20, computeMode) \
    X(MaxTexture1DWidth, 21, maxTexture1D) \
    X(MaxTexture2DWidth, 22, maxTexture2D[0]) \
    X(MaxTexture2DHeight, 23, maxTexture2D[1]) \
    X(MaxTexture3DWidth, 24, maxTexture3D[0]) \
    X(MaxTexture3DHeight, 25, maxTexture3D[1]) \
    X(MaxTexture3DDepth, 26, maxTexture3D[2]) \
    X(SurfaceAlignment, 30, surfaceAlignment) \
    X(ConcurrentKernels, 31, concurrentKernels) \
    X(EccEnabled, 32, ECCEnabled) \
    X(PciBusId, 33, pciBusID) \
    X(PciDeviceId, 34, pciDeviceID) \
    X(TccDriver, 35, tccDriver) \
    X(MemoryClockRate, 36, memoryClockRate) \
    X(GlobalMemoryBusWidth, 37, memoryBusWidth) \
    X(L2CacheSize, 38, l2CacheSize) \
    X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) \
    X(AsyncEngineCount, 40, asyncEngineCount) \
    X(UnifiedAddressing, 41, unifiedAddressing) \
    X(PciDomainId, 50, pciDomainID) \
    X(TexturePitchAlignment, 51, texturePitchAlignment) \
    X(MaxTexture1DLinearWidth, 69, maxTexture1DLinear) \
    X(ComputeCapabilityMajor, 75, major) \
    X(ComputeCapabilityMinor, 76, minor) \
    X(StreamPrioritiesSupported, 78, streamPrioritiesSupported) \
    X(GlobalL1CacheSupported, 79, globalL1CacheSupported) \
    X(LocalL1CacheSupported, 80, localL1CacheSupported) \
    X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) \
    X(ManagedMemory, 83, managedMemory) \
    X(IsMultiGpuBoard, 84, isMultiGpuBoard) \
    X(MultiGpuBoardGroupID, 85, multiGpuBoardGroupID) \
    X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported) \
    X(SingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio) \
    X(PageableMemoryAccess, 88, pageableMemoryAccess) \
    X(ConcurrentManagedAccess, 89, concurrentManagedAccess) \
    X(ComputePreemptionSupported, 90, computePreemptionSupported) \
    X(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem) \
    X(CooperativeLaunch, 95, cooperativeLaunch) \
    X(CooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch) \
    X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
    X(HostRegisterSupported, 99, hostRegisterSupported) \
    X(PageableMemoryAccessUsesHostPageTables, 100, pageableMemoryAccessUsesHostPageTables) \
    X(DirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost) \
    X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor) \
    X(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock) \
    X(MemoryPoolsSupported, 115, memoryPoolsSupported)
// clang-format on

#define LOCKSTEP_CONSTANT(name, number, member) cudaDevAttr##name = number,
typedef enum cudaDeviceAttr {
    LOCKSTEP_ATTRIBUTES(LOCKSTEP_CONSTANT) cudaDevAttrMax
} cudaDeviceAttr;
#undef LOCKSTEP_CONSTANT

typedef struct cudaDeviceProp {
    char name[256];
    // HIP's own.
    char gcnArchName[256];
    size_t maxSharedMemoryPerMultiProcessor;
    size_t totalGlobalMem, sharedMemPerBlock, totalConstMem, memPitch, textureAlignment,
        surfaceAlignment, texturePitchAlignment, sharedMemPerMultiprocessor, sharedMemPerBlockOptin,
        reservedSharedMemPerBlock;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], warpSize, regsPerBlock, clockRate,
        deviceOverlap, multiProcessorCount, kernelExecTimeoutEnabled, integrated, canMapHostMemory,
        computeMode, maxTexture1D, maxTexture2D[2], maxTexture3D[3], concurrentKernels, ECCEnabled,
        pciBusID, pciDeviceID, tccDriver, memoryClockRate, memoryBusWidth, l2CacheSize,
        maxThreadsPerMultiProcessor, asyncEngineCount, unifiedAddressing, pciDomainID,
        maxTexture1DLinear, major, minor, streamPrioritiesSupported, globalL1CacheSupported,
        localL1CacheSupported, regsPerMultiprocessor, managedMemory, isMultiGpuBoard,
        multiGpuBoardGroupID, hostNativeAtomicSupported, singleToDoublePrecisionPerfRatio,
        pageableMemoryAccess, concurrentManagedAccess, computePreemptionSupported,
        canUseHostPointerForRegisteredMem, cooperativeLaunch, cooperativeMultiDeviceLaunch,
        hostRegisterSupported, pageableMemoryAccessUsesHostPageTables,
        directManagedMemAccessFromHost, maxBlocksPerMultiProcessor, memoryPoolsSupported;
} cudaDeviceProp;

typedef enum cudaLimit {
    cudaLimitStackSize,
    cudaLimitPrintfFifoSize,
    cudaLimitMallocHeapSize
} cudaLimit;
enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess
};
typedef enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual
} cudaFuncCache;
typedef enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte
} cudaSharedMemConfig;
enum {
    cudaDeviceScheduleAuto = 0,
    cudaDeviceScheduleSpin = 1,
    cudaDeviceScheduleYield = 2,
    cudaDeviceScheduleBlockingSync = 4,
    cudaDeviceMapHost = 8,
    cudaDeviceLmemResizeToMax = 16
};
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)

LOCKSTEP_API cudaGetDeviceCount(int *count) { return LOCKSTEP_CALL(device_count, count); }
LOCKSTEP_API cudaGetDevice(int *device) { return LOCKSTEP_CALL(get_device, device); }
LOCKSTEP_API cudaSetDevice(int device) { return LOCKSTEP_CALL(set_device, device); }
LOCKSTEP_API cudaDeviceSynchronize(void) { return LOCKSTEP_CALL(synchronize, ); }
LOCKSTEP_API cudaDeviceReset(void) { return LOCKSTEP_CALL(reset, ); }
// CUB names this in code for dynamic parallelism. It has no definition.
__host__ __device__ cudaError_t __cudaDeviceSynchronizeDeprecationAvoidance(void);
LOCKSTEP_API cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
LOCKSTEP_API cudaThreadExit(void) { return cudaDeviceReset(); }
LOCKSTEP_API cudaMemGetInfo(size_t *available, size_t *total) {
    return LOCKSTEP_CALL(memory_bytes, available, total);
}
LOCKSTEP_API cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    return LOCKSTEP_CALL(get_limit, value, limit);
}
LOCKSTEP_API cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return LOCKSTEP_CALL(set_limit, limit, value);
}
LOCKSTEP_API cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return LOCKSTEP_CALL(attribute, value, attribute, device);
}

LOCKSTEP_API cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    const char *name;
    int value;
    LOCKSTEP_REQUIRE(properties, cudaErrorInvalidValue);
    __builtin_memset(properties, 0, sizeof *properties);
    LOCKSTEP_TRY(LOCKSTEP_CALL(identify, &name, &properties->totalGlobalMem, device));
    __builtin_strncpy(properties->name, name, sizeof properties->name - 1);
    __builtin_strcpy(properties->gcnArchName, "lockstep");
#define LOCKSTEP_READ(name, number, member)                                                        \
    lockstep_cuda_attribute(&value, number, device);                                               \
    properties->member = value;
    LOCKSTEP_ATTRIBUTES(LOCKSTEP_READ)
#undef LOCKSTEP_READ
    properties->maxSharedMemoryPerMultiProcessor = properties->sharedMemPerMultiprocessor;
    return cudaSuccess;
}

#undef LOCKSTEP_ATTRIBUTES

LOCKSTEP_API cudaRuntimeGetVersion(int *version) {
    LOCKSTEP_REQUIRE(version, cudaErrorInvalidValue);
    *version = CUDART_VERSION;
    return cudaSuccess;
}
LOCKSTEP_API cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

// No two devices are peers. Copies between them work all the same.
LOCKSTEP_API cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    LOCKSTEP_TRY(cudaDeviceGetAttribute(can, cudaDevAttrWarpSize, device));
    LOCKSTEP_TRY(cudaDeviceGetAttribute(can, cudaDevAttrWarpSize, peer));
    *can = 0;
    return cudaSuccess;
}
LOCKSTEP_API cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    (void)peer, (void)flags;
    return LOCKSTEP_CALL(fail, cudaErrorPeerAccessUnsupported);
}
LOCKSTEP_API cudaDeviceDisablePeerAccess(int peer) {
    (void)peer;
    return LOCKSTEP_CALL(fail, cudaErrorPeerAccessNotEnabled);
}

// These three are wishes, which CUDA lets a device pass over.
LOCKSTEP_API cudaSetDeviceFlags(unsigned flags) {
    LOCKSTEP_REQUIRE(flags < 2 * cudaDeviceLmemResizeToMax, cudaErrorInvalidValue);
    return cudaSuccess;
}
LOCKSTEP_API cudaDeviceSetCacheConfig(cudaFuncCache wish) {
    LOCKSTEP_REQUIRE(wish <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
    return cudaSuccess;
}
LOCKSTEP_API cudaDeviceSetSharedMemConfig(cudaSharedMemConfig wish) {
    LOCKSTEP_REQUIRE(wish <= cudaSharedMemBankSizeEightByte, cudaErrorInvalidValue);
    return cudaSuccess;
}
