// Runs a kernel that was compiled ahead of time on all cores, with no OpenCL at run time.
//
//   lockstep compile mandelbrot.cl --emit obj -o mandelbrot.o
//   lockstep compile mandelbrot.cl --emit header -o mandelbrot.h
//   cc -pthread -I. main.c mandelbrot.o -o mandelbrot

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "mandelbrot.h"

enum { WIDTH = 2048, HEIGHT = 1536, MAX_THREADS = 256 };

static uint8_t image[HEIGHT][WIDTH];
static lockstep_aot_plan plan;
static _Atomic uint64_t next_group;

// Each thread takes the next group until none is left.
static void *work(void *scratch) {
    for (uint64_t group; (group = next_group++) < plan.groups;)
        mandelbrot_run(&plan, scratch, group, group + 1);
    return NULL;
}

int main(void) {
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const int count = cores < 1 ? 1 : cores > MAX_THREADS ? MAX_THREADS : cores;
    const lockstep_aot_range range = {.dimensions = 2, .global = {WIDTH, HEIGHT}};
    const mandelbrot_arguments arguments = {.steps = image[0], .zoom = 0.33f};
    if (mandelbrot_plan(&plan, &range, &arguments, count) != LOCKSTEP_AOT_OK)
        return 1;

    pthread_t threads[MAX_THREADS];
    char *scratch = malloc(count * plan.scratch_bytes);
    for (int i = 0; i < count; i++)
        if (!scratch || pthread_create(&threads[i], NULL, work, scratch + i * plan.scratch_bytes))
            return 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(scratch);

    for (int y = 32; y < HEIGHT; y += 64, putchar('\n'))
        for (int x = 0; x < WIDTH; x += 28)
            putchar(image[y][x] == 255 ? '#' : image[y][x] > 6 ? '.' : ' ');
    // The origin is in the set, and the corners are not.
    return !(image[HEIGHT / 2][WIDTH * 7 / 10] == 255 && image[HEIGHT - 1][WIDTH - 1] == 2);
}
