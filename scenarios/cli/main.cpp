#include <fmt/core.h>

#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/distributed/distributed.hpp"
#include "scenarios/cli/support/cluster_help.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {

#define TUTTI_COMMAND_GROUP(title)
#define TUTTI_COMMAND(name) Command name##_command();
#include "scenarios/cli/list.inc"
#undef TUTTI_COMMAND
#undef TUTTI_COMMAND_GROUP

namespace {

struct CommandGroup {
  std::string_view title;
  std::vector<Command> commands{};
};

std::vector<CommandGroup> command_groups() {
  std::vector<CommandGroup> groups;
#define TUTTI_COMMAND_GROUP(title) groups.push_back({title});
#define TUTTI_COMMAND(name) groups.back().commands.push_back(name##_command());
#include "scenarios/cli/list.inc"
#undef TUTTI_COMMAND
#undef TUTTI_COMMAND_GROUP
  return groups;
}

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const CommandGroup& group : command_groups())
    commands.insert(commands.end(), group.commands.begin(), group.commands.end());
  return commands;
}

std::string overview() {
  std::string text =
      "tutti: prove, predict and run collective communication algorithms\n\n"
      "Usage: tutti COMMAND [FLAGS]\n";
  for (const auto& [title, commands] : command_groups()) {
    text += fmt::format("\n{}:\n", title);
    for (const Command& command : commands)
      text += wrapped(command.summary, fmt::format("  {:<12}", command.name));
  }
  return text + '\n' + cluster_kinds_help() +
         "\n'tutti COMMAND --help' lists a command's flags, and 'tutti cluster --help' the host's "
         "keys.\n\n"
         "Examples:\n"
         "  tutti run demo\n"
         "  tutti predict allreduce --cluster fat-tree:k=4,bandwidth=100Gbps\n";
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) throw InputError("name a command\n\n" + overview());
  if (words[0] == "--version") {
    print("tutti " TUTTI_VERSION "\n");
    return 0;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) {
      print(overview());
      return 0;
    }
    words = {words[1], "--help"};
  }
  std::vector<std::string_view> names;
  for (const Command& command : commands) names.push_back(command.name);
  const Command& command = commands[detail::index_of_name("command", words[0], names)];
  CommandLine line{command, {words.begin() + 1, words.end()}};
  const detail::InputGuard guard;
  const int status = command.run(line);
  if (status != 0 || !any_simulation_failed()) return status;
  warn("a worker process died, so some cases have no result");
  return 1;
}

}  // namespace
}  // namespace tutti::scenarios

int main(int count, char** words) {
  using namespace tutti::scenarios;
  try {
    return dispatch({words + 1, words + count});
  } catch (const HelpShown&) {
    return 0;
  } catch (const tutti::detail::EndedByRankZero&) {
    return 0;  // rank 0 says why, and its status is the job's
  } catch (const tutti::InputError& error) {
    warn(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    warn("out of memory");
    return 1;
  } catch (const std::exception& error) {
    warn(error.what());
    return 1;
  }
}
