// The storage of `str` and `bytes`, and the table of interned names.
#include "lang/values/text.h"

#include <array>
#include <unordered_map>

#include "lang/values/class.h"

namespace weft::lang {
namespace {

// A string that is not ASCII notes the offset of one code point in every so many.
constexpr size_t kLandmarkSpacing = 32;

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

size_t count_code_points(const std::string& text) {
  size_t count = 0;
  for (const char byte : text) count += starts_code_point(byte) ? 1 : 0;
  return count;
}

// Tokens and keys recur, so a short text that was made lately is shared. It then needs no memory, has its hash, and is equal
// by its address.
constexpr size_t kLongestShared = 7;

Value shared_short_text(std::string_view text) {
  struct Recent {
    uint64_t key;
    Ref<Str> text;
  };
  [[clang::no_destroy]] static constinit std::array<Recent, 4096> recents{};
  uint64_t key = 1;
  for (const char byte : text) key = key << 8 | static_cast<unsigned char>(byte);
  Recent& recent = recents[(key * 0x9E3779B97F4A7C15) >> (64 - std::countr_zero(recents.size()))];
  if (recent.key != key) recent = {key, make<Str>(std::string(text))};
  return recent.text;
}

}  // namespace

Str::Str(std::string text) : Object(kKind, classes.str), text_(std::move(text)), length_(count_code_points(text_)) {}

size_t Str::byte_offset(size_t index) const {
  if (is_ascii()) return index;
  if (index >= length_) return text_.size();
  if (index >= kLandmarkSpacing && landmarks_.empty()) {
    size_t seen = 0;
    for (size_t offset = 0; offset < text_.size(); ++offset) {
      if (starts_code_point(text_[offset]) && seen++ % kLandmarkSpacing == 0) landmarks_.push_back(offset);
    }
  }
  size_t offset = index < kLandmarkSpacing ? 0 : landmarks_[index / kLandmarkSpacing];
  for (size_t left = index % kLandmarkSpacing; left > 0;) {
    if (starts_code_point(text_[++offset])) --left;
  }
  return offset;
}

void Str::report_read() const { active_recorder->read_text(*this); }

void Str::append(const Str& piece) {
  text_ += piece.text_;
  length_ += piece.length_;
  hash_ = 0;
  landmarks_.clear();
}

uint64_t Str::compute_hash() const {
  hash_ = std::hash<std::string_view>()(text()) | 1;  // Zero means not yet computed.
  return hash_;
}

Bytes::Bytes(std::string data) : Object(kKind, classes.bytes), data_(std::move(data)) {}

Value make_str(std::string_view text) {
  static constinit std::array<Str*, 256> single_bytes{};
  if (text.size() > kLongestShared) return make<Str>(std::string(text));
  if (text.size() != 1) return active_recorder == nullptr ? shared_short_text(text) : make<Str>(std::string(text));
  Str*& shared = single_bytes[static_cast<unsigned char>(text[0])];
  if (shared == nullptr) shared = intern(text);
  return shared;
}

Value make_bytes(std::string data) { return make<Bytes>(std::move(data)); }

Str* intern(std::string_view text) {
  [[clang::no_destroy]] static std::unordered_map<std::string_view, Ref<Str>> table(4096);
  if (classes.str == nullptr) create_builtin_classes();  // A static initializer may come here first.
  if (const auto found = table.find(text); found != table.end()) return found->second.get();
  const Ref<Str> added = make<Str>(std::string(text));
  table.emplace(added->text(), added);
  return added.get();
}

}  // namespace weft::lang
