// What is absent. A comment after code is the error that its line must get.

__device__ int elsewhere(int);

__global__ void products(unsigned *to) {
    asm("wmma.load.a.sync {%0}, [%1];" : "=r"(*to) : "l"(to)); // Lockstep lacks `wmma.load
}
__global__ void carries(unsigned *to) {
    asm("addc.u32 %0, %0, 0;" : "+r"(*to)); // takes a carry from another `asm`
}
__global__ void times(unsigned *to) {
    asm("mov.u32 %0, %%clock;" : "=r"(*to)); // Lockstep lacks `%clock`
}
__global__ void calls(int *to) {
    *to = elsewhere(1); // `elsewhere` has no definition for the device
}
