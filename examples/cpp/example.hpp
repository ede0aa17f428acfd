#pragma once

#include <pactline/pactline.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>

/// What the examples share, none of which a real program needs.
namespace example {

/// Goes to an empty folder, so that each run starts alike.
inline void start_in(const std::string& name) {
  const std::filesystem::path folder = name + ".data";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  std::filesystem::current_path(folder);
}

inline void expect(bool holds, const char* claim) {
  std::cout << (holds ? "ok: " : "WRONG: ") << claim << '\n';
  if (!holds) std::exit(1);
}

/// Makes a table with these rows.
template <class Row>
void fill(const std::string& url, const std::string& table, const std::vector<Row>& rows) {
  using namespace pactline;
  Pipeline pipeline("fill");
  pipeline.load("filled", "table", pipeline.extract<Row>("given", "rows"));
  pipeline.run(
      {.resources = {{"db", {.url = url}}},
       .assets = {
           {"rows", Memory(rows)},
           {"table", Table{.resource = "db", .table = table, .write_mode = WriteMode::replace}}}});
}

/// The rows of a table, by its first column.
template <class Row>
std::vector<Row> read(const std::string& url, const std::string& table) {
  using namespace pactline;
  Pipeline pipeline("read");
  pipeline.extract<Row>("stored", "table");
  return pipeline.fetch({.resources = {{"db", {.url = url}}},
                         .assets = {{"table", Table{.resource = "db", .table = table}}}},
                        pipeline.sql<Row>("sorted", "select * from stored order by 1"));
}

}  // namespace example
