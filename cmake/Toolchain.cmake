# For pip, which starts CMake outside `./dev`. It installs Pactline's toolchain if that is missing.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH pactline_root)
execute_process(COMMAND "${pactline_root}/dev" tools printenv PACTLINE_PREFIX CXX CCACHE_DIR
  OUTPUT_VARIABLE pactline_tools COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" pactline_tools "${pactline_tools}")
list(POP_FRONT pactline_tools CMAKE_PREFIX_PATH CMAKE_CXX_COMPILER pactline_cache)

# As the release preset has them, so that the two share their objects.
set(CMAKE_CXX_COMPILER_LAUNCHER
  env "CCACHE_DIR=${pactline_cache}" "CCACHE_BASEDIR=${pactline_root}" "${CMAKE_PREFIX_PATH}/bin/ccache")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
