#include "frontend/prompt/line_editor.h"

#include <histedit.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>

#include "frontend/command/script.h"
#include "frontend/prompt/history.h"
#include "frontend/prompt/keyboard.h"
#include "lang/builtins/files/file.h"

namespace weft::prompt {
namespace {

constexpr int kRememberedLines = 10000;
// What lies between two of these in a prompt takes no room on the screen.
constexpr wchar_t kUnseen = L'\1';

// Keys that people know from Python's prompt, and that libedit leaves out or gives another meaning.
constexpr std::array<std::array<const char*, 2>, 9> kKeys{{{"^I", "weft-tab"},
                                                           {"^R", "em-inc-search-prev"},
                                                           {"^W", "ed-delete-prev-word"},
                                                           {"^U", "vi-kill-line-prev"},
                                                           {"\\e[3~", "ed-delete-next-char"},
                                                           {"\\e[1~", "ed-move-to-beg"},
                                                           {"\\e[4~", "ed-move-to-end"},
                                                           {"\\e[1;5C", "em-next-word"},
                                                           {"\\e[1;5D", "ed-prev-word"}}};

// Set when the window changes its size, and when the program comes back from Ctrl-Z.
volatile std::sig_atomic_t is_screen_stale = 0;

bool is_dumb_terminal() {
  const char* name = std::getenv("TERM");
  return name == nullptr || *name == '\0' || std::string_view(name) == "dumb";
}

// libedit's own handlers would pass each signal on to the whole process group.
void watch_screen() {
  struct sigaction action{};
  action.sa_handler = [](int) { is_screen_stale = 1; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGWINCH, SIGCONT}) sigaction(signal, &action, nullptr);
}

std::string in_columns(const std::vector<std::string>& names, int descriptor) {
  winsize window{};
  const size_t screen_width = ioctl(descriptor, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
  const size_t width = std::ranges::max(names, {}, &std::string::size).size() + 2;
  const size_t columns = std::max<size_t>(screen_width / width, 1);
  const size_t rows = (names.size() + columns - 1) / columns;
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = row; i < names.size(); i += rows) text += fmt::format("{:{}}", names[i], i + rows < names.size() ? width : 1);
    text += '\n';
  }
  return text;
}

