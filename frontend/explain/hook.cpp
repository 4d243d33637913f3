#include "frontend/explain/hook.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "frontend/explain/measuring/graphs.h"
#include "frontend/explain/measuring/script_watcher.h"
#include "frontend/explain/output/files.h"
#include "frontend/explain/output/reports.h"
#include "frontend/explain/wording.h"
#include "frontend/tracing/cache.h"
#include "runtime/collectives/groups.h"
#include "runtime/collectives/job.h"

namespace weft::explain {
namespace {

namespace fs = std::filesystem;

// The ranks share the first, but each has at least the second.
constexpr size_t kSpanLimit = 200'000;
constexpr size_t kLeastSpanLimit = 20'000;

// The script may change its folder.
fs::path anchored(const std::string& path) {
  std::error_code ignored;
  return path.empty() ? fs::path() : fs::current_path(ignored) / path;
}

// These two return whether it worked, and otherwise say why not. A reader that has left, as `head` does, is no error.
bool print(const std::string& text) {
  if ((std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) || errno == EPIPE) return true;
  fmt::print(stderr, "weft: cannot write the report: {}\n", std::strerror(errno));
  return false;
}

bool save(const fs::path& path, const std::string& text) {
  try {
    write_file(path, text);
    return true;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "weft: {}\n", error.what());
    return false;
  }
}

class ExplainHook final : public ScriptHook {
 public:
  explicit ExplainHook(const CommandLine& command_line)
      : command_line_(command_line),
        explains_(command_line.command == CommandLine::Command::Explain),
        page_(anchored(command_line.html_path)),
        events_(anchored(command_line.options.profile)) {}

  std::string find_obstacle() override {
    for (const std::string& path : {command_line_.html_path, command_line_.options.profile}) {
      if (path.empty()) continue;
      std::error_code ignored;
      if (fs::equivalent(path, command_line_.script[0], ignored))
        return fmt::format("will not write over the script '{}'", printable(path));
      if (std::string obstacle = check_file(path); !obstacle.empty()) return obstacle;
    }
    if (!page_.empty() && page_.lexically_normal() == events_.lexically_normal())
      return "--html and --profile name the same file";
    return command_line_.emit_folder.empty() ? "" : check_folder(command_line_.emit_folder);
  }

  void before_script() override {
    const runtime::Group& world = runtime::find_group(0);
    const bool has_timeline = !page_.empty() || !events_.empty();
    Ledger& ledger =
        ledger_.emplace(world.place, has_timeline ? std::max(kSpanLimit / world.size(), kLeastSpanLimit) : 0, explains_);
    if (!command_line_.emit_folder.empty()) {
      emitter_.emplace(anchored(command_line_.emit_folder), world.size() > 1 ? fmt::format("rank{}.", world.place) : "");
    }
    frontend::compile_settings.options.inspector = &inspector_.emplace(ledger, emitter_ ? &*emitter_ : nullptr);
    watcher_ = watch_script(ledger);
    frontend::watcher = watcher_.get();
    runtime::offer_report([&ledger] { return to_json_text(ledger.close()); });
  }

  void after_script(int /*status*/) override {
    frontend::watcher = nullptr;
    frontend::compile_settings.options.inspector = nullptr;
    if (ledger_) ledger_->close();
  }

  int after_job(int status) override {
    if (!ledger_) return status;
    const bool is_whole = !emitter_ || emitter_->error().empty();
    if (!is_whole) fmt::print(stderr, "weft: {}\n", emitter_->error());
    const bool is_written = report(status);
    return status == 0 && !(is_whole && is_written) ? kUncaughtError : status;
  }

 private:
  void mention_late_options() const {
    for (const auto& [option, path] : {std::pair("--html", command_line_.html_path),
                                       {"--emit", command_line_.emit_folder},
                                       {"--profile", command_line_.options.profile}}) {
      const auto is_it = [name = std::string(option)](const std::string& word) { return word.substr(0, word.find('=')) == name; };
      if (!path.empty() || std::ranges::none_of(command_line_.script, is_it)) continue;
      fmt::print(stderr, "weft: {} follows the file, so it went to the script: Weft's options come before the file\n", option);
    }
  }

  bool report(int status) {
    const int rank_count = runtime::find_group(0).size();
    std::vector<Profile> profiles;
    if (rank_count == 1) profiles.push_back(ledger_->close());
    for (const std::string& text : runtime::gathered_reports()) profiles.push_back(from_json_text(text));
    if (profiles.empty()) return true;
    Profile profile = merge(std::move(profiles));
    profile.script = printable(command_line_.script[0]);
    profile.status = status;
    profile.rank_count = rank_count;
    const bool has_text = !explains_ || print(text_report(profile));
    if (explains_) mention_late_options();
    const bool has_events = events_.empty() || save(events_, trace_events(profile));
    return (page_.empty() || save(page_, html_page(std::move(profile)))) && has_text && has_events;
  }

  const CommandLine& command_line_;
  bool explains_;
  fs::path page_;
  fs::path events_;
  std::optional<Ledger> ledger_;
  std::optional<Emitter> emitter_;
  std::optional<GraphInspector> inspector_;
  std::unique_ptr<frontend::Watcher> watcher_;
};

}  // namespace
}  // namespace weft::explain

std::unique_ptr<weft::ScriptHook> weft::make_explain_hook(const CommandLine& command_line) {
  const bool is_wanted = command_line.command == CommandLine::Command::Explain || !command_line.options.profile.empty();
  return is_wanted ? std::make_unique<explain::ExplainHook>(command_line) : nullptr;
}
