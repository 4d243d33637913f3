// What a run did, as plain data. Each rank makes one, they are merged, and every report is written from the result.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace weft::explain {

// A place in the user's source. Its line is zero where there is none.
struct Site {
  std::string file;
  int line = 0;
  int column = 0;
  bool is_backward = false;  // the work is that line's gradient
  int weight = 1;            // how many of a fused kernel's ops come from it
};

// "file:line", and "file:line:column".
std::string describe_line(const Site& site);
std::string describe_column(const Site& site);

enum class Kind : uint8_t {
  Call,  // of a compiled function. The next three have its name and its site
  Guards,
  Tracing,
  Compiling,
  Graph,
  Kernel,
  Library,
  Eager,
  Collective,  // its start. Its Wait has its name, shape and sites
  Wait,
  Interpreter,
  Explaining,  // which no report counts
};

const char* name_of(Kind kind);

// The parts into which a run's time divides.
enum class Part : uint8_t { Graphs, Eager, Communication, Tracing, Compiling, Guards, Interpreter, None };

inline constexpr std::array kPartNames{"graphs", "eager ops", "communication", "tracing", "compiling", "guards", "interpreter"};
using PartTimes = std::array<double, kPartNames.size()>;

Part part_of(Kind kind);

using ActivityId = uint32_t;

// All the work of one kind, name, shape and sites, so that equal layers share one.
struct Activity {
  Kind kind = Kind::Kernel;
  std::string name;
  std::string shape;
  std::vector<Site> sites;  // the weightiest first

  int64_t calls = 0;
  double seconds = 0;
  double own_seconds = 0;  // less the activities inside it
  double longest = 0;
  int longest_rank = 0;
  double bytes = 0;
  double flops = 0;
};

// Finds activities by their identity.
class ActivityIndex {
 public:
  // Adds `activity`'s figures to those of its equal in `activities`, or else appends it.
  ActivityId add(const Activity& activity, std::vector<Activity>& activities);
  bool contains(const Activity& activity) const;

 private:
  std::unordered_map<std::string, ActivityId> ids_;
};

struct Finding {
  enum class Type : uint8_t { Break, Retrace, Fallback };

  Type type = Type::Break;
  ActivityId function = 0;
  std::string reason;
  std::string hint;
  Site site;
  int64_t count = 0;
  std::vector<int> ranks;
};

struct GraphStep {
  ActivityId activity = 0;
  std::vector<uint32_t> sources;  // the earlier steps whose results it reads
  double seconds = 0;
};

struct Graph {
  ActivityId function = 0;
  ActivityId activity = 0;
  int64_t op_count = 0;
  int64_t runs = 0;
  double seconds = 0;
  std::vector<GraphStep> steps;
  std::vector<int> ranks;
};

// One stretch of a timeline. Times are nanoseconds from its rank's start.
struct Span {
  // The depth of a collective from its start to the end of its wait, which does not nest with other spans.
  static constexpr int16_t kInFlight = -1;

  ActivityId activity = 0;
  int32_t step = -1;  // within the graph around it
  int16_t depth = 0;
  int64_t start = 0;
  int64_t duration = 0;
  int64_t memory = 0;  // the bytes in tensors at its end
};

struct Rank {
  int number = 0;
  int64_t start = 0;  // in nanoseconds: of the calendar, and after merging, since the first rank's
  PartTimes parts{};
  int64_t peak_bytes = 0;
  Site peak_site;
  int64_t resident_bytes = 0;
  std::vector<Span> spans;  // by their ends
  // The middle of a long run is left out of `spans`.
  int64_t spans_left_out = 0;
  int64_t gap_start = 0;
  int64_t gap_end = 0;

  double seconds() const;
};

struct Profile {
  std::string script;
  int status = 0;
  int rank_count = 1;
  std::vector<Rank> ranks;  // those that answered
  std::vector<Activity> activities;
  std::vector<Finding> findings;
  std::vector<Graph> graphs;
  int64_t findings_left_out = 0;
  int64_t graphs_left_out = 0;
  std::map<std::string, std::string> sources;  // the text of each file that a site names

  PartTimes parts() const;
  double seconds() const;
  // The activity of another kind that has the same name, shape and sites, or an empty one.
  const Activity& relative(const Activity& activity, Kind kind) const;
};

// Counts and times become sums over the ranks.
Profile merge(std::vector<Profile> profiles);

// In profile_json.cpp.
std::string to_json_text(const Profile& profile);
Profile from_json_text(const std::string& text);

}  // namespace weft::explain
