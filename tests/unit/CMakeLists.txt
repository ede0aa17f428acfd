find_package(GTest CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE
  pactline_internals re2::re2 GTest::gmock GTest::gtest_main)
target_compile_definitions(unit-tests PRIVATE PACTLINE_ROOT="${PROJECT_SOURCE_DIR}")
