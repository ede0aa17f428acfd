# Most of the time to compile a file goes to templates that its neighbours instantiate too. So the files
# of a folder are compiled together, as a unity build, which is nearly three times as quick. A change
# to one file compiles its whole unit again, and this bound keeps that short.
set(PACTLINE_UNIT_BYTES 64000 CACHE STRING "How much source is compiled together. With 0, each file is compiled alone")

# Adds the .cpp files of `folder`, but for a main.cpp, to `target`. Those named after ALONE take so long
# that they are compiled by themselves.
function(compile_folder target folder)
  cmake_parse_arguments(PARSE_ARGV 2 files "" "" "ALONE")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "(^|/)main\\.cpp$")
  if(PACTLINE_UNIT_BYTES EQUAL 0)
    target_sources(${target} PRIVATE ${sources})
    return()
  endif()
  list(TRANSFORM files_ALONE PREPEND "${folder}/")
  list(REMOVE_ITEM sources ${files_ALONE} "")
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  string(MAKE_C_IDENTIFIER "${path}" name)
  write_units(units ${name} ${sources})
  target_sources(${target} PRIVATE ${units} ${files_ALONE})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # This warning takes a .cpp file in a unit for a header.
  target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
endfunction()

# Shares the given files among units of about one size, and sets `result` to the units' paths.
# CMake's own UNITY_BUILD would put the place of the clone into them. These are the same in the wheel's
# build and under FetchContent, which therefore find their objects in ccache.
function(write_units result name)
  set(total 0)
  foreach(source IN LISTS ARGN)
    file(SIZE "${CMAKE_CURRENT_SOURCE_DIR}/${source}" size_of_${source})
    math(EXPR total "${total} + ${size_of_${source}}")
  endforeach()
  math(EXPR count "${total} / ${PACTLINE_UNIT_BYTES} + 1")

  set(before 0)
  set(numbers "")
  foreach(source IN LISTS ARGN)
    math(EXPR number "(${before} + ${size_of_${source}} / 2) * ${count} / ${total}")
    math(EXPR before "${before} + ${size_of_${source}}")
    string(APPEND text_of_${number} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
    list(APPEND numbers ${number})
  endforeach()

  list(REMOVE_DUPLICATES numbers)
  set(${result} "")
  foreach(number IN LISTS numbers)
    set(unit "${CMAKE_BINARY_DIR}/units/${name}_${number}.cpp")
    file(CONFIGURE OUTPUT "${unit}" CONTENT "${text_of_${number}}" @ONLY)
    list(APPEND ${result} "${unit}")
  endforeach()
  return(PROPAGATE ${result})
endfunction()
