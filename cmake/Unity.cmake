# Most of the time to compile a file goes to templates that its neighbours instantiate too. So the files
# of a folder are compiled together, as a unity build, which is nearly three times as quick. A change
# to one file compiles its whole unit again, and this bound keeps that short.
set(PACTLINE_UNIT_BYTES 64000 CACHE STRING "How much source is compiled together. With 0, each file is compiled alone")

# Adds the .cpp files of `folder`, but for a main.cpp, to `target`. Those named after ALONE take so long
# that they are units of their own.
function(compile_folder target folder)
  cmake_parse_arguments(PARSE_ARGV 2 files "" "" "ALONE")
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  target_sources(${target} PRIVATE ${sources})
  if(PACTLINE_UNIT_BYTES EQUAL 0)
    return()
  endif()
  # Relative paths let clones share a ccache, and keep this machine's folders out of the program.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # This warning takes a .cpp file in a unit for a header.
  target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  foreach(name IN LISTS files_ALONE)
    list(FILTER sources EXCLUDE REGEX "/${name}$")
  endforeach()

  # The units of a folder are of about one size.
  set(total 0)
  foreach(source IN LISTS sources)
    file(SIZE "${source}" size)
    math(EXPR total "${total} + ${size}")
  endforeach()
  math(EXPR units "${total} / ${PACTLINE_UNIT_BYTES} + 1")
  set(before 0)
  string(MAKE_C_IDENTIFIER "${folder}" stem)
  foreach(source IN LISTS sources)
    file(SIZE "${source}" size)
    math(EXPR unit "(${before} + ${size} / 2) * ${units} / ${total}")
    math(EXPR before "${before} + ${size}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${stem}_${unit})
  endforeach()
endfunction()
