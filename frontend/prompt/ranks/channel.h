// How the prompt and its ranks talk: over pipes that the prompt makes, and that each rank opens through /proc.
#pragma once

#include <optional>
#include <string>

namespace weft::prompt {

// Holds the prompt's process id, whether errors are coloured, and then for each rank the prompt's descriptors of its ends of
// the pipes for requests, replies, output and errors.
inline constexpr const char* kPipesVariable = "WEFT_PROMPT_PIPES";

struct Message {
  enum class Kind : uint8_t {
    // Requests.
    Run,       // the statement's name, a newline, and its text
    Complete,  // the text before the cursor
    // Replies.
    Ready,        // the rank's process id
    Started,      // from here on, a SIGINT stops the statement
    Ended,        // one byte for the Outcome's kind, and one for its exit status
    Completions,  // each followed by a newline
  };

  Kind kind;
  std::string text;
};

// Drops the message where the other side has gone.
void send_message(int descriptor, const Message& message);
// Waits for one. Nothing where the other side has gone.
std::optional<Message> receive_message(int descriptor);

// Goes on after a signal. False where the reader has gone.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace weft::prompt
