find_package(GTest CONFIG REQUIRED)

add_executable(unit-tests)
compile_folder(unit-tests .)
target_link_libraries(unit-tests PRIVATE
  pactline_internals re2::re2 GTest::gmock GTest::gtest_main)
target_compile_definitions(unit-tests PRIVATE PACTLINE_ROOT="${PROJECT_SOURCE_DIR}")
