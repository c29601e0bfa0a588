# find_package(IntelSYCL), for projects that were written for icpx.

find_file(_lockstep_config LockstepConfig.cmake REQUIRED NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
    PATHS "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../Lockstep")
include("${_lockstep_config}")
if(NOT COMMAND add_sycl_to_target)
    return()
endif()

set(SYCL_COMPILER "${Lockstep_CXX}")
set(SYCL_FLAGS -fsycl)
set(SYCL_INCLUDE_DIR "${Lockstep_INCLUDE_DIR}")
set(SYCL_INCLUDE_SYCL_DIR "${Lockstep_INCLUDE_DIR}/sycl")
set(SYCL_LIBRARY "${Lockstep_LIBRARY}")
set(SYCL_LIBRARY_DIR "${Lockstep_LIBRARY_DIR}")
set(SYCL_LANGUAGE_VERSION 202012)

# As with Intel's package, this target is for a project whose compiler knows SYCL.
if(NOT TARGET IntelSYCL::SYCL_CXX)
    add_library(IntelSYCL::SYCL_CXX INTERFACE IMPORTED)
    set_target_properties(IntelSYCL::SYCL_CXX PROPERTIES
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-isystem${Lockstep_INCLUDE_DIR}>"
        INTERFACE_LINK_LIBRARIES "${Lockstep_LIBRARY}")
endif()
