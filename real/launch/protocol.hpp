// What a launcher and its agents tell each other, over the agent's standard input and output.
// The job's token goes this way, so it is on no command line.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tutti::launch {

struct Message {
  enum class Kind : char {
    // To the agent. The end of its input tells it to kill its ranks.
    folder = 'f',    ///< the working directory
    variable = 'v',  ///< `NAME=value` for rank `number`, or with -1 for all
    terminal = 't',  ///< give ranks a terminal as their standard output
    start = 'r',     ///< start rank `number`
    signal = 's',    ///< send signal `number` to every rank
    // To the launcher.
    ready = 'h',
    out = 'o',     ///< a line of rank `number`
    err = 'e',     ///< likewise
    exited = 'x',  ///< rank `number` has ended; the text is waitpid's status
  };

  Kind kind = Kind::ready;
  int number = 0;
  std::string text{};
};

/// One line, with its end.
std::string encode(const Message& message);
/// Nothing for any other line, such as a login script's.
std::optional<Message> decode(std::string_view line);

}  // namespace tutti::launch
