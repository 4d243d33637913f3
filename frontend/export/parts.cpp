#include "frontend/export/parts.h"

#include <algorithm>

#include "frontend/export/state_blocks.h"
#include "jit/cache/cubin_cache.h"
#include "jit/planning/programs.h"
#include "lang/vm/safe_points.h"
#include "runtime/collectives/gpu_communicator.h"
#include "runtime/collectives/groups.h"
#include "runtime/cuda/gpu.h"

namespace weft::frontend {
namespace {

namespace library = runtime::library;
namespace plan = runtime::plan;

// Tests that no argument's size enters always go the same way, and are left out.
std::vector<library::SizeTest> list_tests(const TracedEntry& traced) {
  std::vector<std::set<size_t>> origins(traced.gathered.scalars.size());
  for (size_t i = 0; i < traced.dynamic_sizes.size(); ++i) origins[traced.dynamic_sizes[i].slot] = {i};
  for (const runtime::ScalarInstruction& instruction : traced.guards.scalar_code) {
    for (const uint32_t operand : instruction.operands)
      origins[instruction.result].insert(origins[operand].begin(), origins[operand].end());
  }
  std::vector<library::SizeTest> tests;
  for (size_t i = 0; i < traced.guards.conditions.size(); ++i) {
    const uint32_t slot = traced.guards.conditions[i];
    const lang::SourcePlace place = traced.guards.condition_places[i];
    if (origins[slot].empty()) continue;
    tests.push_back({slot, {}, lang::describe_place(place != 0 ? place : traced.entry->place)});
    for (const size_t size : origins[slot]) tests.back().sizes.push_back(traced.dynamic_sizes[size]);
  }
  return tests;
}

std::vector<library::Parameter> list_parameters(const TracedEntry& traced) {
  std::vector<library::Parameter> parameters;
  for (const Tensor& example : traced.entry->examples) {
    parameters.push_back({traced.entry->parameter_names[parameters.size()], example.dtype(), example.device(), {}});
    for (const Size& size : example.sizes()) parameters.back().sizes.push_back(size.constant());
  }
  for (const library::DynamicSize& size : traced.dynamic_sizes) parameters[size.argument].sizes[size.dim] = library::kDynamicSize;
  return parameters;
}

class Assembly {
 public:
  explicit Assembly(Survey& survey) : survey_(survey), state_(survey) {
    parts.contents = state_.contents;
    description().blocks = state_.blocks;
    description().vector_level = runtime::vector_level();
    for (const Phase& phase : survey.phases) description().phases.push_back(number_of(phase));
    for (const library::StateBlock& block : state_.blocks) need(block.device);
  }

  void add(const Export& entry) {
    library::Entry& described = description().entries.emplace_back();
    const TracedEntry* first = nullptr;
    for (const auto& traced : survey_.traces) {
      if (traced->entry != &entry) continue;
      if (first == nullptr) {
        first = traced.get();
        described = {entry.name, list_parameters(*first), first->results.size(), first->returns_tuple, {}};
      }
      if (!has_same_interface(*traced, *first)) {
        raise_at(entry.place, lang::error_class(lang::Error::TypeError),
                 entry.name + " must take the same sizes and return as many tensors, whichever gradients there are");
      }
      described.variants.push_back(compile(*traced));
      lang::check_interrupt();
    }
    for (const library::Parameter& parameter : described.parameters) need(parameter.device);
  }

  void add_cubins() {
    for (const auto& [architecture, set] : programs_) {
      const std::vector<std::string> programs(set.begin(), set.end());
      jit::prepare_cubins(programs, architecture);
      for (const std::string& program : programs) {
        description().cubins.push_back({program, architecture, jit::obtain_cubin(program, architecture)});
      }
    }
  }

  jit::LibraryParts parts;

 private:
  library::Description& description() { return parts.description; }