class LineEditor final : public Input {
 public:
  LineEditor(const std::string& banner, Completer completer) : completer_(std::move(completer)) {
    // Source is UTF-8 whatever the locale, and libedit measures and writes characters by the locale.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    show(banner);
    editor_ = el_init("weft", stdin, screen_, stderr);
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_EDITOR, "emacs");
    el_wset(editor_, EL_PROMPT_ESC, +[](EditLine* editor) { return of(editor).prompt_.data(); }, kUnseen);
    el_wset(editor_, EL_GETCFN, +[](EditLine* editor, wchar_t* key) { return of(editor).read_key(*key); });
    el_wset(
        editor_, EL_ADDFN, L"weft-tab", L"Indent, or complete a name",
        +[](EditLine* editor, wint_t) { return of(editor).press_tab(); });
    for (const auto& [key, action] : kKeys) el_set(editor_, EL_BIND, key, action, nullptr);
    // Lines that wait to be read must end in a newline, not in the carriage return that libedit would make of it.
    el_set(editor_, EL_SETTY, "-d", "-inlcr", nullptr);
    history_w(history_, &event_, H_SETSIZE, kRememberedLines);
    for (const std::string& line : load_history()) remember(line);
    el_wset(editor_, EL_HIST, history_w, history_);
    el_source(editor_, nullptr);
    watch_screen();
  }
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor() override {
    el_end(editor_);
    history_wend(history_);
  }

  std::optional<std::string> read_line(const lang::TypedStatement& statement) override {
    if (lang::original_stream(STDIN_FILENO).is_closed()) return std::nullopt;
    statement_ = &statement;
    prompt_ = statement.text().empty() ? L">>> " : L"... ";
    if (takes_color(fileno(screen_))) prompt_ = L"\1\x1b[1;35m\1" + prompt_.substr(0, 3) + L"\1\x1b[0m\1 ";
    std::optional<std::string> line = edit();
    if (!line) show("\n");
    if (is_interrupted_) throw lang::Raised{lang::make_exception(lang::error_class(lang::Error::KeyboardInterrupt), {})};
    if (line && remember(*line)) append_history(*line);
    return line;
  }

  std::string_view waiting() const override { return keyboard_.waiting(); }
  bool is_typed() const override { return !keyboard_.is_pasting() && waiting().empty(); }
  void forget_typed_ahead() override { keyboard_.forget(); }

 private:
  static LineEditor& of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<LineEditor*>(self);
  }

  void show(const std::string& text) const {
    std::fputs(text.c_str(), screen_);
    std::fflush(screen_);
  }

  void mark_pastes(bool wanted) const {
    if (!is_dumb_terminal()) show(wanted ? "\x1b[?2004h" : "\x1b[?2004l");
  }

  std::optional<std::string> edit() {
    is_interrupted_ = false;
    is_screen_stale = 0;
    // Before the prompt shows, so that no key meets the terminal's own editing.
    el_set(editor_, EL_PREP_TERM, 1);
    tcgetattr(STDIN_FILENO, &editing_mode_);
    mark_pastes(true);
    int count = 0;
    const wchar_t* entered = el_wgets(editor_, &count);
    mark_pastes(false);
    el_set(editor_, EL_PREP_TERM, 0);
    if (entered == nullptr || count <= 0 || is_interrupted_) return std::nullopt;
    return narrow({entered, static_cast<size_t>(entered[count - 1] == L'\n' ? count - 1 : count)});
  }

  // False for a line that is not worth keeping.
  bool remember(const std::string& line) {
    if (lang::is_blank(line) || line == latest_line_) return false;
    latest_line_ = line;
    history_w(history_, &event_, H_ENTER, widen(line).c_str());
    return true;
  }

  // No exception may pass through libedit.
  int read_key(wchar_t& key) {
    std::optional<wchar_t> character;
    const auto error = attempt([&] { character = keyboard_.read([this] { mend_screen(); }); });
    if (error && lang::Raised{error}.is(lang::Error::KeyboardInterrupt)) is_interrupted_ = true;
    key = character.value_or(0);
    return character ? 1 : error ? -1 : 0;
  }

  void mend_screen() {
    if (is_screen_stale == 0) return;
    is_screen_stale = 0;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &editing_mode_);
    mark_pastes(true);
    el_resize(editor_);
    show(is_dumb_terminal() ? "\n" : "\r\x1b[J");
    el_set(editor_, EL_REFRESH);
  }

  unsigned char insert(const std::wstring& text) { return el_winsertstr(editor_, text.c_str()) == 0 ? CC_REFRESH : CC_ERROR; }

  unsigned char press_tab() {
    const LineInfoW* line = el_wline(editor_);
    const std::string before = narrow({line->buffer, line->cursor});
    if (lang::is_blank(before) && !statement_->is_in_string()) return insert(L"    ");
    const bool is_after_name = !before.empty() && (lang::is_name_byte(before.back()) || before.back() == '.');
    // A terminal may paste without marks.
    const bool is_pasted = keyboard_.is_pasting() || (!is_after_name && !is_typed());
    return is_pasted || statement_->is_text_after(before) ? insert(L"\t") : complete(before);
  }

  unsigned char complete(const std::string& before) {
    std::vector<std::string> names;
    attempt([&] { names = completer_(before); });
    if (names.empty()) return CC_REFRESH_BEEP;
    const size_t typed = widen(lang::last_word(before)).size();
    std::wstring common = widen(names.front());
    common.erase(std::ranges::mismatch(common, widen(names.back())).in1, common.end());
    if (common.size() > typed) return insert(common.substr(typed));
    if (names.size() == 1) return CC_NORM;
    show("\n" + in_columns(names, fileno(screen_)));
    return CC_REDISPLAY;
  }

  Completer completer_;
  // With the output sent elsewhere, the editing stays on the terminal.
  FILE* screen_ = isatty(STDOUT_FILENO) != 0 ? stdout : stderr;
  EditLine* editor_ = nullptr;
  HistoryW* history_ = history_winit();
  HistEventW event_{};
  std::string latest_line_;
  Keyboard keyboard_;
  termios editing_mode_{};
  // Of the line that is being read.
  const lang::TypedStatement* statement_ = nullptr;
  std::wstring prompt_;
  bool is_interrupted_ = false;
};

}  // namespace

std::unique_ptr<Input> open_line_editor(const std::string& banner, Completer completer) {
  return std::make_unique<LineEditor>(banner, std::move(completer));
}

bool takes_color(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && !is_dumb_terminal() && (refusal == nullptr || *refusal == '\0');
}

}  // namespace weft::prompt
