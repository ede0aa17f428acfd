# The package is laid out under the build folder, where `./dev exec python` finds it.
set(package "${PROJECT_BINARY_DIR}/python/pactline")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS pactline/*.py pactline/*.pyi pactline/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
file(MAKE_DIRECTORY "${package}/_core")
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/_core/bin" SYMBOLIC)

cmake_path(GET pq_INCLUDE_DIR PARENT_PATH toolchain)
set(nanobind "${toolchain}/lib/python3.13/site-packages/nanobind")

# It shares a process with other people's libraries, so it shows them nothing and takes only what it
# uses. That must not need RE2, which would bring its own libstdc++.
function(add_module target python_headers suffix)
  add_library(${target} MODULE "${nanobind}/src/nb_combined.cpp")
  compile_folder(${target} native)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME _native PREFIX "" SUFFIX "${suffix}" LIBRARY_OUTPUT_DIRECTORY "${package}" CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${target} SYSTEM PRIVATE
    "${PFR_INCLUDE_DIR}" "${python_headers}" "${nanobind}/include" "${nanobind}/ext/robin_map/include")
  target_compile_definitions(${target} PRIVATE NB_DOMAIN=pactline NB_COMPACT_ASSERTIONS ${ARGN})
  target_link_libraries(${target} PRIVATE
    $<TARGET_FILE:pactline_api> $<TARGET_FILE:pactline_arrow> $<TARGET_FILE:pactline_types> $<TARGET_FILE:pactline_base> dep::utf8proc)
  add_dependencies(${target} pactline_api pactline_arrow pactline_types pactline_base)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--exclude-libs,ALL,--as-needed)
  install(TARGETS ${target} DESTINATION pactline COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

set_source_files_properties("${nanobind}/src/nb_combined.cpp" PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing")
add_module(python_module "${toolchain}/include/python3.13" .abi3.so Py_LIMITED_API=0x030C0000)
if(NOT SKBUILD)
  return()
endif()

# A wheel also has a module for Python 3.11, and the archive's program and libraries.
execute_process(COMMAND "${PROJECT_SOURCE_DIR}/dev" install package
  OUTPUT_VARIABLE package_tools OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_module(python_3_11_module "${package_tools}/include/python3.11" .cpython-311-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.so)
install(CODE "execute_process(
  COMMAND \"${PROJECT_SOURCE_DIR}/dev\" tools \"${package_tools}/bin/python\" -E -m scripts.package
    \"${PROJECT_BINARY_DIR}\" --wheel \"\${CMAKE_INSTALL_PREFIX}/pactline\"
  WORKING_DIRECTORY \"${PROJECT_SOURCE_DIR}\"
  COMMAND_ERROR_IS_FATAL ANY)" COMPONENT python EXCLUDE_FROM_ALL)
