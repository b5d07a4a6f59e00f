// What a command's file needs. To add a command, copy cli/algorithms.cpp and add a line to
// cli/list.inc.
#pragma once

#include <string_view>

#include "scenarios/cli/support/output.hpp"

namespace tutti::scenarios {

class CommandLine;

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;  ///< one on each line
  /// Declares its flags, calls `parse`, and gives the exit status. An InputError that it throws
  /// becomes status 2, and any other exception status 1.
  int (*run)(CommandLine& line) = nullptr;
  std::string (*more_help)() = nullptr;  ///< paragraphs between the flags and the examples
};

/// Thrown by `parse` once it has printed the help.
struct HelpShown {};

class CommandLine : public Flags {
 public:
  CommandLine(const Command& command, std::vector<std::string> words)
      : command_(command), words_(std::move(words)) {}

  /// Declares a required argument that takes all words after `--`, or from the first word that is
  /// not a flag.
  void rest(std::string name, std::string help, std::vector<std::string>& into);

  /// Reads the flags in the order of their declaration. Throws InputError or HelpShown.
  void parse() const;

 private:
  std::string help() const;
  [[noreturn]] void refuse_extra(const std::string& word) const;

  Command command_;
  std::vector<std::string> words_;
  Flag rest_flag_;
  std::vector<std::string>* rest_ = nullptr;
};

}  // namespace tutti::scenarios
