#include "runtime/collectives/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "runtime/collectives/groups.h"

namespace weft::runtime {
namespace {

std::string settings_of(const Exchange& exchange) {
  constexpr std::array kCombinations{"sum", "avg", "product", "max", "min"};
  switch (exchange.collective) {
    case Collective::AllReduce:
    case Collective::ReduceScatter:
      return fmt::format(" ({})", kCombinations.at(static_cast<size_t>(exchange.combination)));
    case Collective::Broadcast:
      return fmt::format(" (src={})", exchange.from);
    default:
      return "";
  }
}

// What differs between two calls, or null.
const char* difference(const Call& a, const Call& b) {
  const Collective collective = a.exchange.collective;
  if (!is_between_two(a) && collective != b.exchange.collective) return "which collective comes next";
  if ((a.gpu == 0) != (b.gpu == 0)) return "the device";
  if (a.dtype != b.dtype) return "the dtype";
  // As in PyTorch, a receiver may give the elements another shape.
  if (is_between_two(a)) return element_count(a) != element_count(b) ? "the size" : nullptr;
  if (a.exchange.combination != b.exchange.combination) return "the op";
  if (collective == Collective::Broadcast && a.exchange.from != b.exchange.from) return "the source";
  const int skipped = collective == Collective::AllToAll ? 1 : 0;
  return std::equal(a.sizes.begin() + skipped, a.sizes.end(), b.sizes.begin() + skipped, b.sizes.end()) ? nullptr : "the size";
}

std::optional<std::string> find_wrong_route(std::span<const Call> calls) {
  const Collective collective = calls[0].exchange.collective;
  if (collective != Collective::AllToAll && collective != Collective::Permute) return std::nullopt;
  const size_t count = calls.size();
  for (size_t from = 0; from < count; ++from) {
    const Call& sender = calls[from];
    if (collective == Collective::Permute) {
      const Call& receiver = calls[sender.exchange.to];
      if (static_cast<size_t>(receiver.exchange.from) == from) continue;
      return fmt::format("dst: rank {} sends to rank {}, which expects rank {}", sender.rank, receiver.rank,
                         calls[receiver.exchange.from].rank);
    }
    for (size_t to = 0; to < count; ++to) {
      const int64_t expected = calls[to].rows[count + from];
      if (sender.rows[to] == expected) continue;
      return fmt::format("the splits: rank {} sends {} rows to rank {}, which expects {}", sender.rank, sender.rows[to],
                         calls[to].rank, expected);
    }
  }
  return std::nullopt;
}

// One line for each set of ranks that made the same call.
std::string list_calls(std::span<const Call> calls) {
  std::vector<std::pair<std::string, std::vector<int>>> lines;
  const auto is_on_cpu = [](const Call& call) { return call.gpu == 0; };
  const bool has_cpu = std::ranges::any_of(calls, is_on_cpu);
  for (const Call& call : calls) {
    const std::string text = to_string(call) + (has_cpu && !is_on_cpu(call) ? ", on a GPU" : "");
    auto line = std::ranges::find(lines, text, [](const auto& other) { return other.first; });
    if (line == lines.end()) line = lines.insert(line, {text, {}});
    line->second.push_back(call.rank);
  }
  std::string list;
  for (const auto& [text, ranks] : lines) list += fmt::format("\n  {}: {}", name_ranks(ranks), text);
  return list;
}

}  // namespace

bool is_between_two(const Call& call) {
  return call.exchange.collective == Collective::Send || call.exchange.collective == Collective::Receive;
}

int64_t element_count(const Call& call) {
  return std::reduce(call.sizes.begin(), call.sizes.end(), int64_t{1}, std::multiplies());
}

Call describe_call(const Exchange& exchange, std::span<const View> inputs, const View& output) {
  const View& shown = exchange.collective == Collective::Receive ? output : inputs[0];
  Call call{
      .exchange = exchange, .dtype = shown.dtype, .rank = find_group(0).place, .sizes = {shown.sizes.begin(), shown.sizes.end()}};
  for (const View& number : inputs.subspan(1)) call.rows.push_back(load_int(number.data, number.dtype));
  return call;
}

std::string to_string(const Call& call) {
  std::string text = std::string(name_of(call.exchange.collective)) + settings_of(call.exchange);
  if (call.exchange.collective != Collective::Barrier) {
    text += fmt::format(" of {}[{}]", name_of(call.dtype), fmt::join(call.sizes, ", "));
  }
  return call.place.empty() ? text : text + " at " + call.place;
}

std::string name_ranks(std::span<const int> ranks) {
  if (ranks.size() == 1) return fmt::format("rank {}", ranks[0]);
  return fmt::format("ranks {} and {}", fmt::join(ranks.first(ranks.size() - 1), ", "), ranks.back());
}

std::optional<std::string> find_disagreement(std::span<const Call> calls) {
  std::optional<std::string> subject;
  for (const Call& call : calls.subspan(1)) {
    if (const char* found = difference(calls[0], call); found != nullptr && !subject) subject = found;
  }
  if (!subject) subject = find_wrong_route(calls);
  if (!subject) return std::nullopt;
  return fmt::format("the ranks disagree on {}{}", *subject, list_calls(calls));
}

}  // namespace weft::runtime
