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
  -ffunction-sections -fdata-sections)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(tests/api)
  add_subdirectory(tests/tools)
  add_subdirectory(tests/unit)

  # The examples are projects of their own. This only tells clang-tidy and editors how they compile.
  file(GLOB examples CONFIGURE_DEPENDS examples/*/*.cpp)
  add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
  target_include_directories(examples SYSTEM PRIVATE "${pq_INCLUDE_DIR}/mariadb")
  target_link_libraries(examples PRIVATE Pactline::pactline)
endif()
