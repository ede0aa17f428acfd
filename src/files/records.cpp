#include "files/records.hpp"

#include "files/csv_records.hpp"
#include "files/json_records.hpp"
#include "files/memory_records.hpp"
#include "files/parquet_records.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {

std::unique_ptr<Records> open_records(FileInput& input, const Contract& contract) {
  if (input.asset.memory) return memory_records(input, contract);
  if (input.format() == FileFormat::parquet) return parquet_records(input, contract);
  return input.format() == FileFormat::jsonl ? json_records(input, contract)
                                             : csv_records(input, contract);
}

std::vector<FileColumn> find_columns(FileInput& input) {
  if (input.format() == FileFormat::parquet) return parquet_columns(input);
  const bool is_json = input.format() == FileFormat::jsonl;
  return map_to_vector(
      is_json ? json_columns(input) : csv_columns(input), [&](const std::string& name) {
        return FileColumn{{name}, is_json && strip(name).empty() ? "under a key with no name" : ""};
      });
}

std::int64_t count_records(FileInput input) {
  std::int64_t count = 0;
  if (input.format() != FileFormat::jsonl && input.format() != FileFormat::parquet)
    input.asset.header_line = 1;
  try {
    Contract contract;
    for (const auto& [field, obstacle] : find_columns(input)) {
      const auto type = field.type.kind == Kind::unknown ? Kind::string : field.type;
      if (obstacle.empty() && !field.name.empty())
        contract.columns.push_back({.name = field.name, .domain = {type, true}});
    }
    if (contract.columns.empty()) return 0;
    const auto records = open_records(input, contract);
    for (Record record; records->next(record);) ++count;
  } catch (const Error& error) {
    if (error.diagnostics.front().code.failure != Failure::bad_data) throw;
  }
  return count;
}

void refuse_file(const std::string& name, std::int64_t line, const std::string& problem,
                 std::string hint, Code code) {
  throw Error(Diagnostic{.code = code,
                         .message = fmt("{} {}", name, problem),
                         .hint = std::move(hint),
                         .data_file = name,
                         .data_line = line});
}

}  // namespace pactline::core
