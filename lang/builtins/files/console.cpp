// The standard streams, and the builtins that use them: `print`, `input` and `help`.
#include <unistd.h>

#include <array>

#include "lang/builtins/files/file.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/vm/modules.h"

namespace weft::lang {
namespace {

constexpr std::array<std::string_view, 3> kStreamNames = {"stdin", "stdout", "stderr"};

// Null until a script imports `sys`.
Module* sys_module = nullptr;

File* open_standard_stream(int descriptor) {
  const bool is_input = descriptor == STDIN_FILENO;
  const std::string name = fmt::format("<{}>", kStreamNames[descriptor]);
  FileSettings settings{.name = make_str(name), .mode = is_input ? "r" : "w", .readable = is_input, .writable = !is_input};
  settings.newline = "\n";
  settings.codec = kSystemCodec;
  if (descriptor == STDERR_FILENO) {
    settings.codec.on_error = OnError::BackslashReplace;
    settings.flushing = FileSettings::Flushing::EachCall;
  } else if (isatty(descriptor) != 0) {
    settings.flushing = FileSettings::Flushing::EachLine;
  }
  auto* file = new File(std::make_shared<Stream>(descriptor, name, false), std::move(settings));
  file->retain();
  return file;
}

Value current_stream(int descriptor) {
  if (sys_module == nullptr) return &original_stream(descriptor);
  return get_attribute(sys_module, kStreamNames[descriptor]);
}

void write_to(const Value& target, std::string_view text) {
  File* file = File::from(target);
  if (file != nullptr && !file->settings().binary) {
    file->write_part(text);
  } else {
    call_method(target, "write", {make_str(text)});
  }
}

void end_writing(const Value& target, bool flush) {
  if (File* file = File::from(target)) file->end_call();
  if (flush) call_method(target, "flush", {});
}

Value print(const Arguments& arguments) {
  const std::string_view separator = arguments[1].is_none() ? " " : std::string_view(arguments.text(1));
  const std::string_view ending = arguments[2].is_none() ? "\n" : std::string_view(arguments.text(2));
  const Value target = arguments[3].is_none() ? current_stream(STDOUT_FILENO) : arguments[3];
  if (target.is_none()) return {};
  const Tuple& items = arguments[0].as<Tuple>();
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) write_to(target, separator);
    write_to(target, str(items[i]));
  }
  write_to(target, ending);
  end_writing(target, truth(arguments[4]));
  return {};
}

Value input(const Arguments& arguments) {
  const Value output = current_stream(STDOUT_FILENO);
  write_to(output, str(arguments[0]));
  end_writing(output, true);
  std::string line = str(call_method(current_stream(STDIN_FILENO), "readline", {}));
  if (line.empty()) raise(Error::EOFError, "EOF when reading a line");
  if (line.ends_with('\n')) line.pop_back();
  return make_str(line);
}

Value help(const Arguments& arguments) {
  const Value describe = get_attribute(&import_module("_help"), "show");
  return arguments[0].is_unbound() ? tail_call(describe, std::initializer_list<Value>{}) : tail_call(describe, {arguments[0]});
}

Value exit_program(const Arguments& arguments) {
  throw Raised{make_exception(error_class(Error::SystemExit), std::span(&arguments[0], arguments[0].is_none() ? 0 : 1))};
}

}  // namespace

File& original_stream(int descriptor) {
  static const std::array<File*, 3> kStreams = {open_standard_stream(0), open_standard_stream(1), open_standard_stream(2)};
  return *kStreams[descriptor];
}

void attach_standard_streams(Module& sys) {
  sys.retain();
  sys_module = &sys;
  for (int descriptor = 0; descriptor < 3; ++descriptor) {
    sys.define(kStreamNames[descriptor], &original_stream(descriptor));
    sys.define(fmt::format("__{}__", kStreamNames[descriptor]), &original_stream(descriptor));
  }
}

void install_console(Module& builtins) {
  define_function(builtins, "print(*values, sep=None, end=None, file=None, flush=False)", print, Tracing::Breaks);
  define_function(builtins, "input(prompt='', /)", input, Tracing::Breaks);
  define_function(builtins, "help(subject=?, /)", help, Tracing::Breaks);
  define_function(builtins, "exit(status=None, /)", exit_program);
  define_function(builtins, "quit(status=None, /)", exit_program);
}

}  // namespace weft::lang
