#include "plan/assets.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace pactline {
namespace {

enum class Role { source, sink, quarantine };

void check_use(const Reference& wanted, Role role, const Profile& profile) {
  const auto* asset = find_named(profile.assets, wanted.name);
  if (asset == nullptr) {
    if (profile.broken.assets.contains(fold(wanted.name))) return;
    const auto close = nearest(wanted.name, names_of(profile.assets));
    fail(code::missing_asset, wanted.span,
         fmt("profile `{}` has no asset `{}`", profile.name, wanted.name),
         close ? fmt("did you mean `{}`?", *close) : "add it under the profile's `assets`");
  }
  if (role == Role::source) return;
  const auto* table = std::get_if<TableAsset>(&asset->place);
  if (table == nullptr) {
    fail(code::not_available, wanted.span, "this version of Pactline cannot load into a file",
         fmt("give `{}` a `resource` and a `table`", asset->name));
  }
  if (table->query || table->where) {
    fail(code::bad_value, wanted.span,
         fmt("asset `{}` has `query` or `where`, so it cannot be loaded", asset->name),
         "load into an asset that names a whole table");
  }
  if (fold(table->table).starts_with("_pactline")) {
    fail(code::bad_value, asset->span, "names that start with `_pactline` are reserved",
         "rename the table");
  }
  if (role == Role::quarantine &&
      (table->key || table->write_mode.value_or(WriteMode::append) != WriteMode::append)) {
    fail(code::bad_value, wanted.span,
         fmt("asset `{}` is a quarantine, to which every invalid row is appended", asset->name),
         "remove its `write_mode` and its `key`");
  }
  if (role == Role::sink && !table->write_mode) {
    fail(code::missing_key, asset->span,
         fmt("asset `{}` is loaded, so it needs `write_mode`", asset->name),
         "add it, as one of: " + join(write_mode_names(), ", "));
  }
}

void require_reader(const Asset& asset, const TableAsset& table, const Project& project) {
  const auto reads_it = [&](const Node& node) {
    const auto* extract = std::get_if<ExtractNode>(&node.body);
    return extract != nullptr && same_name(extract->asset.name, asset.name);
  };
  if (!table.cursor || !table.write_mode || !project.broken.nodes.empty() ||
      std::ranges::any_of(project.nodes, reads_it))
    return;
  fail(code::bad_value, table.cursor->column.span, "`cursor` does not apply to a sink",
       "move it to the asset that the extract reads");
}

void check_resource_name(const TableAsset& table, const Profile& profile) {
  const auto& [name, span] = table.resource;
  if (find_named(profile.resources, name) != nullptr ||
      profile.broken.resources.contains(fold(name)))
    return;
  fail(code::unknown_name, span, fmt("profile `{}` has no resource `{}`", profile.name, name),
       suggest(name, names_of(profile.resources), "resources"));
}

void check_dialects(const Transformation& transformation, const Engines& engines,
                    Diagnostics& diagnostics) {
  const auto known =
      map_to_vector(engines.named, [](const Engine* engine) { return engine->dialect().name(); });
  for (const auto& raw : transformation.outputs.front().raw) {
    if (std::ranges::contains(known, raw.dialect.name)) continue;
    diagnostics.warn(code::unknown_name, raw.dialect.span,
                     fmt("there is no engine `{}`, so this SQL never runs", raw.dialect.name),
                     suggest(raw.dialect.name, known, "engines"));
  }
}

}  // namespace

void check_assets(const Project& project, const Profile& profile, const Engines& engines,
                  Diagnostics& diagnostics) {
  for (const auto& resource : profile.resources) {
    if (!resource.unset.empty()) continue;
    diagnostics.attempt(
        [&] { std::ignore = engines.for_resource(resource).locate(resource, profile.folder); });
  }
  for (const auto& asset : profile.assets) {
    if (const auto* table = std::get_if<TableAsset>(&asset.place))
      diagnostics.attempt([&] {
        check_resource_name(*table, profile);
        require_reader(asset, *table, project);
      });
  }
  for (const auto& transformation : project.transformations)
    check_dialects(transformation, engines, diagnostics);
  for (const auto& node : project.nodes) {
    diagnostics.attempt([&] {
      if (const auto* extract = std::get_if<ExtractNode>(&node.body))
        check_use(extract->asset, Role::source, profile);
      if (const auto* load = std::get_if<LoadNode>(&node.body))
        check_use(load->asset, Role::sink, profile);
    });
    if (const auto& quarantine = node.invalid_rows.quarantine)
      diagnostics.attempt([&] { check_use(*quarantine, Role::quarantine, profile); });
  }
}

}  // namespace pactline
