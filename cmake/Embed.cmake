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
