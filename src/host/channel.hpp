#pragma once

#include <mutex>

#include "artifacts/json.hpp"
#include "pactline/core/rows.hpp"
#include "types/packing.hpp"

namespace pactline::core {

/// The socket to the program that started this one. python/pactline/_channel.py is its other end.
///
/// A frame is a letter, a length of eight bytes, and that many bytes. `T` begins a table with its
/// first packed rows, `R` adds more, and `M` is the JSON message that those tables belong to.
class Channel {
 public:
  using Tables = std::vector<std::shared_ptr<RowStream>>;
  /// `table` counts from 0. It comes at least once for each, perhaps with no rows.
  using RowTaker = std::function<void(std::size_t table, NamedBatch rows)>;

  explicit Channel(int socket);

  /// Sends a message, and waits for the answer. Threads take turns. If the answer has an `error`,
  /// it throws that text.
  Document ask(Document message, const Tables& given = {}, const RowTaker& take = nullptr);

  /// It is asked for a stop when the other end is found closed.
  [[nodiscard]] std::stop_source stop() const { return stop_; }

 private:
  void send(char letter, std::string_view bytes);
  void send_table(RowStream& rows);
  std::string receive(std::size_t size);
  Document receive_answer(const RowTaker& take);
  [[noreturn]] void hang_up();

  int socket_;
  std::mutex mutex_;
  std::stop_source stop_;
};

/// A stream of these rows.
std::shared_ptr<RowStream> stream_of(Fields fields, std::vector<Batch> batches);

}  // namespace pactline::core
