// How an uncaught exception is shown.
#include "lang/vm/traceback.h"

#include <utf8proc.h>

#include "lang/values/protocols.h"
#include "lang/vm/frames.h"
#include "lang/vm/stack.h"

namespace weft::lang {
namespace {

// A longer line is shown as this many bytes around the start of the span.
constexpr uint32_t kExcerptLimit = 160;
// A frame is shown this many times in a traceback, however deep the recursion.
constexpr int kRepeatLimit = 3;

// Of a longer chain of causes, only the latest are shown.
constexpr size_t kChainLimit = 20;

constexpr std::string_view kPlaceColor = "35";
constexpr std::string_view kErrorColor = "1;31";

std::string painted(std::string text, std::string_view color, bool is_colored) {
  return is_colored ? fmt::format("\x1b[{}m{}\x1b[0m", color, text) : std::move(text);
}

struct Entry {
  SourcePlace place;
  std::string name;
};

// Appends `text` without what would confuse a terminal, and returns the columns that it takes.
size_t append_printable(std::string_view text, std::string& out) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
    const bool is_printable = size > 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC;
    out += is_printable ? text.substr(0, size) : text[0] == '\t' ? " " : "?";
    width += is_printable ? utf8proc_charwidth(code_point) : 1;
    text.remove_prefix(size > 0 ? size : 1);
  }
  return width;
}

// Outermost first.
std::vector<Entry> entries_of(Exception& exception) {
  std::vector<Entry> entries;
  if (auto* list = exception.raw_fields()[Exception::kTraceback].as_if<List>()) {
    for (const Value& item : list->raw_items()) {
      const Tuple* pair = item.as_if<Tuple>();
      if (pair == nullptr || pair->size() != 2 || !(*pair)[0].is_int() || !(*pair)[1].is<Str>()) continue;
      entries.push_back({(*pair)[0].as_int(), (*pair)[1].as<Str>().text()});
    }
  }
  std::reverse(entries.begin(), entries.end());
  return entries;
}

// A syntax error has no function name, and is shown even in the library. WEFT_FULL_TRACEBACK shows all frames.
bool is_folded(const Entry& entry) {
  return SourceFile::of(entry.place).is_library() && !entry.name.empty() && std::getenv("WEFT_FULL_TRACEBACK") == nullptr;
}

std::string format_frames(const std::vector<Entry>& entries, bool is_colored) {
  std::string text;
  size_t in_library = 0;
  size_t repeats = 0;
  const auto note_skipped = [&] {
    if (repeats > 0)
      text += fmt::format("  ... {} more frame{} like those above\n", repeats + in_library, repeats + in_library == 1 ? "" : "s");
    if (repeats == 0 && in_library > 0)
      text += fmt::format("  ... {} frame{} in the standard library\n", in_library, in_library == 1 ? "" : "s");
    in_library = repeats = 0;
  };
  std::vector<SourcePlace> shown;
  for (const Entry& entry : entries) {
    if (is_folded(entry)) {
      ++in_library;
    } else if (&entry != &entries.back() && std::count(shown.begin(), shown.end(), entry.place) >= kRepeatLimit) {
      ++repeats;
    } else {
      note_skipped();
      shown.push_back(entry.place);
      text += fmt::format("{}{}{}\n{}", painted(describe_place(entry.place), kPlaceColor, is_colored),
                          entry.name.empty() ? "" : " in ", entry.name, format_excerpt(entry.place, is_colored));
    }
  }
  note_skipped();
  return text;
}

std::string format_notes(Exception& exception) {
  Dict* attributes = exception.raw_fields()[Exception::kAttributes].as_if<Dict>();
  const Value* notes = attributes != nullptr ? attributes->raw_find(intern("__notes__")) : nullptr;
  std::string text;
  if (notes == nullptr || !notes->is<List>()) return text;
  for (const Value& note : notes->as<List>().raw_items()) {
    if (note.is<Str>()) text += note.as<Str>().text() + "\n";
  }
  return text;
}

