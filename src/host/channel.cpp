#include "host/channel.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>

#include "api/batch_stream.hpp"
#include "base/waiting.hpp"

namespace pactline::core {
namespace {

constexpr std::size_t header_size = 1 + sizeof(std::uint64_t);

}  // namespace

// A run must not outlive a program that was killed, and then publish with nobody watching.
Channel::Channel(int socket) : socket_(socket) { prctl(PR_SET_PDEATHSIG, SIGTERM); }

Document Channel::ask(Document message, const Tables& given, const RowTaker& take) {
  const std::scoped_lock lock(mutex_);
  for (const auto& rows : given) send_table(*rows);
  message["tables"] = given.size();  // Any before those are of a message that was given up.
  send('M', to_json_text(message));
  auto answer = receive_answer(take);
  if (answer.contains("error")) throw std::runtime_error(answer["error"].get<std::string>());
  return answer;
}

void Channel::send_table(RowStream& rows) {
  send('T', pack_rows(rows.fields(), Batch(rows.fields())));
  while (auto batch = rows.next())
    send('R', pack_rows(rows.fields(), with_packed_arrays(std::move(*batch))));
}

// It reads to the end whatever happens, or the next answer would be the rest of this one.
Document Channel::receive_answer(const RowTaker& take) {
  std::exception_ptr failure;
  for (std::size_t tables = 0;;) {
    const auto header = receive(header_size);
    std::uint64_t size = 0;
    std::memcpy(&size, &header[1], sizeof size);
    const auto bytes = receive(size);
    if (header[0] == 'M' && failure) std::rethrow_exception(failure);
    if (header[0] == 'M') return Document::parse(bytes);
    tables += header[0] == 'T' ? 1 : 0;
    try {
      if (!failure) take(tables - 1, unpack_rows(bytes));
    } catch (...) {
      failure = std::current_exception();
    }
  }
}

void Channel::send(char letter, std::string_view bytes) {
  const std::uint64_t size = bytes.size();
  std::string frame(header_size, letter);
  std::memcpy(&frame[1], &size, sizeof size);
  frame += bytes;
  for (std::size_t done = 0; done < frame.size();) {
    const auto sent = ::send(socket_, &frame[done], frame.size() - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) hang_up();
    done += std::max<ssize_t>(sent, 0);
  }
}

std::string Channel::receive(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const auto got = recv(socket_, &bytes[done], size - done, MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) hang_up();
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

void Channel::hang_up() {
  stop_.request_stop();
  throw_if_stopped(stop_.get_token());
  std::unreachable();
}

std::shared_ptr<RowStream> stream_of(Fields fields, std::vector<Batch> batches) {
  return std::make_shared<BatchStream>(std::move(fields),
                                       std::make_shared<const Batches>(std::move(batches)));
}

}  // namespace pactline::core
