#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "base/temp_folder.hpp"
#include "pactline/pactline.hpp"

namespace pactline::tests {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Item {
  std::int64_t id;
  std::string name;

  static void rules(Rules<Item>& r) { r.key(&Item::id)[&Item::id].gt(0); }
  bool operator==(const Item&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Item& item) {
    return out << item.id << ':' << item.name;
  }
};

using Items = std::vector<Item>;

/// A transformation with no implementation yet.
struct Rename {
  Input<Item> items;
  Parameter<std::string> suffix = "!";
  Output<Item> result{};
};

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(std::string(name) + " is not set");
  return value;
}

/// The Error that `work` must throw.
template <class Thrown = Error>
Thrown thrown_by(const std::function<void()>& work) {
  try {
    work();
  } catch (const Thrown& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

/// The same as it is printed.
inline std::string failure_of(const std::function<void()>& work) {
  std::string text;
  for (const auto& diagnostic : thrown_by(work).diagnostics) text += render(diagnostic);
  return text;
}

/// A profile with the resource `db`, in a folder of its own.
class Database : public testing::Test {
 protected:
  explicit Database(const std::string& engine = "sqlite")
      : profile{.resources = {{"db",
                               {.url = engine == "postgresql" ? variable("PACTLINE_TEST_POSTGRES")
                                                              : engine + ":///test.db"}}},
                .folder = folder.path()},
        prefix_("t" + new_run_id().substr(0, 8) + "_") {}

  /// Makes `name` an asset of the profile.
  void place(const std::string& name, WriteMode mode = WriteMode::replace) {
    profile.assets[name] = Table{
        .resource = "db", .table = prefix_ + name, .write_mode = mode, .decimals_as_text = true};
  }

  template <class Row>
  void fill(const std::string& name, const std::vector<Row>& rows) {
    place(name);
    auto filling = profile;
    filling.assets["given"] = Memory(rows);
    Pipeline pipeline("fill");
    pipeline.load("filled", name, pipeline.extract<Row>("given", "given"));
    pipeline.run(filling);
  }

  /// By the first column.
  template <class Row = Item>
  [[nodiscard]] std::vector<Row> stored(const std::string& name) const {
    Pipeline pipeline("read");
    pipeline.extract<Row>("stored", name);
    auto reading = profile;
    reading.sql_pushdown.reset();
    return pipeline.fetch(reading, pipeline.sql<Row>("sorted", "select * from stored order by 1"));
  }

  core::TempFolder folder;
  Profile profile;

 private:
  std::string prefix_;
};

class EachEngine : public testing::WithParamInterface<const char*>, public Database {
 protected:
  EachEngine() : Database(GetParam()) {}
};

inline auto engines() { return testing::Values("sqlite", "duckdb", "postgresql"); }

}  // namespace pactline::tests
