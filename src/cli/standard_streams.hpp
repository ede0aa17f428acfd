#pragma once

namespace pactline::core::cli {

/// If a standard stream was closed, the next file to be opened would get its number, and whatever
/// is printed would be written into that file. This must come before anything is opened.
void occupy_closed_streams();

/// False, and says so, if some of what was printed to standard output could not be written.
bool finish_standard_output();

}  // namespace pactline::core::cli
