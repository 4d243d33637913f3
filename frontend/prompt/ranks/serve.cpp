#include "frontend/prompt/ranks/serve.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "frontend/command/launcher.h"
#include "frontend/command/script.h"
#include "frontend/prompt/evaluator.h"
#include "frontend/prompt/ranks/channel.h"
#include "lang/vm/safe_points.h"
#include "runtime/collectives/groups.h"
#include "runtime/collectives/job.h"

namespace weft::prompt {
namespace {

struct Connection {
  int requests = -1;
  int replies = -1;
  bool is_colored = false;
};

Connection connect_to_prompt() {
  const char* setting = std::getenv(kPipesVariable);
  std::istringstream words(setting != nullptr ? setting : "");
  unsetenv(kPipesVariable);
  Connection connection;
  int prompt = 0;
  std::array<int, 4> ends{};
  words >> prompt >> connection.is_colored;
  for (int rank = 0; rank <= runtime::find_group(0).place; ++rank) words >> ends[0] >> ends[1] >> ends[2] >> ends[3];
  const auto open_end = [&](int end, int access) {
    const std::string path = fmt::format("/proc/{}/fd/{}", prompt, end);
    const int descriptor = open(path.c_str(), access | O_CLOEXEC);
    if (descriptor < 0) lang::raise_os_error(errno, path);
    return descriptor;
  };
  connection.requests = open_end(ends[0], O_RDONLY);
  connection.replies = open_end(ends[1], O_WRONLY);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO})
    redirect_output(descriptor, open_end(ends[1 + descriptor], O_WRONLY));
  return connection;
}

Outcome run_in_step(LocalEvaluator& evaluator, const std::string& request) {
  const size_t name_end = request.find('\n');
  Outcome outcome = evaluator.run({request.substr(0, name_end), request.substr(name_end + 1)});
  const std::optional<std::string> missed = runtime::end_statement();
  if (missed && outcome.kind == Outcome::Kind::Done) {
    write_all(STDERR_FILENO, fmt::format("DistError: {}\n", *missed));
    outcome.kind = Outcome::Kind::Failed;
  }
  return outcome;
}

}  // namespace

void serve_prompt() {
  const Connection connection = connect_to_prompt();
  LocalEvaluator evaluator(connection.is_colored);
  send_message(connection.replies, {Message::Kind::Ready, std::to_string(getpid())});
  while (true) {
    const std::optional<Message> request = receive_message(connection.requests);
    // A Ctrl-C that was meant for the previous statement.
    attempt(lang::check_interrupt);
    if (!request) return;
    if (request->kind == Message::Kind::Complete) {
      std::string names;
      for (const std::string& name : evaluator.complete(request->text)) names += name + '\n';
      send_message(connection.replies, {Message::Kind::Completions, names});
      continue;
    }
    send_message(connection.replies, {.kind = Message::Kind::Started});
    const Outcome outcome = run_in_step(evaluator, request->text);
    send_message(connection.replies,
                 {Message::Kind::Ended, {static_cast<char>(outcome.kind), static_cast<char>(outcome.exit_status)}});
  }
}

}  // namespace weft::prompt