std::string format_one(Exception& exception, bool is_colored) {
  const std::vector<Entry> entries = entries_of(exception);
  std::string message;
  try {
    message = str(&exception);
  } catch (const Raised&) {
    message = "<its __str__ failed>";
  }
  const bool has_calls = !entries.empty() && !entries[0].name.empty();
  const std::string summary = exception.type()->name + (message.empty() ? "" : ": ") + message;
  return fmt::format("{}{}{}\n{}", has_calls ? "Traceback (most recent call last):\n" : "", format_frames(entries, is_colored),
                     painted(summary, kErrorColor, is_colored), format_notes(exception));
}

}  // namespace

std::string format_excerpt(SourcePlace place, bool is_colored) {
  const SourceFile& file = SourceFile::of(place);
  const std::string& source = file.text();
  const Span span = SourceFile::span_of(place);
  const Span line = file.line_around(span.begin);
  Span shown = line;
  while (shown.begin < span.begin && (source[shown.begin] == ' ' || source[shown.begin] == '\t')) ++shown.begin;
  if (shown.begin == shown.end) return "";
  const auto whole_character = [&](uint32_t offset) {
    while (offset > line.begin && (source[offset] & 0xC0) == 0x80) --offset;
    return offset;
  };

  std::string text = "    ";
  if (shown.end - shown.begin > kExcerptLimit && span.begin - shown.begin > kExcerptLimit / 2) {
    shown.begin = whole_character(span.begin - kExcerptLimit / 2);
    text += "...";
  }
  if (shown.end - shown.begin > kExcerptLimit) shown.end = whole_character(shown.begin + kExcerptLimit);
  const uint32_t end = std::min(span.end, shown.end);
  size_t margin = text.size();
  margin += append_printable(file.text({shown.begin, span.begin}), text);
  const size_t width = append_printable(file.text({span.begin, end}), text);
  append_printable(file.text({end, shown.end}), text);
  return fmt::format("{}{}\n{:{}}{}\n", text, shown.end < line.end ? "..." : "", "", margin,
                     painted(std::string(std::max<size_t>(width, 1), '^'), kErrorColor, is_colored));
}

std::string format_traceback(Exception& exception, bool is_colored) {
  std::string text;
  std::vector<Ref<Exception>> seen;
  for (Exception* next = &exception; next != nullptr;) {
    seen.emplace_back(next);
    text.insert(0, format_one(*next, is_colored));
    const std::span<Value> fields = next->raw_fields();
    const bool has_cause = fields[Exception::kCause].is<Exception>();
    const bool hides_context = fields[Exception::kSuppressContext].same_bits(true);
    next = has_cause || !hides_context ? fields[has_cause ? Exception::kCause : Exception::kContext].as_if<Exception>() : nullptr;
    if (next == nullptr || std::find(seen.begin(), seen.end(), Ref<Exception>(next)) != seen.end()) break;
    if (seen.size() == kChainLimit) return "... earlier exceptions are left out\n\n" + text;
    text.insert(0, has_cause ? "\nThe above exception was the direct cause of the following exception:\n\n"
                             : "\nDuring handling of the above exception, another exception occurred:\n\n");
  }
  return text;
}

SourceLocation locate(SourcePlace place) {
  if (place == 0) return {};
  const SourceFile& file = SourceFile::of(place);
  const uint32_t offset = SourceFile::span_of(place).begin;
  return {file.name(), file.line_at(offset), file.column_at(offset)};
}

std::string describe_place(SourcePlace place) {
  const SourceLocation location = locate(place);
  return fmt::format("{}:{}:{}", location.file, location.line, location.column);
}

Value capture_traceback(size_t depth) {
  // Stamped as if made just before the trace, so that it may outlive the trace.
  const uint64_t epoch = std::exchange(current_epoch, current_epoch & ~uint64_t{1});
  std::vector<Value> entries;
  for (const Frame* frame = call_stack.top; frame > call_stack.bottom + depth; --frame) {
    entries.push_back(tuple_of({frame->code->places[frame->position()], frame->code->name}));
  }
  Value traceback = make_list(std::move(entries));
  current_epoch = epoch;
  return traceback;
}

}  // namespace weft::lang
