cmake_minimum_required(VERSION 3.29)
file(STRINGS include/pactline/core/version.hpp version REGEX "header_version =")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(Pactline VERSION ${version} LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition
  -ffunction-sections -fdata-sections "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# GCC collects its garbage as if memory were scarce, which takes 7% of its time.
add_compile_options(--param=ggc-min-heapsize=1000000)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Unity.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_compile_options(-O0)  # The tests' own code takes far longer to optimize than to run.
  add_subdirectory(tests/api)
  add_subdirectory(tests/tools)
  add_subdirectory(tests/unit)
  # What the unit and integration tests run, apart from Python.
  add_custom_target(programs DEPENDS pactline unit-tests api-tests answer-queries faulty-pactline pactline-conformance)

  # The examples are projects of their own. This only tells clang-tidy and editors how they compile.
  file(GLOB examples CONFIGURE_DEPENDS examples/*/*.cpp)
  add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
  target_link_libraries(examples PRIVATE Pactline::pactline)
endif()
