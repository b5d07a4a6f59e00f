// The flags and the output that `run`, `predict`, `bisection` and `replay` share.
#pragma once

#include "scenarios/answer.hpp"

namespace tutti::scenarios {

/// Prints the results and the warnings, and writes the files.
void deliver(const Answer& whole, Format format);

struct Answering {
  Format format = Format::table;
  StudyOptions options;
  Outputs outputs;

  void declare(Flags& flags, bool traces = true);

  /// Prints the answer. After Ctrl-C it prints what was finished, and the process then ends by
  /// that signal, so that a script that called it stops too.
  void print_answer(const Scenario& scenario);
};

}  // namespace tutti::scenarios
