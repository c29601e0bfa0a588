# find_package(Lockstep), and then add_sycl_to_target(TARGET name) for each target with kernels.

if(CMAKE_VERSION VERSION_LESS 3.21)
    set(Lockstep_NOT_FOUND_MESSAGE "It needs CMake 3.21; or set CMAKE_CXX_COMPILER to lockstep-cxx.")
    set(Lockstep_FOUND FALSE)
    return()
endif()

find_program(Lockstep_CXX lockstep-cxx HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

# Other packages' SOURCES are accepted and not needed: files without kernels compile as usual.
function(add_sycl_to_target)
    cmake_parse_arguments(PARSE_ARGV 0 given "" TARGET SOURCES)
    # A launcher is given the project's own compiler first, which this one drops.
    set(launcher sh -c [[shift && exec "$0" "$@"]] "${Lockstep_CXX}")
    set_target_properties(${given_TARGET} PROPERTIES
        CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}")
    target_compile_features(${given_TARGET} PUBLIC cxx_std_17)
endfunction()
