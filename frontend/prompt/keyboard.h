// The characters that arrive from a terminal, typed or pasted.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace weft::prompt {

// A byte that is not UTF-8 travels as a lone surrogate, and comes back as it was.
std::wstring widen(std::string_view bytes);
std::string narrow(std::wstring_view characters);

class Keyboard {
 public:
  // Nothing once the terminal has gone. Calls `on_signal` whenever the wait is disturbed. Raises KeyboardInterrupt.
  std::optional<wchar_t> read(const std::function<void()>& on_signal);
  // Whether the latest character came between the terminal's marks for a paste.
  bool is_pasting() const { return is_pasting_; }
  std::string_view waiting() const;
  void forget();

 private:
  void take_paste(const std::function<void()>& on_signal);

  // Kept apart from `sys.stdin`, where a statement's `input()` would read it.
  std::string paste_;
  size_t paste_position_ = 0;
  bool is_pasting_ = false;
};

}  // namespace weft::prompt