  // It depends on names alone, so that a saved file means the same to another build.
  int64_t number_of(const Phase& phase) const {
    uint64_t sum = 0;
    for (size_t i = 0; i < phase.size(); ++i) {
      uint64_t hash = 0;
      for (const unsigned char c : survey_.paths.name_of(survey_.shape.gradients[i].location))
        hash = runtime::extend_name(hash, c);
      sum += phase[i] ? hash : 0;
    }
    return static_cast<int64_t>(sum);
  }

  library::Variant compile(TracedEntry& traced) {
    library::Variant variant{.phase = number_of(traced.phase),
                             .next_phase = number_of(traced.changes.next_phase),
                             .initial_slots = traced.gathered.scalars,
                             .dynamic_sizes = traced.dynamic_sizes,
                             .scalar_code = traced.guards.scalar_code,
                             .tests = list_tests(traced),
                             .scalar_inputs = traced.scalar_inputs,
                             .results = traced.results};
    for (const TracedEntry::Input& input : traced.inputs) variant.inputs.push_back(place_of(input, traced.arguments));
    const std::unique_ptr<jit::CompiledGraph> graph = jit::compile(traced.graph, {});
    variant.plan = graph->plan();
    variant.plan.kernels.clear();
    for (const std::string& text : graph->kernel_texts()) {
      const auto [kernel, is_new] = kernel_numbers_.try_emplace(text, parts.kernel_texts.size());
      if (is_new) parts.kernel_texts.push_back(text);
      variant.kernels.push_back(kernel->second);
    }
    for (const plan::Step& step : variant.plan.steps) add_source(step.source, traced.late_errors);
    description().world.communicates |= variant.plan.transfer_count > 0;
    for (const plan::GpuUse& use : variant.plan.gpus) {
      std::set<std::string>& programs = programs_[need(use.device)];
      for (std::string& program : jit::list_programs(variant.plan)) programs.insert(std::move(program));
      for (const plan::Step& step : variant.plan.steps) {
        const auto* start = std::get_if<plan::Start>(&step.action);
        if (start == nullptr || start->device != use.device) continue;
        for (std::string& program :
             runtime::programs_for_exchange(start->call.operation.exchange, start->call.outputs[0].dtype, use.device)) {
          programs.insert(std::move(program));
        }
      }
    }
    return variant;
  }

  library::Input place_of(const TracedEntry::Input& input, const Tensors& arguments) const {
    for (size_t i = 0; i < arguments.size() && (input.is_read || input.is_written); ++i) {
      if (arguments[i].geometry().storage == input.storage) return {library::Input::Kind::Argument, i, 0, input.is_written};
    }
    return state_.place_of(input);
  }

  void add_source(int64_t source, const std::vector<LateError>& errors) {
    if (source == 0 || !sources_.insert(source).second) return;
    const auto error = std::ranges::find(errors, source, &LateError::place);
    description().sources.push_back({source, lang::describe_place(source), error != errors.end() ? error->cause : ""});
  }

  // For a GPU, returns its architecture.
  int need(Device device) {
    if (device.type != DeviceType::Cuda) return 0;
    const int architecture = runtime::cuda::gpu(device.index).properties().architecture;
    std::vector<library::GpuNeed>& gpus = description().gpus;
    if (std::ranges::count(gpus, int{device.index}, &library::GpuNeed::index) == 0) gpus.push_back({device.index, architecture});
    return architecture;
  }

  Survey& survey_;
  StateBlocks state_;
  std::unordered_map<std::string, uint32_t> kernel_numbers_;
  std::set<int64_t> sources_;
  std::map<int, std::set<std::string>> programs_;
};

}  // namespace

jit::LibraryParts compile_entries(std::span<const Export> entries, Survey& survey) {
  Assembly assembly(survey);
  for (const Export& entry : entries) assembly.add(entry);
  assembly.add_cubins();
  return std::move(assembly.parts);
}

}  // namespace weft::frontend
