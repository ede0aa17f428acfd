#pragma once

#include "files/records.hpp"

namespace pactline::core {

/// Where each of the contract's columns is among a program's. Throws if one is missing, or is of
/// another kind of type. `name` stands for the rows in messages.
std::vector<std::size_t> match_fields(const Fields& given, const Contract& contract,
                                      const std::string& name);

std::unique_ptr<Records> memory_records(FileInput& input, const Contract& contract);

}  // namespace pactline::core
