#include "frontend/explain/output/emit.h"

#include <fmt/core.h>

#include "frontend/explain/measuring/costs.h"
#include "frontend/explain/measuring/sites.h"
#include "frontend/explain/output/files.h"
#include "frontend/explain/wording.h"
#include "ir/graph/printer.h"
#include "jit/cpu/emit.h"
#include "jit/cuda/device_code.h"
#include "jit/cuda/emit.h"
#include "jit/debug.h"

namespace weft::explain {
namespace {

constexpr size_t kLongestName = 48;

// ASCII letters and digits, with one underscore for each run of anything else.
std::string file_name_for(std::string_view text) {
  std::string name;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  name.resize(std::min(name.size(), kLongestName));
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? "function" : name;
}

std::string describe_source(lang::SourcePlace place) {
  const Site site = Sites().at(place);
  return describe_line(site) + (site.is_backward ? " (backward)" : "");
}

// The steps of one graph that have the same code.
struct KernelFile {
  std::string name;
  std::string title;
  std::string cuda;
  int uses = 0;
  std::set<lang::SourcePlace> places;

  // A line of source stands in backquotes, since a backslash at its end would draw the next line into a C++ comment.
  std::string heading(std::string_view mark) const {
    std::string text = fmt::format("{} {}, used {}\n", mark, title, format_count(uses, "time"));
    std::set<std::string> shown;
    for (const lang::SourcePlace place : places) {
      if (place == 0) continue;
      const std::string line = fmt::format("{} {}: `{}`\n", mark, describe_source(place), shortened(line_at(place), 200));
      if (shown.insert(line).second) text += line;
    }
    return text + "\n";
  }
};

// The JIT tells LLVM its target apart from the text, and other tools need it there.
std::string with_target(std::string module) {
  const std::string attribute = fmt::format(R"("target-features"="{}" )", features_of(runtime::vector_level()));
  module.insert(module.find("{\n", module.find("define ")), attribute);
  return "target triple = \"x86_64-unknown-linux-gnu\"\n\n" + module;
}

std::string list_nodes(const ir::Graph& graph) {
  std::string text;
  std::string previous;
  size_t next_node = 0;
  const std::string listing = to_string(graph);
  for (size_t start = 0, line = 0; start < listing.size(); ++line) {
    // The listing has one line for each input, and then one for each node.
    if (line >= graph.inputs.size() && next_node < graph.nodes.size()) {
      const lang::SourcePlace place = graph.nodes[next_node++]->source;
      const std::string source =
          place == 0 ? "" : fmt::format("  # {}: `{}`\n", describe_source(place), shortened(line_at(place), 200));
      if (source != previous) text += previous = source;
    }
    const size_t end = listing.find('\n', start) + 1;
    text.append(listing, start, end - start);
    start = end;
  }
  return text;
}

}  // namespace

Emitter::Emitter(std::filesystem::path folder, std::string prefix) : folder_(std::move(folder)), prefix_(std::move(prefix)) {
  // Where this fails, so does the first write.
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
}

void Emitter::emit(ActivityId function, const std::string& name, int number, const ir::Graph& graph,
                   std::span<const jit::Step> steps) {
  const std::string stem = fmt::format("{}{}.graph{}", prefix_, stem_of(function, name), number);
  std::string text = fmt::format("# {} graph {}, after the passes\n{}\n# Its steps, in order\n", name, number, list_nodes(graph));
  std::map<std::string, KernelFile> kernels;  // by their LLVM IR
  for (const jit::Step& step : steps) {
    if (step.node == nullptr) {
      KernelFile& file = kernels[jit::emit_kernel(step.kernel, runtime::vector_level()).text];
      if (file.uses++ == 0) {
        const Activity activity = describe_step(step);
        file.name = fmt::format("{}.kernel{:03}.{}", stem, kernels.size(), file_name_for(activity.name));
        file.title = fmt::format("{} graph {}: {} over {}", name, number, activity.name, activity.shape);
        file.cuda = jit::self_contained(jit::emit_cuda_kernel(step.kernel).text);
      }
      for (const ir::Node* node : step.members) file.places.insert(node->source);
      text += file.name + ": ";
    }
    text += to_string(step) + "\n";
  }
  write(stem + ".txt", text);
  for (const auto& [llvm, file] : kernels) {
    write(file.name + ".ll", file.heading(";") + with_target(llvm));
    write(file.name + ".cu", file.heading("//") + file.cuda);
  }
}

// A second function of one name is NAME-2.
const std::string& Emitter::stem_of(ActivityId function, const std::string& name) {
  const auto [entry, is_new] = stems_.try_emplace(function, file_name_for(name));
  for (int copy = 2; is_new && !taken_stems_.insert(entry->second).second; ++copy) {
    entry->second = fmt::format("{}-{}", file_name_for(name), copy);
  }
  return entry->second;
}

void Emitter::write(const std::string& name, std::string_view text) {
  try {
    write_file(folder_ / name, text);
  } catch (const std::runtime_error& error) {
    if (error_.empty()) error_ = error.what();
  }
}

}  // namespace weft::explain
