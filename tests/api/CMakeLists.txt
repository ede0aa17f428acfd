# tests/integration/test_cpp_api.py runs these, with the server that some of them need.
find_package(GTest CONFIG REQUIRED)

add_executable(api-tests)
compile_folder(api-tests .)
target_link_libraries(api-tests PRIVATE pactline_internals dep::duckdb GTest::gmock GTest::gtest_main)
target_compile_definitions(api-tests PRIVATE PACTLINE_ROOT="${PROJECT_SOURCE_DIR}")
