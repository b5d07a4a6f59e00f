#include "real/launch/agent.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <tutti/error.hpp>

#include "real/launch/process.hpp"
#include "real/launch/protocol.hpp"

namespace tutti::launch {
namespace {

using Kind = Message::Kind;

class Agent {
 public:
  explicit Agent(std::vector<std::string> command) : command_(std::move(command)) {
    // What a rank leaves behind then becomes a child of the agent, whatever its process group.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (std::getenv("TUTTI_AGENT_INPUT") != nullptr && fcntl(3, F_SETFD, FD_CLOEXEC) == 0) {
      input_ = Descriptor{3};
    }
    unsetenv("TUTTI_AGENT_INPUT");
    raise_file_limit();
  }
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  ~Agent() {
    signal_ranks(SIGKILL);
    do {
      std::ifstream children{fmt::format("/proc/self/task/{}/children", getpid())};
      if (!children) return;
      for (pid_t child = 0; children >> child;) kill(child, SIGKILL);
    } while (wait(nullptr) > 0);
  }

  void run() {
    report({Kind::ready});
    while (flush() && orders_.is_open()) {
      std::vector<pollfd> files{{orders_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}};
      for (const auto& [pid, rank] : ranks_) {
        files.push_back({rank.child.out.get(), POLLIN, 0});
        files.push_back({rank.child.err.get(), POLLIN, 0});
      }
      poll(files.data(), files.size(), -1);
      const pollfd* file = files.data() + 2;
      for (auto& [pid, rank] : ranks_) {
        if ((file++)->revents != 0) rank.child.out.read(reporter(Kind::out, rank.number));
        if ((file++)->revents != 0) rank.child.err.read(reporter(Kind::err, rank.number));
      }
      while (const int signal = signals_.take()) {
        if (signal != SIGCHLD) signal_ranks(signal);
      }
      reap();
      orders_.read([this](std::string_view line) { obey(line); });
    }
  }

 private:
  struct Running {
    int number = 0;
    Child child;
  };

  void obey(std::string_view line) {
    const std::optional<Message> order = decode(line);
    if (!order) throw Error("the agent got an order from another version of tutti");
    switch (order->kind) {
      case Kind::folder:
        if (chdir(order->text.c_str()) != 0) {
          throw_system_error(fmt::format("cannot enter '{}'", order->text));
        }
        break;
      case Kind::variable: variables_[order->number].push_back(order->text); break;
      case Kind::terminal: to_terminal_ = true; break;
      case Kind::start: start(order->number); break;
      case Kind::signal: signal_ranks(order->number); break;
      default: break;
    }
  }

  void start(int rank) {
    std::vector<std::string> environment = variables_[-1];
    environment.insert(environment.end(), variables_[rank].begin(), variables_[rank].end());
    Child child = spawn({.command = command_,
                         .environment = std::move(environment),
                         .input = rank == 0 ? input_.get() : -1,
                         .dies_with_parent = true,
                         .to_terminal = to_terminal_});
    const pid_t pid = child.pid;
    ranks_.emplace(pid, Running{rank, std::move(child)});
  }

  void signal_ranks(int signal) {
    for (const auto& [pid, rank] : ranks_) {
      // A child that was just forked has no group of its own yet.
      if (kill(-pid, signal) != 0) kill(pid, signal);
    }
  }

  void reap() {
    // Until a rank is reaped, the id of its group cannot be given to another process.
    for (siginfo_t info{};
         waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0; info = {}) {
      auto ended = ranks_.extract(info.si_pid);
      if (ended) kill(-info.si_pid, SIGKILL);
      int status = 0;
      waitpid(info.si_pid, &status, 0);
      if (!ended) continue;
      Running& rank = ended.mapped();
      rank.child.out.finish(reporter(Kind::out, rank.number));
      rank.child.err.finish(reporter(Kind::err, rank.number));
      report({Kind::exited, rank.number, std::to_string(status)});
    }
  }

  LineReader::Handler reporter(Kind kind, int rank) {
    return [this, kind, rank](std::string_view line) { report({kind, rank, std::string{line}}); };
  }
  void report(const Message& message) { reports_ += encode(message); }
  bool flush() { return write_all(1, std::exchange(reports_, {})); }

  std::vector<std::string> command_;
  Descriptor input_;
  bool to_terminal_ = false;
  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  LineReader orders_{Descriptor{fcntl(0, F_DUPFD_CLOEXEC, 4)}};
  std::string reports_;
  std::map<int, std::vector<std::string>> variables_;
  std::map<pid_t, Running> ranks_;
};

}  // namespace

void serve_as_agent(const std::vector<std::string>& command) { Agent{command}.run(); }

}  // namespace tutti::launch
