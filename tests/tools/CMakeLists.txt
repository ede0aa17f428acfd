# Programs that the integration tests drive, for what the command line cannot do.
function(add_tool name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE
    pactline_internals nlohmann_json::nlohmann_json)
endfunction()

add_tool(answer-queries answer_queries.cpp)
add_tool(faulty-pactline faulty_pactline.cpp)
