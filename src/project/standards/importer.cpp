#include "project/standards/importer.hpp"

#include <algorithm>

#include "model/dtcs_marks.hpp"
#include "pactline/core/format.hpp"
#include "project/reading.hpp"
#include "project/standards/odcs.hpp"

namespace pactline::core {
namespace {

namespace fs = std::filesystem;

/// `file#table`
std::pair<Reference, std::string> split_location(const Reference& path) {
  const auto hash = std::min(path.name.rfind('#'), path.name.size());
  auto table = path.name.substr(std::min(hash + 1, path.name.size()));
  if (table.starts_with("/schema/")) table.erase(0, table.find('/', 1) + 1);
  return {{path.name.substr(0, hash), path.span}, table};
}

/// `fallback` may name the table where `wanted` is empty.
const yaml::Node& choose_table(const yaml::Node& document, const Reference& path,
                               const std::string& wanted, const std::string& fallback) {
  const auto tables = odcs_tables(document);
  if (tables.empty())
    fail(code::missing_key, path.span, fmt("{} describes no table", path.name),
         "add one under `schema`");
  if (tables.size() == 1 && wanted.empty()) return *tables.front();
  const auto& name = wanted.empty() ? fallback : wanted;
  const auto names =
      map_to_vector(tables, [](const auto* table) { return odcs_table_names(*table).front(); });
  if (const auto found = std::ranges::find(names, name); found != names.end())
    return *tables[found - names.begin()];
  for (const auto* table : tables) {
    if (has_name(odcs_table_names(*table), name)) return *table;
  }
  if (!wanted.empty())
    fail(code::unknown_name, path.span, fmt("{} has no table `{}`", path.name, wanted),
         suggest(wanted, names, "tables"));
  fail(code::bad_value, path.span,
       fmt("{} describes {}", path.name, counted(std::ssize(tables), "table")),
       fmt("choose one, as in `{}#{}`", path.name, names.front()));
}

}  // namespace

const Importer::Document& Importer::open(const Reference& path, const Folder& folder) {
  if (path.name.contains("://"))
    fail(code::not_available, path.span, "Pactline does not download contracts",
         "save the file in the project");
  std::error_code ignored;  // Reading the file reports a failure.
  const std::string file = fs::weakly_canonical(folder.root / folder.relative / path.name, ignored);
  if (const auto found = documents_.find(file); found != documents_.end()) return found->second;
  const auto root = yaml::parse(folder.read(path.name, path.span), diagnostics_);
  project_.imported_files.push_back(file);
  return documents_[file] = {
             root, file, {folder.root, (folder.relative / path.name).parent_path()}};
}

Contract Importer::read_table(const Document& document, const yaml::Node& table) {
  auto contract = read_odcs_table(*document.root, table, diagnostics_);
  contract.file = document.file;
  return contract;
}

Contract Importer::read_contract(const std::string& name, const Reference& path,
                                 const Folder& folder) {
  const auto [file, table] = split_location(path);
  const auto& document = open(file, folder);
  auto contract = read_table(document, choose_table(*document.root, file, table, name));
  if (!name.empty()) contract.name = name;
  return contract;
}

std::vector<Contract> Importer::read_contracts(const Reference& path, const Folder& folder) {
  if (path.name.contains('#')) return {read_contract("", path, folder)};
  const auto& document = open(path, folder);
  return map_to_vector(odcs_tables(*document.root),
                       [&](const auto* table) { return read_table(document, *table); });
}

Reference Importer::use_contract(const Reference& path, const Folder& folder) {
  auto contract = read_contract("", path, folder_with(split_location(path).first.name, folder));
  for (const auto& known : project_.contracts) {
    if (known.file == contract.file && known.tables == contract.tables)
      return {known.name, path.span};
  }
  return {add_contract(std::move(contract)).name, path.span};
}

Reference Importer::add_contract(Contract contract) {
  contract.name = unused_name(contract.name, names_of(project_.contracts));
  const auto& added = project_.contracts.emplace_back(std::move(contract));
  return {added.name, added.span};
}

Folder folder_with(const std::string& path, const Folder& own) {
  const Folder above{own.root, (own.relative / "..").lexically_normal()};
  std::error_code ignored;
  const auto has_it = [&](const Folder& folder) {
    return fs::exists(folder.root / folder.relative / path, ignored);
  };
  return !has_it(own) && has_it(above) ? above : own;
}

std::vector<const yaml::Node*> used_items_at(const yaml::Node& map, std::string_view key) {
  auto items = yaml::list_at(map, key);
  std::erase_if(items, [](const yaml::Node* item) { return yaml::flag_at(*item, unused_key); });
  return items;
}

}  // namespace pactline::core
