#include "frontend/explain/measuring/script_watcher.h"

#include <algorithm>

#include "frontend/explain/measuring/costs.h"
#include "frontend/explain/wording.h"
#include "frontend/tracing/pieces/breaks.h"
#include "runtime/cuda/gpu.h"

namespace weft::explain {
namespace {

using runtime::Operation;
using runtime::View;

constexpr size_t kFindingLimit = 1000;
constexpr size_t kFunctionLimit = 2000;
// Beyond this many, the shapes that one op meets at one place are counted together.
constexpr size_t kShapeLimit = 8;

void finish_work_on(runtime::Device device) {
  if (device.type == runtime::DeviceType::Cuda) runtime::cuda::gpu(device.index).synchronize();
}

class WatchedTransfer final : public runtime::Transfer {
 public:
  struct Flight {
    ActivityId collective;
    ActivityId wait;
    Work work;
    runtime::Device device;
    Clock::time_point start;
  };

  WatchedTransfer(Ledger& ledger, const Flight& flight, std::unique_ptr<runtime::Transfer> transfer)
      : ledger_(ledger), flight_(flight), transfer_(std::move(transfer)) {}

  void wait() override {
    {
      const Timed timed(ledger_, flight_.wait, flight_.work);
      transfer_->wait();
      finish_work_on(flight_.device);
    }
    ledger_.record_flight(flight_.collective, flight_.start);
  }

 private:
  Ledger& ledger_;
  Flight flight_;
  std::unique_ptr<runtime::Transfer> transfer_;
};

// An eager op's views, as a graph would have them.
class Operands {
 public:
  Operands(std::span<const View> inputs, std::span<const View> outputs) : input_count_(inputs.size()) {
    for (const View& view : inputs) add(view);
    for (const View& view : outputs) add(view);
  }

  std::span<const ir::Operand> inputs() const { return std::span(operands_).first(input_count_); }
  std::span<const ir::Operand> outputs() const { return std::span(operands_).subspan(input_count_); }
  uint64_t digest() const { return digest_; }

  Work work(const Operation& operation) const {
    const Cost cost = cost_of(operation, inputs(), outputs());
    return {.bytes = cost.bytes.constant(), .flops = cost.flops.constant()};
  }

 private:
  void add(const View& view) {
    ir::Operand& operand = operands_.emplace_back();
    operand.dtype = view.dtype;
    operand.layout.sizes.assign(view.sizes.begin(), view.sizes.end());
    operand.layout.strides.assign(view.strides.begin(), view.strides.end());
    mix(static_cast<uint64_t>(view.dtype));
    for (const int64_t size : view.sizes) mix(size);
  }

  void mix(uint64_t part) { digest_ = (std::rotl(digest_, 23) ^ (part + 1)) * 0x9E3779B97F4A7C15; }

  absl::InlinedVector<ir::Operand, 4> operands_;
  size_t input_count_;
  uint64_t digest_ = 0;
};

class ScriptWatcher final : public frontend::Watcher {
 public:
  explicit ScriptWatcher(Ledger& ledger) : ledger_(ledger) {}

  void begin(const frontend::FunctionLabel& call) override { ledger_.begin(identify(call)); }

  void begin(Phase phase) override {
    constexpr std::array kKinds{Kind::Guards, Kind::Tracing, Kind::Compiling};
    const Kind kind = kKinds.at(static_cast<size_t>(phase));
    const auto [entry, is_new] = phases_.try_emplace({function(), kind});
    if (is_new) {
      const Activity& call = ledger_.profile.activities[entry->first.first];
      entry->second = ledger_.identify({.kind = kind, .name = call.name, .sites = call.sites});
    }
    ledger_.begin(entry->second);
  }

  void end() override { ledger_.end(); }

  void note_break(const frontend::Break& cause) override { note(Finding::Type::Break, cause.reason, cause.hint(), cause.place); }
  void note_retrace(const std::string& failed_guard, int64_t place) override {
    note(Finding::Type::Retrace, failed_guard, "", place);
  }
  void note_fallback(const std::string& reason, const char* hint, int64_t place) override {
    note(Finding::Type::Fallback, reason, hint, place);
  }

