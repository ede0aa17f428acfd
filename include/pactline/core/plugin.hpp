#pragma once

#include <cstddef>
#include <memory>

#include "pactline/core/engine.hpp"

namespace pactline::core {

/// What a shared library tells Pactline before any of its C++ is called. The first three members
/// never change.
struct PluginEntry {
  int sdk;
  const char* built_with;  // Pactline's version.
  std::size_t layout;
  Engine* (*make)();
};

/// Differs under a standard library, or a mode of one, whose types are laid out in another way.
constexpr std::size_t layout_mark = sizeof(sql::Statement) << 16 | sizeof(sql::Spellings);

}  // namespace pactline::core

/// Write this once in a shared library, outside any namespace, and a profile can name the library.
/// Pactline makes one engine of this class, which lasts as long as the process.
#define PACTLINE_EXPORT_ENGINE(EngineClass)                                                        \
  extern "C" [[gnu::visibility("default")]] const pactline::core::PluginEntry* pactline_engine() { \
    static const pactline::core::PluginEntry entry{                                                \
        pactline::core::sdk_version, pactline::core::header_version, pactline::core::layout_mark,  \
        []() -> pactline::core::Engine* { return new EngineClass(); }};                            \
    return &entry;                                                                                 \
  }
