// `open`, and the methods of the files that it returns.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lang/builtins/files/file.h"
#include "lang/builtins/files/overwriting.h"
#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

enum OpenParameter : uint8_t { kFile, kMode, kBuffering, kEncoding, kErrors, kNewline };

size_t count_of(std::string_view mode, std::string_view letters) {
  return std::count_if(mode.begin(), mode.end(), [&](char letter) { return letters.find(letter) != std::string_view::npos; });
}

void read_text_settings(const Arguments& arguments, FileSettings& settings) {
  if (!arguments[kEncoding].is_none()) settings.encoding = arguments.text(kEncoding);
  settings.codec = find_codec(settings.encoding, arguments[kErrors].is_none() ? "strict" : arguments.text(kErrors));
  if (arguments[kNewline].is_none()) return;
  const std::string& newline = arguments.text(kNewline);
  if (!newline.empty() && newline != "\n" && newline != "\r" && newline != "\r\n") {
    raise(Error::ValueError, "illegal newline value: {}", newline);
  }
  settings.newline = newline;
}

FileSettings read_settings(const Arguments& arguments) {
  const std::string& mode = arguments.text(kMode);
  const size_t updating = count_of(mode, "+");
  const size_t flavours = count_of(mode, "bt");
  if (count_of(mode, "rwax") != 1 || updating > 1 || flavours > 1 || 1 + updating + flavours != mode.size()) {
    raise(Error::ValueError, "invalid mode: '{}'", mode);
  }
  FileSettings settings{.name = arguments[kFile], .mode = mode, .binary = count_of(mode, "b") > 0};
  settings.readable = count_of(mode, "r+") > 0;
  settings.writable = count_of(mode, "wax+") > 0;
  const int64_t buffering = arguments.integer(kBuffering);
  if (buffering == 0 && !settings.binary) raise(Error::ValueError, "can't have unbuffered text I/O");
  if (buffering == 0) settings.flushing = FileSettings::Flushing::EachCall;
  if (buffering == 1) settings.flushing = FileSettings::Flushing::EachLine;
  for (const size_t index : {kEncoding, kErrors, kNewline}) {
    if (settings.binary && !arguments[index].is_none()) {
      raise(Error::ValueError, "binary mode doesn't take the {} argument", arguments.callee().parameter_name(index));
    }
  }
  if (!settings.binary) read_text_settings(arguments, settings);
  return settings;
}

int open_flags(const FileSettings& settings) {
  int flags = O_CLOEXEC | (!settings.writable ? O_RDONLY : settings.readable ? O_RDWR : O_WRONLY);
  if (count_of(settings.mode, "w") > 0) flags |= O_CREAT | O_TRUNC;
  if (count_of(settings.mode, "a") > 0) flags |= O_CREAT | O_APPEND;
  if (count_of(settings.mode, "x") > 0) flags |= O_CREAT | O_EXCL;
  return flags;
}

Value open_file(const Arguments& arguments) {
  FileSettings settings = read_settings(arguments);
  const std::string path = system_path(arguments[kFile]);
  const std::string shown_path = decode_text(path, kSystemCodec);
  const int flags = open_flags(settings);
  if (settings.writable && before_overwriting != nullptr) before_overwriting(path);
  const int descriptor = ::open(path.c_str(), flags, 0666);
  if (descriptor < 0) raise_os_error(errno, shown_path);
  auto stream = std::make_shared<Stream>(descriptor, shown_path, true);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) raise_os_error(EISDIR, shown_path);
  if ((flags & O_APPEND) != 0 && S_ISREG(status.st_mode)) stream->seek(0, SEEK_END);
  return make<File>(std::move(stream), std::move(settings));
}

int64_t limit_argument(const Arguments& arguments) { return arguments[1].is_none() ? -1 : arguments.integer(1); }

Value write(File& file, const Value& data) {
  if (file.settings().binary ? !data.is<Bytes>() : !data.is<Str>()) {
    raise(Error::TypeError, "write() argument must be {}, not {}", file.settings().binary ? "bytes" : "str", type_name(data));
  }
  const Characters characters(data);
  file.write_part(characters.data());
  file.end_call();
  return characters.length();
}

Value write_lines(File& file, const Arguments& arguments) {
  const Value lines = iterate(arguments[1]);
  for (Value line = next(lines); !line.is_unbound(); line = next(lines)) write(file, line);
  return {};
}

Value read_lines(File& file, const Arguments& arguments) {
  const int64_t hint = limit_argument(arguments);
  std::vector<Value> lines;
  for (size_t total = 0; hint <= 0 || std::cmp_less_equal(total, hint);) {
    Value line = file.read_line(-1);
    if (Characters(line).size() == 0) break;
    total += Characters(line).length();
    lines.push_back(std::move(line));
  }
  return make_list(std::move(lines));
}

