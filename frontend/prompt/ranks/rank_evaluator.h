// The prompt's side of `weft repl -n N`: starts the ranks, gives each statement to all, and shows what they print.
#pragma once

#include <sys/types.h>

#include "frontend/prompt/evaluator.h"
#include "frontend/prompt/ranks/channel.h"
#include "frontend/prompt/ranks/labelled_output.h"

namespace weft::prompt {

// The ranks never see the terminal. They are under a child of this process, which ends them if this one dies.
class RankEvaluator final : public Evaluator {
 public:
  // Throws std::system_error.
  RankEvaluator(int count, const std::vector<std::string>& words);

  // False if the ranks could not start.
  bool wait_until_ready();
  Outcome run(const Statement& statement) override;
  std::vector<std::string> complete(const std::string& before_cursor) override;
  // Ends the ranks, and returns their job's exit status.
  int finish();

 private:
  struct Rank {
    // This process's ends of the pipes, or -1. Where it has one place for both, errors come with the output, in their order.
    int requests = -1;
    int replies = -1;
    int output = -1;
    int errors = -1;
    pid_t process = 0;
    // Since the latest request.
    std::optional<Message> reply;
    bool owes_interrupt = false;

    bool has_replied(Message::Kind kind) const { return reply && reply->kind == kind; }
  };

  std::string make_pipes();
  void close_far_ends();
  bool is_job_over();
  bool is_job_broken();
  bool listen(int milliseconds);
  bool wait_for_all(Message::Kind kind);
  void pass_on_interrupt();
  void show_all_output();
  Outcome joint_outcome() const;

  std::vector<Rank> ranks_;
  // The ranks' ends, until they have opened them.
  std::vector<int> far_ends_;
  pid_t launcher_ = 0;
  std::optional<int> job_status_;
  LabelledOutput output_;
};

}  // namespace weft::prompt
