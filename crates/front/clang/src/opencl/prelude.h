// What Clang does not declare by itself. This follows a program's -D options, so it uses only
// reserved names. Each function's name must have one of the `PRELUDE_WORDS` of ../opencl.rs.

#define __LOCKSTEP_COLLECTIVE __attribute__((__overloadable__, __convergent__))

#define __LOCKSTEP_SHUFFLES(__T)                                                                   \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_shuffle(__T, uint);                                  \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_shuffle_xor(__T, uint);                              \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_shuffle_down(__T, __T, uint);                        \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_shuffle_up(__T, __T, uint)
#define __LOCKSTEP_BROADCAST(__T) __T __LOCKSTEP_COLLECTIVE intel_sub_group_broadcast(__T, uint)
#define __LOCKSTEP_FOLDS(__T, __OP)                                                                \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_reduce##__OP(__T);                                   \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_scan_inclusive##__OP(__T);                           \
    __T __LOCKSTEP_COLLECTIVE intel_sub_group_scan_exclusive##__OP(__T)
#define __LOCKSTEP_IMAGE_BLOCK(__V, __SUFFIX, __READING, __WRITING)                                \
    __V __LOCKSTEP_COLLECTIVE intel_sub_group_block_read##__SUFFIX(__READING image2d_t, int2);     \
    void __LOCKSTEP_COLLECTIVE intel_sub_group_block_write##__SUFFIX(__WRITING image2d_t, int2,    \
                                                                     __V);
#ifdef __opencl_c_read_write_images
#define __LOCKSTEP_READ_WRITE_BLOCK(__V, __SUFFIX)                                                 \
    __LOCKSTEP_IMAGE_BLOCK(__V, __SUFFIX, __read_write, __read_write)
#else
#define __LOCKSTEP_READ_WRITE_BLOCK(__V, __SUFFIX)
#endif
#define __LOCKSTEP_BLOCK(__T, __V, __SUFFIX)                                                       \
    __LOCKSTEP_IMAGE_BLOCK(__V, __SUFFIX, __read_only, __write_only)                               \
    __LOCKSTEP_READ_WRITE_BLOCK(__V, __SUFFIX)                                                     \
    __V __LOCKSTEP_COLLECTIVE intel_sub_group_block_read##__SUFFIX(const __global __T *);          \
    void __LOCKSTEP_COLLECTIVE intel_sub_group_block_write##__SUFFIX(__global __T *, __V)

#define __LOCKSTEP_UP_TO_8(__M, __T)                                                               \
    __M(__T);                                                                                      \
    __M(__T##2);                                                                                   \
    __M(__T##3);                                                                                   \
    __M(__T##4);                                                                                   \
    __M(__T##8)
#define __LOCKSTEP_WIDE(__T)                                                                       \
    __LOCKSTEP_UP_TO_8(__LOCKSTEP_SHUFFLES, __T);                                                  \
    __LOCKSTEP_SHUFFLES(__T##16)
#define __LOCKSTEP_NARROW(__T)                                                                     \
    __LOCKSTEP_WIDE(__T);                                                                          \
    __LOCKSTEP_UP_TO_8(__LOCKSTEP_BROADCAST, __T);                                                 \
    __LOCKSTEP_FOLDS(__T, _add);                                                                   \
    __LOCKSTEP_FOLDS(__T, _min);                                                                   \
    __LOCKSTEP_FOLDS(__T, _max)
#define __LOCKSTEP_BLOCKS(__T, __SUFFIX)                                                           \
    __LOCKSTEP_BLOCK(__T, __T, __SUFFIX);                                                          \
    __LOCKSTEP_BLOCK(__T, __T##2, __SUFFIX##2);                                                    \
    __LOCKSTEP_BLOCK(__T, __T##4, __SUFFIX##4);                                                    \
    __LOCKSTEP_BLOCK(__T, __T##8, __SUFFIX##8)

__LOCKSTEP_NARROW(char);
__LOCKSTEP_NARROW(uchar);
__LOCKSTEP_NARROW(short);
__LOCKSTEP_NARROW(ushort);
__LOCKSTEP_WIDE(int);
__LOCKSTEP_WIDE(uint);
__LOCKSTEP_WIDE(float);
__LOCKSTEP_SHUFFLES(long);
__LOCKSTEP_SHUFFLES(ulong);
__LOCKSTEP_SHUFFLES(half);
__LOCKSTEP_SHUFFLES(double);

__LOCKSTEP_BLOCKS(uint, );
__LOCKSTEP_BLOCKS(uchar, _uc);
__LOCKSTEP_BLOCKS(ushort, _us);
__LOCKSTEP_BLOCKS(uint, _ui);
__LOCKSTEP_BLOCKS(ulong, _ul);
__LOCKSTEP_BLOCK(uchar, uchar16, _uc16);
__LOCKSTEP_BLOCK(ushort, ushort16, _us16);
__LOCKSTEP_BLOCK(ulong, ulong16, _ul16);

#define __LOCKSTEP_GROUP_FOLDS(__T, __OP)                                                          \
    __T __LOCKSTEP_COLLECTIVE work_group_reduce##__OP(__T);                                        \
    __T __LOCKSTEP_COLLECTIVE work_group_scan_inclusive##__OP(__T);                                \
    __T __LOCKSTEP_COLLECTIVE work_group_scan_exclusive##__OP(__T)
#define __LOCKSTEP_INTEGER_FOLDS(__T)                                                              \
    __LOCKSTEP_GROUP_FOLDS(__T, _mul);                                                             \
    __LOCKSTEP_GROUP_FOLDS(__T, _and);                                                             \
    __LOCKSTEP_GROUP_FOLDS(__T, _or);                                                              \
    __LOCKSTEP_GROUP_FOLDS(__T, _xor)

__LOCKSTEP_INTEGER_FOLDS(int);
__LOCKSTEP_INTEGER_FOLDS(uint);
__LOCKSTEP_INTEGER_FOLDS(long);
__LOCKSTEP_INTEGER_FOLDS(ulong);
__LOCKSTEP_GROUP_FOLDS(half, _mul);
__LOCKSTEP_GROUP_FOLDS(float, _mul);
__LOCKSTEP_GROUP_FOLDS(double, _mul);
__LOCKSTEP_GROUP_FOLDS(int, _logical_and);
__LOCKSTEP_GROUP_FOLDS(int, _logical_or);
__LOCKSTEP_GROUP_FOLDS(int, _logical_xor);

#define __LOCKSTEP_BOX_COPIES(__TO, __FROM)                                                        \
    event_t __LOCKSTEP_COLLECTIVE async_work_group_copy_2D2D(                                      \
        __TO void *, size_t, const __FROM void *, size_t, size_t, size_t, size_t, size_t, size_t,  \
        event_t);                                                                                  \
    event_t __LOCKSTEP_COLLECTIVE async_work_group_copy_3D3D(                                      \
        __TO void *, size_t, const __FROM void *, size_t, size_t, size_t, size_t, size_t, size_t,  \
        size_t, size_t, size_t, event_t)

__LOCKSTEP_BOX_COPIES(__local, __global);
__LOCKSTEP_BOX_COPIES(__global, __local);
void __LOCKSTEP_COLLECTIVE async_work_group_copy_fence(cl_mem_fence_flags);
