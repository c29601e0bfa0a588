# cmake -B build -DCMAKE_CXX_COMPILER=lockstep-cxx && cmake --build build && build/collatz

cmake_minimum_required(VERSION 3.16)
project(collatz LANGUAGES CXX)

# The compiler brings the SYCL headers and the runtime, so there is no package to find.
add_library(steps STATIC steps.cpp)
target_compile_features(steps PUBLIC cxx_std_17)

add_executable(collatz main.cpp)
target_link_libraries(collatz PRIVATE steps)