  void run_primitive(const Operation& operation, std::span<const View> inputs, std::span<const View> outputs) override {
    const Operands operands(inputs, outputs);
    const Timed timed(ledger_, identify(Kind::Eager, operation, operands, place_of_work()), operands.work(operation));
    runtime::run_primitive(operation, inputs, outputs);
    finish_work_on(outputs.empty() ? inputs[0].device : outputs[0].device);
  }

  std::unique_ptr<runtime::Transfer> start_collective(const runtime::Exchange& exchange, std::span<const View> inputs,
                                                      const View& output, int64_t place) override {
    const Operation operation{.primitive = runtime::Primitive::Collective, .exchange = exchange};
    const Operands operands(inputs, {&output, 1});
    const WatchedTransfer::Flight flight{identify(Kind::Collective, operation, operands, place),
                                         identify(Kind::Wait, operation, operands, place), operands.work(operation),
                                         output.device, Clock::now()};
    const Timed timed(ledger_, flight.collective, flight.work);
    return std::make_unique<WatchedTransfer>(ledger_, flight,
                                             runtime::communicator(output.device).start(exchange, inputs, output, place));
  }

  int64_t place_of_work() const override {
    return forward_place != 0 ? backward_place(forward_place) : lang::current_user_place();
  }

 private:
  // A graph that `weft build` traces belongs to no call.
  ActivityId function() { return ledger_.calls.empty() ? identify({.name = "others"}) : ledger_.calls.back(); }

  ActivityId identify(const frontend::FunctionLabel& call) {
    const auto known = functions_.find(std::tie(call.place, call.name));
    if (known != functions_.end()) return known->second;
    const ActivityId id =
        ledger_.identify({.kind = Kind::Call, .name = printable(call.name), .sites = {ledger_.sites.at(call.place)}});
    if (functions_.size() < kFunctionLimit) functions_[{call.place, call.name}] = id;
    return id;
  }

  ActivityId identify(Kind kind, const Operation& operation, const Operands& operands, int64_t place) {
    const std::string_view name = name_of(operation);
    auto& shapes = ops_[{place, kind, name.data()}];
    const auto known = std::ranges::find(shapes, operands.digest(), &std::pair<uint64_t, ActivityId>::first);
    if (known != shapes.end()) return known->second;
    if (shapes.size() > kShapeLimit) return shapes.back().second;
    const std::string shape =
        shapes.size() < kShapeLimit ? describe_shape(operation, operands.inputs(), operands.outputs()) : "other shapes";
    Activity activity{.kind = kind, .name = std::string(name), .shape = shape};
    if (place != 0) activity.sites.push_back(ledger_.sites.at(place));
    return shapes.emplace_back(operands.digest(), ledger_.identify(activity)).second;
  }

  void note(Finding::Type type, const std::string& reason, const char* hint, int64_t place) {
    Profile& profile = ledger_.profile;
    const ActivityId caller = function();
    if (const auto known = findings_.find(std::tie(place, type, caller, reason)); known != findings_.end()) {
      ++profile.findings[known->second].count;
    } else if (findings_.size() == kFindingLimit) {
      ++profile.findings_left_out;
    } else {
      findings_[{place, type, caller, reason}] = profile.findings.size();
      profile.findings.push_back({type, caller, printable(reason), hint, ledger_.sites.at(place), 1, {profile.ranks[0].number}});
    }
  }

  Ledger& ledger_;
  std::map<std::tuple<int64_t, std::string>, ActivityId, std::less<>> functions_;
  std::map<std::pair<ActivityId, Kind>, ActivityId> phases_;
  std::map<std::tuple<int64_t, Kind, const void*>, std::vector<std::pair<uint64_t, ActivityId>>> ops_;
  std::map<std::tuple<int64_t, Finding::Type, ActivityId, std::string>, size_t, std::less<>> findings_;
};

}  // namespace

std::unique_ptr<frontend::Watcher> watch_script(Ledger& ledger) { return std::make_unique<ScriptWatcher>(ledger); }

}  // namespace weft::explain
