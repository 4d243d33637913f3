// What runs the prompt's statements: this process, or several ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/values/class.h"
#include "lang/values/errors.h"

namespace weft::prompt {

struct Statement {
  std::string name;  // stands for the file in tracebacks
  std::string text;
};

struct Outcome {
  enum class Kind : uint8_t { Done, Failed, Interrupted, Exit };

  Kind kind = Kind::Done;
  int exit_status = 0;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Shows the statement's output and any error.
  virtual Outcome run(const Statement& statement) = 0;
  virtual std::vector<std::string> complete(const std::string& before_cursor) = 0;
};

class LocalEvaluator final : public Evaluator {
 public:
  explicit LocalEvaluator(bool is_colored);

  Outcome run(const Statement& statement) override;
  std::vector<std::string> complete(const std::string& before_cursor) override;

 private:
  lang::Module& main_;
  bool is_colored_;
};

// Writes what there is to say of `error` to standard error.
Outcome show_error(const lang::Ref<lang::Exception>& error, bool is_colored);

}  // namespace weft::prompt
