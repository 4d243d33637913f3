#include "frontend/prompt/keyboard.h"

#include <poll.h>
#include <unistd.h>
#include <utf8proc.h>

#include <array>

#include "frontend/prompt/input.h"
#include "lang/builtins/files/file.h"
#include "lang/vm/safe_points.h"

namespace weft::prompt {
namespace {

constexpr std::string_view kPasteStart = "\x1b[200~";
constexpr std::string_view kPasteEnd = "\x1b[201~";
constexpr wchar_t kStrayBytes = 0xDC00;
// In milliseconds. It bounds the delay of a signal that came just before a wait began.
constexpr int kLongestWait = 250;

lang::Stream& terminal() { return lang::original_stream(STDIN_FILENO).stream(); }

bool is_stray_byte(wchar_t character) { return character >= kStrayBytes + 0x80 && character <= kStrayBytes + 0xFF; }

// The first character of `bytes`, and its size.
std::pair<wchar_t, size_t> decode(std::string_view bytes) {
  utf8proc_int32_t code_point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()), std::ssize(bytes), &code_point);
  if (size <= 0) return {kStrayBytes + static_cast<uint8_t>(bytes[0]), 1};
  return {code_point, size};
}

// False once the terminal has gone.
bool wait_for_more(const std::function<void()>& on_signal) {
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  do {
    lang::check_interrupt();
    on_signal();
  } while (poll(&request, 1, kLongestWait) <= 0);
  return terminal().read_more();
}

// A character, or the mark of a paste, may arrive in pieces.
bool may_be_cut(std::string_view bytes) {
  return (bytes.size() < kPasteStart.size() && kPasteStart.starts_with(bytes)) ||
         (bytes.size() < 4 && is_stray_byte(decode(bytes).first));
}

}  // namespace

std::wstring widen(std::string_view bytes) {
  std::wstring characters;
  while (!bytes.empty()) {
    const auto [character, size] = decode(bytes);
    characters += character;
    bytes.remove_prefix(size);
  }
  return characters;
}

std::string narrow(std::wstring_view characters) {
  std::string bytes;
  for (const wchar_t character : characters) {
    std::array<utf8proc_uint8_t, 4> encoded{static_cast<uint8_t>(character)};
    bytes.append(encoded.begin(),
                 encoded.begin() + (is_stray_byte(character) ? 1 : utf8proc_encode_char(character, encoded.data())));
  }
  return bytes;
}

std::optional<wchar_t> Keyboard::read(const std::function<void()>& on_signal) {
  while (paste_position_ == paste_.size()) {
    if (terminal().buffered().empty() && !wait_for_more(on_signal)) return std::nullopt;
    while (may_be_cut(terminal().buffered()) && Input::wait_briefly()) continue;
    if (!terminal().buffered().starts_with(kPasteStart)) break;
    take_paste(on_signal);
  }
  is_pasting_ = paste_position_ < paste_.size();
  const auto [character, size] = decode(waiting());
  if (is_pasting_) {
    paste_position_ += size;
  } else {
    terminal().consume(size);
  }
  return character;
}

void Keyboard::take_paste(const std::function<void()>& on_signal) {
  terminal().consume(kPasteStart.size());
  while (terminal().buffered().find(kPasteEnd) == std::string_view::npos && wait_for_more(on_signal)) continue;
  const std::string_view arrived = terminal().buffered();
  paste_ = arrived.substr(0, arrived.find(kPasteEnd));
  paste_position_ = 0;
  terminal().consume(std::min(paste_.size() + kPasteEnd.size(), arrived.size()));
  // Pasted text is text, and must not act as keys.
  std::erase_if(paste_, [](char byte) { return byte != '\t' && byte != '\n' && ((byte >= 0 && byte < ' ') || byte == '\x7f'); });
}

std::string_view Keyboard::waiting() const {
  return paste_position_ < paste_.size() ? std::string_view(paste_).substr(paste_position_) : Input().waiting();
}

void Keyboard::forget() {
  paste_position_ = paste_.size();
  if (const size_t size = waiting().size(); size > 0) terminal().consume(size);
}

}  // namespace weft::prompt
