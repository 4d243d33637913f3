#include "frontend/prompt/ranks/channel.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace weft::prompt {
namespace {

// The kind, and the size of the text.
using Heading = std::array<uint64_t, 2>;

bool read_all(int descriptor, char* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, bytes + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd request{.fd = descriptor, .events = POLLOUT};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void send_message(int descriptor, const Message& message) {
  const Heading heading{static_cast<uint64_t>(message.kind), message.text.size()};
  write_all(descriptor, std::string(reinterpret_cast<const char*>(&heading), sizeof heading) + message.text);
}

std::optional<Message> receive_message(int descriptor) {
  Heading heading{};
  if (!read_all(descriptor, reinterpret_cast<char*>(&heading), sizeof heading)) return std::nullopt;
  Message message{static_cast<Message::Kind>(heading[0]), std::string(heading[1], '\0')};
  if (!read_all(descriptor, message.text.data(), message.text.size())) return std::nullopt;
  return message;
}

}  // namespace weft::prompt
