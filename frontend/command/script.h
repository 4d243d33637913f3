// Runs a program of the language from start to end, and turns the way it ended into an exit status.
#pragma once

#include <functional>

#include "frontend/command/hooks.h"
#include "lang/values/errors.h"

namespace weft {

// What `action` raised, or null.
lang::Ref<lang::Exception> attempt(const std::function<void()>& action);

// The exit status that an uncaught `error` makes. Adds what there is to say of it to `text`.
int judge_error(const lang::Ref<lang::Exception>& error, std::string& text);

// Starts the language and the tensor library, runs `program` between the hooks, and ends the job. After `become_rank`.
int run_program(const CommandLine& command_line, const ScriptHooks& hooks, const std::function<void()>& program);

}  // namespace weft
