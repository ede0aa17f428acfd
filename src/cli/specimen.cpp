#include "cli/specimen.hpp"

#include "pactline/core/format.hpp"
#include "project/file_assets.hpp"
#include "project/load.hpp"

namespace pactline::core::cli {
namespace {

namespace fs = std::filesystem;

/// The rest of the project may have mistakes, such as the lack of the contract that is wanted.
Profile profile_in(const fs::path& folder, const std::string& name) {
  Diagnostics mistakes;
  auto profile = load_project(folder, name, mistakes).profile;
  if (!profile || !profile->broken.assets.empty() || !profile->broken.resources.empty())
    mistakes.throw_if_errors();
  return profile.value_or(Profile{});
}

const Resource& resource_named(const std::string& name, const std::vector<Resource>& resources) {
  const auto* resource = find_named(resources, name);
  if (resource == nullptr) {
    fail(code::unknown_name, {}, "the profile has no such resource",
         suggest(name, names_of(resources), "resources"));
  }
  if (!resource->unset.empty()) throw Error(resource->unset);
  return *resource;
}

DraftContract from_table(const Resource& resource, const ir::TableId& table, const Profile& profile,
                         const Engines& engines) {
  const auto& engine = engines.for_resource(resource);
  const auto address = engine.locate(resource, profile.folder);
  if (std::error_code ignored; !address.file.empty() && !fs::exists(address.file, ignored))
    fail_to_connect(address, "there is no such file", "check the path");
  return infer_from_table(*engine.connect(address, {Intent::read, profile.limits}), table);
}

DraftContract from_asset(const Asset& asset, const Profile& profile, const Engines& engines) {
  if (!asset.unset.empty()) throw Error(asset.unset);
  if (const auto* file = std::get_if<FileAsset>(&asset.place)) {
    FileInput input{engines.local.get(), *file, profile.limits};
    if (file->resource) input.asset.store = resource_named(file->resource->name, profile.stores);
    return infer_from_files(input);
  }
  const auto& table = std::get<TableAsset>(asset.place);
  if (table.query)
    fail(code::wrong_usage, asset.span, "`infer` reads a table or a view, and not a `query`",
         "name the table, with `--resource`");
  return from_table(resource_named(table.resource.name, profile.resources), table.id, profile,
                    engines);
}

ir::TableId table_named(const std::string& name) {
  const auto dot = name.find('.');
  return dot == std::string::npos ? ir::TableId{"", name}
                                  : ir::TableId{name.substr(0, dot), name.substr(dot + 1)};
}

void refuse_options(const Specimen& specimen) {
  if (specimen.options.empty()) return;
  fail(code::wrong_usage, {}, "the options of a file go only with its path",
       "remove them, or set them on the asset");
}

}  // namespace

DraftContract draft_contract(const Specimen& specimen, const std::string& profile,
                             const Engines& engines) {
  const auto& [name, folder, resource, options] = specimen;
  if (!resource.empty()) {
    refuse_options(specimen);
    if (resource.contains("://"))
      return from_table({.name = "--resource", .url = Secret(resource)}, table_named(name),
                        {.folder = folder}, engines);
    const auto chosen = profile_in(folder, profile);
    return from_table(resource_named(resource, chosen.resources), table_named(name), chosen,
                      engines);
  }
  std::error_code ignored;
  const bool is_path =
      name.find_first_of("/*") != std::string::npos || fs::is_regular_file(folder / name, ignored);
  if (!is_path && fs::exists(folder / project_file_name, ignored)) {
    const auto chosen = profile_in(folder, profile);
    if (const auto* asset = find_named(chosen.assets, name)) {
      refuse_options(specimen);
      return from_asset(*asset, chosen, engines);
    }
    if (!name.contains('.'))
      fail(code::missing_asset, {}, fmt("there is no file or asset `{}`", name),
           suggest(name, names_of(chosen.assets), "assets"));
  }
  auto input = input_of(specimen, engines);
  return infer_from_files(input);
}

FileInput input_of(const Specimen& specimen, const Engines& engines) {
  auto options = specimen.options;
  options.push_back({"path", {specimen.name}});
  return {engines.local.get(), file_asset_of(options, specimen.folder)};
}

}  // namespace pactline::core::cli
