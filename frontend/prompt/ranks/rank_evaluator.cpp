#include "frontend/prompt/ranks/rank_evaluator.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>

#include "frontend/command/launcher.h"
#include "frontend/command/script.h"
#include "frontend/prompt/line_editor.h"
#include "lang/bytecode/code.h"
#include "lang/vm/safe_points.h"

namespace weft::prompt {
namespace {

// In milliseconds: how often a wait looks for what no pipe tells of.
constexpr int kTick = 50;

int checked(int result, const char* step) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), step);
  return result;
}

void close_end(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

bool has_one_place_for_output_and_errors() {
  struct stat output{};
  struct stat errors{};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
         output.st_ino == errors.st_ino;
}

bool was_interrupted() { return static_cast<bool>(attempt(lang::check_interrupt)); }

// In a session of its own, so that the terminal's keys reach only the prompt.
[[noreturn]] void become_launcher(pid_t prompt, int count, const std::vector<std::string>& words) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != prompt) _exit(kUncaughtError);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);
  _exit(launch_ranks(count, words));
}

}  // namespace

RankEvaluator::RankEvaluator(int count, const std::vector<std::string>& words) : ranks_(count), output_(count) {
  const pid_t prompt = getpid();
  setenv(kPipesVariable, fmt::format("{} {:d}{}", prompt, takes_color(STDERR_FILENO), make_pipes()).c_str(), 1);
  // Ignoring it would discard the launcher's status.
  std::signal(SIGCHLD, SIG_DFL);
  launcher_ = checked(fork(), "fork");
  if (launcher_ == 0) become_launcher(prompt, count, words);
}

// Returns the far ends, as kPipesVariable lists them.
std::string RankEvaluator::make_pipes() {
  std::string list;
  const auto make_pipe = [&](size_t near) {
    std::array<int, 2> ends{};
    checked(pipe(ends.data()), "pipe");
    far_ends_.push_back(ends[1 - near]);
    return ends[near];
  };
  const auto listed = [&](int near_end) {
    list += fmt::format(" {}", far_ends_.back());
    return near_end;
  };
  for (Rank& rank : ranks_) {
    rank.requests = listed(make_pipe(1));
    rank.replies = listed(make_pipe(0));
    rank.output = listed(make_pipe(0));
    rank.errors = listed(has_one_place_for_output_and_errors() ? -1 : make_pipe(0));
  }
  return list;
}

void RankEvaluator::close_far_ends() {
  for (int& end : far_ends_) close_end(end);
}

bool RankEvaluator::wait_until_ready() {
  const bool is_ready = wait_for_all(Message::Kind::Ready);
  close_far_ends();
  if (!is_ready) return false;
  for (Rank& rank : ranks_) rank.process = std::stoi(rank.reply->text);
  return true;
}

bool RankEvaluator::is_job_over() {
  int status = 0;
  if (!job_status_ && waitpid(launcher_, &status, WNOHANG) == launcher_) {
    job_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : kUncaughtError;
  }
  return job_status_.has_value();
}

bool RankEvaluator::is_job_broken() {
  return is_job_over() || std::ranges::any_of(ranks_, [](const Rank& rank) { return rank.replies < 0; });
}

// Takes in what the ranks have sent. False if that is nothing.
bool RankEvaluator::listen(int milliseconds) {
  std::vector<pollfd> pipes;
  for (const Rank& rank : ranks_) {
    for (const int descriptor : {rank.output, rank.errors, rank.replies}) pipes.push_back({.fd = descriptor, .events = POLLIN});
  }
  const bool has_news = poll(pipes.data(), pipes.size(), milliseconds) != 0;
  std::array<char, 1 << 16> block;
  auto next = pipes.begin();
  for (int number = 0; Rank & rank : ranks_) {
    for (const auto& [end, target] : {std::pair(&rank.output, STDOUT_FILENO), std::pair(&rank.errors, STDERR_FILENO)}) {
      const ssize_t count = (next++)->revents != 0 ? read(*end, block.data(), block.size()) : -1;
      if (count > 0) output_.add(number, target, {block.data(), static_cast<size_t>(count)});
      if (count == 0) close_end(*end);
    }
    if ((next++)->revents != 0 && !(rank.reply = receive_message(rank.replies))) close_end(rank.replies);
    ++number;
  }
  output_.show_overdue();
  return has_news;
}

// False if the job ended first.
bool RankEvaluator::wait_for_all(Message::Kind kind) {
  while (!std::ranges::all_of(ranks_, [&](const Rank& rank) { return rank.has_replied(kind); })) {
    if (is_job_broken() || output_.has_reader_left()) return false;
    listen(kTick);
    pass_on_interrupt();
  }
  return true;
}

// While the ranks start or end, Ctrl-C ends the job.
void RankEvaluator::pass_on_interrupt() {
  const bool is_asked = was_interrupted();
  if (is_asked && (ranks_[0].process == 0 || ranks_[0].requests < 0) && !is_job_over()) kill(launcher_, SIGINT);
  for (Rank& rank : ranks_) {
    rank.owes_interrupt |= is_asked;
    if (rank.has_replied(Message::Kind::Started) && std::exchange(rank.owes_interrupt, false)) kill(rank.process, SIGINT);
  }
}

void RankEvaluator::show_all_output() {
  while (listen(0)) continue;
  output_.show_all();
}

Outcome RankEvaluator::run(const Statement& statement) {
  // A syntax error is the same on all ranks, so it is shown once.
  if (const auto error = attempt([&] { lang::compile_module(lang::SourceFile::add(statement.name, statement.text, false)); })) {
    return show_error(error, takes_color(STDERR_FILENO));
  }
  for (Rank& rank : ranks_) {
    rank.reply.reset();
    rank.owes_interrupt = false;
    send_message(rank.requests, {Message::Kind::Run, statement.name + '\n' + statement.text});
  }
  if (!wait_for_all(Message::Kind::Ended)) return {Outcome::Kind::Exit};
  show_all_output();
  return output_.has_reader_left() ? Outcome{Outcome::Kind::Exit} : joint_outcome();
}

// The gravest of the ranks' outcomes.
Outcome RankEvaluator::joint_outcome() const {
  Outcome outcome;
  for (const Rank& rank : ranks_) {
    outcome.kind = std::max(outcome.kind, static_cast<Outcome::Kind>(rank.reply->text[0]));
    if (outcome.exit_status == 0) outcome.exit_status = static_cast<uint8_t>(rank.reply->text[1]);
  }
  return outcome;
}

std::vector<std::string> RankEvaluator::complete(const std::string& before_cursor) {
  send_message(ranks_[0].requests, {Message::Kind::Complete, before_cursor});
  std::istringstream lines(receive_message(ranks_[0].replies).value_or(Message{}).text);
  return {std::istream_iterator<std::string>(lines), {}};
}

int RankEvaluator::finish() {
  for (Rank& rank : ranks_) close_end(rank.requests);
  if (output_.has_reader_left() && !is_job_over()) kill(launcher_, SIGTERM);
  while (!is_job_over()) {
    listen(kTick);
    pass_on_interrupt();
  }
  show_all_output();
  return output_.has_reader_left() ? kUncaughtError : *job_status_;
}

}  // namespace weft::prompt