Value next_line(File& file, const Arguments& /*arguments*/) {
  Value line = file.read_line(-1);
  if (Characters(line).size() == 0) throw Raised{make_exception(error_class(Error::StopIteration), {})};
  return line;
}

Value seek(File& file, const Arguments& arguments) {
  const int64_t whence = arguments.integer(2);
  if (whence < SEEK_SET || whence > SEEK_END) raise(Error::ValueError, "invalid whence ({}, should be 0, 1 or 2)", whence);
  if (!file.settings().binary && whence != SEEK_SET && arguments.integer(1) != 0) {
    raise_unsupported("can't do nonzero relative seeks in a text file");
  }
  return file.stream().seek(arguments.integer(1), static_cast<int>(whence));
}

Value truncate(File& file, const Arguments& arguments) {
  const int64_t size = arguments[1].is_none() ? file.stream().tell() : arguments.integer(1);
  file.stream().truncate(size);
  return size;
}

Value flush(File& file, const Arguments& /*arguments*/) {
  file.stream().flush();
  return {};
}

Value close(File& file, const Arguments& /*arguments*/) {
  file.close();
  return {};
}

Value itself(File& file, const Arguments& arguments) {
  file.stream();
  return arguments[0];
}

Value describe(File& file, const Arguments& /*arguments*/) {
  const FileSettings& settings = file.settings();
  const std::string encoding = settings.binary ? "" : fmt::format(" encoding='{}'", settings.encoding);
  return make_str(fmt::format("<_io.{} name={} mode='{}'{}>", file.type()->name, repr(settings.name), settings.mode, encoding));
}

void install_methods(Class& type) {
  const auto define = [&](const char* signature, Value (*body)(File&, const Arguments&)) {
    define_method(type, signature, [body](const Arguments& a) { return body(a[0].as<File>(), a); }, Tracing::Breaks);
  };
  define("read(self, size=-1, /)", [](File& file, const Arguments& a) { return file.read(limit_argument(a)); });
  define("readline(self, size=-1, /)", [](File& file, const Arguments& a) { return file.read_line(limit_argument(a)); });
  define("readlines(self, hint=-1, /)", read_lines);
  define("write(self, data, /)", [](File& file, const Arguments& a) { return write(file, a[1]); });
  define("writelines(self, lines, /)", write_lines);
  define("flush(self, /)", flush);
  define("close(self, /)", close);
  define("seek(self, offset, whence=0, /)", seek);
  define("tell(self, /)", [](File& file, const Arguments&) { return Value(file.stream().tell()); });
  define("truncate(self, size=None, /)", truncate);
  define("fileno(self, /)", [](File& file, const Arguments&) { return Value(file.stream().descriptor()); });
  define("isatty(self, /)", [](File& file, const Arguments&) { return Value(isatty(file.stream().descriptor()) != 0); });
  define("readable(self, /)", [](File& file, const Arguments&) { return Value(file.settings().readable); });
  define("writable(self, /)", [](File& file, const Arguments&) { return Value(file.settings().writable); });
  define("seekable(self, /)",
         [](File& file, const Arguments&) { return Value(lseek(file.stream().descriptor(), 0, SEEK_CUR) >= 0); });
  define("__enter__(self, /)", itself);
  define("__exit__(self, /, *details)", close);
  define("__iter__(self, /)", itself);
  define("__next__(self, /)", next_line);
  define("__repr__(self, /)", describe);
  define_property(type, "name", [](const Value& self) { return self.as<File>().settings().name; });
  define_property(type, "mode", [](const Value& self) { return make_str(self.as<File>().settings().mode); });
  define_property(type, "closed", [](const Value& self) {
    if (active_recorder != nullptr) active_recorder->break_for_effect("closed");
    return Value(self.as<File>().is_closed());
  });
}

}  // namespace

void install_files(Module& builtins) {
  install_methods(*text_file_class());
  install_methods(*binary_file_class());
  define_property(*text_file_class(), "encoding",
                  [](const Value& self) { return make_str(self.as<File>().settings().encoding); });
  define_property(*text_file_class(), "buffer", [](const Value& self) {
    if (active_recorder != nullptr) active_recorder->break_for_effect("buffer");
    return self.as<File>().buffer();
  });
  define_function(builtins, "open(file, mode='r', buffering=-1, encoding=None, errors=None, newline=None)", open_file,
                  Tracing::Breaks);
}

}  // namespace weft::lang
