// Error codes, with their names and their meanings.

#pragma once

#include "../../lockstep/cuda.h"
#include "qualifiers.h"

// clang-format off
#define LOCKSTEP_ERRORS(X) \
    X(cudaSuccess, 0, "no error") \
    X(cudaErrorInvalidValue, 1, "invalid argument") \
    X(cudaErrorMemoryAllocation, 2, "out of memory") \
    X(cudaErrorInitializationError, 3, "the runtime cannot be used in this process") \
    X(cudaErrorCudartUnloading, 4, "the runtime is shutting down") \
    X(cudaErrorProfilerDisabled, 5, "the profiler is disabled") \
    X(cudaErrorProfilerNotInitialized, 6, "the profiler is not initialized") \
    X(cudaErrorProfilerAlreadyStarted, 7, "the profiler has already started") \
    X(cudaErrorProfilerAlreadyStopped, 8, "the profiler has already stopped") \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument") \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument") \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol") \
    X(cudaErrorInvalidHostPointer, 16, "invalid host pointer") \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer") \
    X(cudaErrorInvalidTexture, 18, "invalid texture") \
    X(cudaErrorInvalidTextureBinding, 19, "invalid texture binding") \
    X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor") \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid direction of a copy") \
    X(cudaErrorAddressOfConstant, 22, "the address of a constant was taken") \
    X(cudaErrorTextureFetchFailed, 23, "a texture could not be read") \
    X(cudaErrorTextureNotBound, 24, "the texture is not bound") \
    X(cudaErrorSynchronizationError, 25, "wrong synchronization") \
    X(cudaErrorInvalidFilterSetting, 26, "only floats can be filtered") \
    X(cudaErrorInvalidNormSetting, 27, "only small integers can be normalized") \
    X(cudaErrorMixedDeviceExecution, 28, "devices and emulation were mixed") \
    X(cudaErrorNotYetImplemented, 31, "not implemented") \
    X(cudaErrorMemoryValueTooLarge, 32, "the pointer is too large") \
    X(cudaErrorStubLibrary, 34, "the driver is only a stub") \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old") \
    X(cudaErrorInvalidSurface, 37, "invalid surface") \
    X(cudaErrorDuplicateVariableName, 43, "two variables have one name") \
    X(cudaErrorDuplicateTextureName, 44, "two textures have one name") \
    X(cudaErrorDuplicateSurfaceName, 45, "two surfaces have one name") \
    X(cudaErrorDevicesUnavailable, 46, "no device is available") \
    X(cudaErrorIncompatibleDriverContext, 49, "the driver's context does not fit") \
    X(cudaErrorMissingConfiguration, 52, "a kernel was called without a configuration") \
    X(cudaErrorPriorLaunchFailure, 53, "an earlier launch failed") \
    X(cudaErrorLaunchMaxDepthExceeded, 65, "launches are nested too deep") \
    X(cudaErrorLaunchFileScopedTex, 66, "a nested launch cannot use the texture") \
    X(cudaErrorLaunchFileScopedSurf, 67, "a nested launch cannot use the surface") \
    X(cudaErrorSyncDepthExceeded, 68, "a kernel cannot wait at this depth") \
    X(cudaErrorLaunchPendingCountExceeded, 69, "too many nested launches are pending") \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function") \
    X(cudaErrorNoDevice, 100, "there is no device") \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal") \
    X(cudaErrorStartupFailure, 127, "the runtime could not start") \
    X(cudaErrorInvalidKernelImage, 200, "the kernel cannot be compiled for the device") \
    X(cudaErrorDeviceUninitialized, 201, "the device has no context") \
    X(cudaErrorMapBufferObjectFailed, 205, "the buffer could not be mapped") \
    X(cudaErrorUnmapBufferObjectFailed, 206, "the buffer could not be unmapped") \
    X(cudaErrorArrayIsMapped, 207, "the array is mapped") \
    X(cudaErrorAlreadyMapped, 208, "the resource is already mapped") \
    X(cudaErrorNoKernelImageForDevice, 209, "there is no code for the device") \
    X(cudaErrorAlreadyAcquired, 210, "the resource is already acquired") \
    X(cudaErrorNotMapped, 211, "the resource is not mapped") \
    X(cudaErrorNotMappedAsArray, 212, "the resource is not mapped as an array") \
    X(cudaErrorNotMappedAsPointer, 213, "the resource is not mapped as a pointer") \
    X(cudaErrorECCUncorrectable, 214, "memory has an error that cannot be corrected") \
    X(cudaErrorUnsupportedLimit, 215, "the device has no such limit") \
    X(cudaErrorDeviceAlreadyInUse, 216, "another thread has the device") \
    X(cudaErrorPeerAccessUnsupported, 217, "the devices cannot reach each other's memory") \
    X(cudaErrorInvalidPtx, 218, "invalid PTX") \
    X(cudaErrorInvalidGraphicsContext, 219, "invalid graphics context") \
    X(cudaErrorNvlinkUncorrectable, 220, "a link between cards has failed") \
    X(cudaErrorJitCompilerNotFound, 221, "there is no compiler for PTX") \
    X(cudaErrorUnsupportedPtxVersion, 222, "the PTX is too new") \
    X(cudaErrorInvalidSource, 300, "invalid source") \
    X(cudaErrorFileNotFound, 301, "the file was not found") \
    X(cudaErrorSharedObjectSymbolNotFound, 302, "a shared library lacks a symbol") \
    X(cudaErrorSharedObjectInitFailed, 303, "a shared library could not start") \
    X(cudaErrorOperatingSystem, 304, "a call to the system failed") \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
    X(cudaErrorIllegalState, 401, "the operation is not allowed in the present state") \
    X(cudaErrorSymbolNotFound, 500, "the symbol was not found") \
    X(cudaErrorNotReady, 600, "device not ready") \
    X(cudaErrorIllegalAddress, 700, "a kernel made an illegal memory access") \
    X(cudaErrorLaunchOutOfResources, 701, "the launch needs too many resources") \
    X(cudaErrorLaunchTimeout, 702, "the launch took too long") \
    X(cudaErrorLaunchIncompatibleTexturing, 703, "the launch has the wrong mode of textures") \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled") \
    X(cudaErrorPeerAccessNotEnabled, 705, "peer access is not enabled") \
    X(cudaErrorSetOnActiveProcess, 708, "the device is already in use") \
    X(cudaErrorContextIsDestroyed, 709, "the context is destroyed") \
    X(cudaErrorAssert, 710, "device-side assert triggered") \
    X(cudaErrorTooManyPeers, 711, "there are too many peers") \
    X(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is already registered") \
    X(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered") \
    X(cudaErrorHardwareStackError, 714, "a kernel's stack is broken") \
    X(cudaErrorIllegalInstruction, 715, "illegal instruction") \
    X(cudaErrorMisalignedAddress, 716, "misaligned address") \
    X(cudaErrorInvalidAddressSpace, 717, "invalid address space") \
    X(cudaErrorInvalidPc, 718, "a kernel jumped to an invalid address") \
    X(cudaErrorLaunchFailure, 719, "the kernel failed") \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in a cooperative launch") \
    X(cudaErrorNotPermitted, 800, "operation not permitted") \
    X(cudaErrorNotSupported, 801, "operation not supported") \
    X(cudaErrorSystemNotReady, 802, "the system is not ready") \
    X(cudaErrorSystemDriverMismatch, 803, "the drivers do not match") \
    X(cudaErrorCompatNotSupportedOnDevice, 804, "the device has no forward compatibility") \
    X(cudaErrorStreamCaptureUnsupported, 900, "the operation is not allowed during a capture") \
    X(cudaErrorStreamCaptureInvalidated, 901, "an earlier error has spoilt the capture") \
    X(cudaErrorStreamCaptureMerge, 902, "two captures would be merged") \
    X(cudaErrorStreamCaptureUnmatched, 903, "the capture was begun in another stream") \
    X(cudaErrorStreamCaptureUnjoined, 904, "a stream of the capture was not joined") \
    X(cudaErrorStreamCaptureIsolation, 905, "a capture would follow work outside it") \
    X(cudaErrorStreamCaptureImplicit, 906, "the legacy stream would follow a capture") \
    X(cudaErrorCapturedEvent, 907, "the event was last recorded in a capture") \
    X(cudaErrorStreamCaptureWrongThread, 908, "another thread began the capture") \
    X(cudaErrorTimeout, 909, "the wait took too long") \
    X(cudaErrorGraphExecUpdateFailure, 910, "the graph has another shape") \
    X(cudaErrorUnknown, 999, "unknown error")
// clang-format on

#define LOCKSTEP_CONSTANT(name, number, text) name = number,
typedef enum cudaError {
    LOCKSTEP_ERRORS(LOCKSTEP_CONSTANT) cudaErrorApiFailureBase = 10000
} cudaError_t;
#undef LOCKSTEP_CONSTANT

LOCKSTEP_BOTH const char *cudaGetErrorName(cudaError_t error) {
#define LOCKSTEP_NAME(name, number, text) error == name ? #name:
    return LOCKSTEP_ERRORS(LOCKSTEP_NAME) "unrecognized error code";
#undef LOCKSTEP_NAME
}

LOCKSTEP_BOTH const char *cudaGetErrorString(cudaError_t error) {
#define LOCKSTEP_TEXT(name, number, text) error == name ? text:
    return LOCKSTEP_ERRORS(LOCKSTEP_TEXT) "unrecognized error code";
#undef LOCKSTEP_TEXT
}

#undef LOCKSTEP_ERRORS

#define LOCKSTEP_API LOCKSTEP_INLINE cudaError_t
// Calls a function of the library.
#define LOCKSTEP_CALL(name, ...) ((cudaError_t)lockstep_cuda_##name(__VA_ARGS__))
// Leaves a function of the API if a step fails.
#define LOCKSTEP_TRY(step)                                                                         \
    do {                                                                                           \
        const cudaError_t failure = (step);                                                        \
        if (failure != cudaSuccess)                                                                \
            return failure;                                                                        \
    } while (0)
#define LOCKSTEP_REQUIRE(condition, error)                                                         \
    LOCKSTEP_TRY((condition) ? cudaSuccess : LOCKSTEP_CALL(fail, error))

LOCKSTEP_API cudaGetLastError(void) { return LOCKSTEP_CALL(last_error, 1); }
LOCKSTEP_API cudaPeekAtLastError(void) { return LOCKSTEP_CALL(last_error, 0); }
