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
  const auto names = input.format() == FileFormat::jsonl ? json_columns(input) : csv_columns(input);
  return map_to_vector(names, [](const std::string& name) { return FileColumn{{name}}; });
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
