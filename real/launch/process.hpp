// Child processes, pipes and signals, for the launcher and its agents.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "real/net/descriptor.hpp"

namespace tutti::launch {

using real::Descriptor;

struct Pipe {
  Pipe();
  Descriptor read;
  Descriptor write;
};

/// Throws Error with `what` and errno's text.
[[noreturn]] void throw_system_error(std::string_view what);

/// False if the reader is gone.
bool write_all(int descriptor, std::string_view bytes);

/// Cuts what comes from a pipe into lines, without waiting. Only lines past 16 MiB are broken.
class LineReader {
 public:
  using Handler = std::function<void(std::string_view line)>;

  explicit LineReader(Descriptor source = Descriptor{});

  int get() const { return source_.get(); }
  bool is_open() const { return source_.get() >= 0; }
  /// Reads once, and says whether there was anything. At the end of the input it closes.
  bool read(const Handler& on_line);
  /// Reads what is there, hands over an unfinished line too, and closes.
  void finish(const Handler& on_line);

 private:
  void close(const Handler& on_line);

  Descriptor source_;
  std::string unfinished_;
};

/// While it lives, these signals are queued for `take` and SIGPIPE is ignored. One that was ignored
/// before stays so.
class SignalQueue {
 public:
  explicit SignalQueue(std::initializer_list<int> signals);
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue();

  int get() const { return queue_.get(); }
  /// The next signal, or 0.
  int take();

 private:
  Descriptor queue_;
  sigset_t former_mask_{};
};

struct ChildOptions {
  std::vector<std::string> command;
  std::vector<std::string> environment{};  ///< `NAME=value`, on top of this process's
  int input = -1;                          ///< -1 for /dev/null
  int extra = -1;                          ///< becomes descriptor 3
  bool dies_with_parent = false;
  bool to_terminal = false;  ///< gives it a terminal as standard output, so that it does not buffer
  /// Runs in the child, before the program. It may throw.
  std::function<void()> prepare{};
};

struct Child {
  pid_t pid = 0;  ///< of its session and process group too
  LineReader out{};
  LineReader err{};
};

/// If the program cannot be run, the child says so and exits with 127 or 126, as a shell does.
/// The caller must have no other thread.
Child spawn(const ChildOptions& options);

/// From waitpid's status: the status that a shell would give, and `exited with status 3`.
int exit_status_of(int wait_status);
std::string describe_exit(int wait_status);

/// Lifts the limit on open files as far as it is allowed.
void raise_file_limit();

}  // namespace tutti::launch
