// A recorder that does nothing, for tests to override in part.
#pragma once

#include "lang/values/dict.h"
#include "lang/values/errors.h"
#include "lang/values/sequences.h"

namespace weft::lang {

class SilentRecorder : public Recorder {
 public:
  SilentRecorder() { active_recorder = this; }
  SilentRecorder(const SilentRecorder&) = delete;
  SilentRecorder& operator=(const SilentRecorder&) = delete;
  virtual ~SilentRecorder() { active_recorder = nullptr; }

  void read_field(Record& record, uint32_t /*index*/) override { touch("read_field", record); }
  void write_field(Record& record, uint32_t /*index*/) override { touch("write_field", record); }
  void read_size(List& list) override { touch("read_size", list); }
  void read_item(List& list, size_t /*index*/) override { touch("read_item", list); }
  void read_all(List& list) override { touch("read_all", list); }
  void append_item(List& list) override { touch("append_item", list); }
  void write_all(List& list) override { touch("write_all", list); }
  void read_size(Dict& dict) override { touch("read_size", dict); }
  void read_key(Dict& dict, const Value& /*key*/) override { touch("read_key", dict); }
  void read_all(Dict& dict) override { touch("read_all", dict); }
  void write_key(Dict& dict, const Value& /*key*/) override { touch("write_key", dict); }
  void erase_key(Dict& dict, const Value& /*key*/) override { touch("erase_key", dict); }
  void write_all(Dict& dict) override { touch("write_all", dict); }

  Value read_at(Object& /*container*/, const Value& /*position*/, bool /*wants_key*/) override { return Value::unbound(); }
  Value defer_text(TextMaker /*maker*/, std::span<const Value> /*operands*/) override { return Value::unbound(); }
  void read_text(const Str& /*text*/) override {}
  // No script catches this class, so the test fails.
  [[noreturn]] void break_for_effect(std::string_view function) override { raise(Error::SystemExit, "a break at {}", function); }
  [[noreturn]] void restart_after(std::function<void()> /*action*/) override { raise(Error::SystemExit, "a first import"); }

 protected:
  // Every access to a watched object comes here.
  virtual void touch(std::string_view /*access*/, const Object& /*object*/) {}
};

}  // namespace weft::lang
