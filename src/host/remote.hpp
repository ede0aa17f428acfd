#pragma once

#include "host/channel.hpp"
#include "model/contract.hpp"
#include "pactline/core/resource.hpp"
#include "pactline/run_options.hpp"

/// The functions and tables of the program at the other end of a channel, which must outlive them.
namespace pactline::core {

/// The program knows each step's parameters.
NativeFunction remote_function(Channel& channel);
RowValidator remote_validator(Channel& channel, const Contract& contract);
CredentialProvider remote_provider(Channel& channel, const std::string& resource);
std::shared_ptr<MemoryTable> remote_table(Channel& channel, const std::string& asset,
                                          bool is_writable);
/// Sets the callbacks that are named.
void add_remote_callbacks(Channel& channel, const Names& wanted, pactline::RunOptions& options);

}  // namespace pactline::core
