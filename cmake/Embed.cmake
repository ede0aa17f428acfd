# Gives `target` the text of a file, as pactline::core::embedded::`name`.
function(embed target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "artifacts/embedded.hpp"
const std::string_view pactline::core::embedded::@name@ = R"embedded(@text@)embedded";
]])
  target_sources(${target} PRIVATE "${source}")
endfunction()

# Gives `target` the pages under `folder` that are for users, as pactline::core::embedded::manual. The
# table is constant data, so it costs nothing when the program starts.
function(embed_manual target folder)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.md")
  list(FILTER paths EXCLUDE REGEX "(^|/)(README|architecture|contributing)\\.md$")
  set(names "")
  set(pages "")
  foreach(path IN LISTS paths)
    cmake_path(GET path STEM LAST_ONLY name)
    cmake_path(GET path PARENT_PATH section)
    if(name IN_LIST names)
      message(FATAL_ERROR "Two pages are named ${name}.md, and `pactline help ${name}` can print only one")
    endif()
    list(APPEND names "${name}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${path}")
    file(READ "${folder}/${path}" text)
    string(APPEND pages "{\"${name}\", \"${section}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/manual.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "artifacts/embedded.hpp"
namespace pactline::core::embedded {
constexpr ManualPage manual_pages[] = {
@pages@};
constinit const std::span<const ManualPage> manual = manual_pages;
}
]])
  target_sources(${target} PRIVATE "${source}")
endfunction()
