cmake_minimum_required(VERSION 3.29)
project(Pactline VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
add_subdirectory(src)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tests/tools)
  add_subdirectory(tests/unit)
endif()
