#include "frontend/export/build.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "frontend/binding/library.h"
#include "frontend/export/parts.h"
#include "jit/library/header.h"
#include "lang/values/protocols.h"
#include "runtime/collectives/communicator.h"
#include "runtime/collectives/groups.h"
#include "runtime/collectives/job.h"

namespace weft::frontend {
namespace {

namespace fs = std::filesystem;

// Every rank's text, by rank. No rank returns before all have come here.
std::vector<std::string> gather_texts(std::string own) {
  const int64_t ranks = runtime::find_group(0).size();
  const auto exchange = [](runtime::Exchange what, const runtime::View& input, const runtime::View& output) {
    runtime::communicator({}).start(what, {&input, 1}, output, 0)->wait();
  };
  int64_t length = std::ssize(own);
  int64_t longest = 0;
  exchange({runtime::Collective::AllReduce, runtime::Combination::Max}, {&length, DType::Int64, {1}, {1}},
           {&longest, DType::Int64, {1}, {1}});
  own.resize(++longest);
  std::string all(ranks * longest, '\0');
  exchange({runtime::Collective::AllGather}, {own.data(), DType::UInt8, {longest}, {1}},
           {all.data(), DType::UInt8, {ranks * longest}, {1}});
  std::vector<std::string> texts;
  for (int64_t rank = 0; rank < ranks; ++rank) texts.emplace_back(&all[rank * longest]);
  return texts;
}

// Ranks may export different entries, as the stages of a pipeline do. Their one header declares each once.
std::vector<std::string> declare_entries(const runtime::library::Description& description) {
  constexpr char kSeparator = '\f';
  std::string own;
  for (const auto& entry : description.entries) own += jit::declare_entry(description.name, entry) + kSeparator;
  std::vector<std::string> declarations;
  std::set<std::string> signatures;
  for (const std::string& text : gather_texts(own)) {
    for (size_t start = 0; start < text.size(); start = text.find(kSeparator, start) + 1) {
      const std::string declaration = text.substr(start, text.find(kSeparator, start) - start);
      if (signatures.insert(declaration.substr(declaration.find("*/"))).second) declarations.push_back(declaration);
    }
  }
  return declarations;
}

class Build final : public ScriptHook {
 public:
  static inline Build* current = nullptr;

  // The path is made absolute now, since the script may change the folder.
  explicit Build(const CommandLine& command_line) : command_line_(command_line), path_(fs::absolute(command_line.library_path)) {
    const std::string file = path_.filename();
    if (file.starts_with("lib") && file.ends_with(".so")) name_ = file.substr(3, file.size() - 6);
  }

  std::string find_obstacle() override {
    const std::string fault = find_fault_in_path();
    return fault.empty() ? jit::find_fault_in_linker() : fmt::format("cannot write '{}': {}", command_line_.library_path, fault);
  }

  void before_script() override { current = this; }

  void after_script(int status) override {
    current = nullptr;
    // They hold values of the language, which must not outlive it.
    const std::vector<Export> entries = std::move(entries_);
    if (status != 0) return;
    if (entries.empty())
      raise(Error::RuntimeError, "{} exports nothing: call weft.export(fn, example_args)", command_line_.script[0]);
    Survey survey = survey_entries(entries);
    jit::LibraryParts parts = compile_entries(entries, survey);
    describe_surroundings(parts.description);
    const std::string header = jit::write_header(name_, declare_entries(parts.description));
    jit::write_library(std::move(parts), header, library_path(), header_path());
  }

  void add(Export entry) {
    const bool is_taken = std::ranges::count(entries_, entry.name, &Export::name) > 0;
    const std::string fault = is_taken ? "another entry has that name" : jit::find_fault_in_entry(name_, entry.name);
    if (!fault.empty()) {
      raise(Error::ValueError,
            "export(): an entry cannot be called {}: {}; give it another with name=", lang::repr(lang::make_str(entry.name)),
            fault);
    }
    entries_.push_back(std::move(entry));
  }

 private:
  std::string find_fault_in_path() const {
    if (name_.empty()) return "a library's file is called libNAME.so";
    if (std::string fault = jit::find_fault_in_name(name_); !fault.empty()) return fault;
    if (access((path_.parent_path() / ".").c_str(), W_OK) != 0) return std::strerror(errno);
    for (const fs::path& path : {library_path(), header_path()}) {
      std::error_code ignored;
      if (fs::is_directory(path, ignored)) return fmt::format("'{}' is a directory", path.filename().string());
    }
    return "";
  }

  fs::path header_path() const { return path_.parent_path() / (name_ + ".h"); }

  fs::path library_path() const {
    const runtime::Group& world = runtime::find_group(0);
    if (command_line_.options.ranks == 0 && world.size() == 1) return path_;
    return path_.parent_path() / fmt::format("lib{}.{}.so", name_, world.place);
  }

  void describe_surroundings(runtime::library::Description& description) const {
    description.name = name_;
    description.threads = command_line_.options.threads;
    description.world.rank = runtime::find_group(0).place;
    description.world.size = runtime::find_group(0).size();
    description.world.timeout_seconds = command_line_.options.timeout_seconds;
    for (int id = 1; id < runtime::group_count(); ++id) description.world.groups.push_back(runtime::find_group(id).ranks);
  }

  const CommandLine& command_line_;
  fs::path path_;
  std::string name_;
  std::vector<Export> entries_;
};

Value add_export(const lang::Arguments& given) {
  const OpArguments a(given);
  if (Build::current == nullptr) return {};
  if (!a[2].is<lang::Function>()) a.reject(2, "a function");
  if (!a[4].is<lang::Tuple>()) a.reject(4, "a tuple");
  Export entry{a.text(0), a[1], a[2], a.tensors(3), {}, lang::current_user_place()};
  for (const Value& name : a[4].as<lang::Tuple>().items()) entry.parameter_names.push_back(lang::str(name));
  entry.parameter_names.resize(entry.examples.size());
  for (const Tensor& example : entry.examples) {
    if (example.device().type != DeviceType::Meta) continue;
    raise(Error::TypeError, "export(): an example must have memory of its own, which a meta tensor or a DTensor has not");
  }
  Build::current->add(std::move(entry));
  return {};
}

}  // namespace

std::unique_ptr<ScriptHook> make_build_hook(const CommandLine& command_line) {
  return command_line.command == CommandLine::Command::Build ? std::make_unique<Build>(command_line) : nullptr;
}

void define_exporting(const Library& library) {
  lang::define_function(library.weft, "_is_building()", [](const lang::Arguments&) { return Value(Build::current != nullptr); });
  lang::define_function(library.weft, "_export(name, function, caller, examples, names)", add_export, lang::Tracing::Breaks);
  define_loading(library);
}

}  // namespace weft::frontend
