# find_package(Lockstep), and then add_sycl_to_target(TARGET name) for each target with kernels.

if(CMAKE_VERSION VERSION_LESS 3.21)
    set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
        "It needs CMake 3.21; or set CMAKE_CXX_COMPILER to lockstep-cxx.")
    set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
    return()
endif()

get_filename_component(_lockstep_hint "${CMAKE_CXX_COMPILER}" REALPATH)
get_filename_component(_lockstep_hint "${_lockstep_hint}" DIRECTORY)
find_program(Lockstep_CXX lockstep-cxx REQUIRED
    HINTS "${_lockstep_hint}" "${CMAKE_CURRENT_LIST_DIR}/../../../bin")

function(_lockstep_locate name variable)
    execute_process(COMMAND "${Lockstep_CXX}" -print-file-name=${name}
        OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${path}" CACHE INTERNAL "")
endfunction()

_lockstep_locate(liblockstep_opencl.so Lockstep_LIBRARY)
_lockstep_locate(hc.hpp _lockstep_header)
get_filename_component(_lockstep_folder "${_lockstep_header}" DIRECTORY)
set(Lockstep_INCLUDE_DIR "${_lockstep_folder}" CACHE INTERNAL "")
get_filename_component(_lockstep_folder "${Lockstep_LIBRARY}" DIRECTORY)
set(Lockstep_LIBRARY_DIR "${_lockstep_folder}" CACHE INTERNAL "")

# Makes a target's launcher, if it has one, run Lockstep in place of the project's own compiler.
function(_lockstep_launch target property)
    get_property(words TARGET ${target} PROPERTY ${property})
    set(script "shift && exec")
    foreach(word IN LISTS words Lockstep_CXX)
        string(REPLACE "'" [['\'']] word "${word}")
        string(APPEND script " '${word}'")
    endforeach()
    set_property(TARGET ${target} PROPERTY ${property} sh -c "${script} \"$@\"" sh)
endfunction()

function(_lockstep_finish)
    get_property(targets GLOBAL PROPERTY _lockstep_targets)
    list(REMOVE_DUPLICATES targets)
    foreach(target IN LISTS targets)
        _lockstep_launch(${target} CXX_COMPILER_LAUNCHER)
        _lockstep_launch(${target} CXX_LINKER_LAUNCHER)
    endforeach()
endfunction()

# Other packages' SOURCES are accepted and not needed: files without kernels compile as usual.
function(add_sycl_to_target)
    cmake_parse_arguments(PARSE_ARGV 0 given "" TARGET SOURCES)
    if(NOT given_TARGET)
        list(POP_FRONT given_UNPARSED_ARGUMENTS given_TARGET)
    endif()
    target_compile_features(${given_TARGET} PUBLIC cxx_std_17)

    # The compiler needs neither, but editors read them in compile_commands.json.
    target_compile_options(${given_TARGET} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-isystem${Lockstep_INCLUDE_DIR}>"
        "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fsycl-is-host>")

    # A library's users may be linked by another compiler. Properties suit either signature of
    # target_link_libraries, which a project may not mix.
    set_property(TARGET ${given_TARGET} APPEND PROPERTY
        INTERFACE_LINK_LIBRARIES "${Lockstep_LIBRARY}")
    set_property(TARGET ${given_TARGET} APPEND PROPERTY
        INTERFACE_LINK_OPTIONS "LINKER:-rpath,${Lockstep_LIBRARY_DIR}")

    # The project may still set a launcher of its own, so ours comes at the end.
    get_property(is_due GLOBAL PROPERTY _lockstep_targets SET)
    if(NOT is_due)
        cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _lockstep_finish)
    endif()
    set_property(GLOBAL APPEND PROPERTY _lockstep_targets ${given_TARGET})
endfunction()
