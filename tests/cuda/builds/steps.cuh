#pragma once

extern __device__ int calls;
extern __constant__ int factor;
extern __managed__ int seen;

__device__ int scaled(int x);
