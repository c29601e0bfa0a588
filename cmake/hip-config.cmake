# find_package(hip), and the package that CMake's HIP language loads as hip-lang.

get_filename_component(_hip_folder "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

foreach(_hip_target hip::host hip::device hip-lang::host hip-lang::device)
    if(NOT TARGET ${_hip_target})
        add_library(${_hip_target} INTERFACE IMPORTED)
        set_target_properties(${_hip_target} PROPERTIES
            INTERFACE_INCLUDE_DIRECTORIES "${_hip_folder}/include"
            INTERFACE_LINK_LIBRARIES "${_hip_folder}/lib/liblockstep_opencl.so")
    endif()
endforeach()

# As with AMD's package, the C++ of a target that uses it is HIP.
set_property(TARGET hip::device PROPERTY
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-xhip>")

set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
