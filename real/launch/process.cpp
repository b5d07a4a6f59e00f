#include "real/launch/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <tutti/error.hpp>

namespace tutti::launch {
namespace {

constexpr std::size_t max_line_length = std::size_t{16} << 20;

void place(int from, int to) {
  if (dup2(from, to) < 0 || fcntl(to, F_SETFD, 0) < 0) throw_system_error("cannot pass on a file");
}

// Where the machine has no terminal left, the pipe stays.
void replace_by_terminal(Pipe& pipe) {
  Descriptor reader{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  if (!reader || unlockpt(reader.get()) != 0) return;
  Descriptor writer{ioctl(reader.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)};
  termios mode{};
  if (!writer || tcgetattr(writer.get(), &mode) != 0) return;
  cfmakeraw(&mode);
  tcsetattr(writer.get(), TCSANOW, &mode);
  pipe.read = std::move(reader);
  pipe.write = std::move(writer);
}

[[noreturn]] void become(const ChildOptions& options, pid_t parent, int out, int err) {
  int status = 126;
  try {
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);

    const int extra = options.extra < 0 ? -1 : fcntl(options.extra, F_DUPFD_CLOEXEC, 4);
    place(options.input < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : options.input, 0);
    place(out, 1);
    place(err, 2);
    if (options.prepare) options.prepare();
    if (extra >= 0) place(extra, 3);
    if (options.dies_with_parent) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(1);
    }
    for (const std::string& setting : options.environment) {
      putenv(const_cast<char*>(setting.c_str()));
    }
    std::vector<char*> words;
    for (const std::string& word : options.command) {
      words.push_back(const_cast<char*>(word.c_str()));
    }
    words.push_back(nullptr);
    execvp(words[0], words.data());
    if (errno == ENOENT) status = 127;
    throw_system_error(fmt::format("cannot run '{}'", options.command[0]));
  } catch (const std::exception& error) {
    write_all(2, fmt::format("tutti: {}\n", error.what()));
  }
  _exit(status);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  read = Descriptor{ends[0]};
  write = Descriptor{ends[1]};
}

void throw_system_error(std::string_view what) {
  throw Error(fmt::format("{}: {}", what, std::strerror(errno)));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

LineReader::LineReader(Descriptor source) : source_(std::move(source)) {
  if (is_open()) fcntl(get(), F_SETFL, fcntl(get(), F_GETFL) | O_NONBLOCK);
}

bool LineReader::read(const Handler& on_line) {
  if (!is_open()) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(get(), buffer.data(), buffer.size());
  if (count <= 0) {
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) close(on_line);
    return false;
  }
  std::string_view rest{buffer.data(), static_cast<std::size_t>(count)};
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
    on_line(unfinished_.append(rest.substr(0, end)));
    unfinished_.clear();
    rest.remove_prefix(end + 1);
  }
  unfinished_ += rest;
  if (unfinished_.size() > max_line_length) on_line(std::exchange(unfinished_, {}));
  return true;
}

void LineReader::finish(const Handler& on_line) {
  // Past what a pipe or a terminal can hold, it would come from a writer that lives on.
  for (int reads = 0; reads < 256 && read(on_line);) ++reads;
  close(on_line);
}

void LineReader::close(const Handler& on_line) {
  source_ = Descriptor{};
  if (!unfinished_.empty()) on_line(std::exchange(unfinished_, {}));
}

SignalQueue::SignalQueue(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal != SIGCHLD && action.sa_handler == SIG_IGN) continue;  // as by nohup
    if (signal == SIGCHLD) std::signal(SIGCHLD, SIG_DFL);
    sigaddset(&set, signal);
  }
  sigaddset(&set, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &set, &former_mask_);
  queue_ = Descriptor{signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (get() < 0) throw_system_error("cannot wait for signals");
}

SignalQueue::~SignalQueue() {
  while (take() != 0) continue;
  pthread_sigmask(SIG_SETMASK, &former_mask_, nullptr);
}

int SignalQueue::take() {
  signalfd_siginfo info{};
  while (read(get(), &info, sizeof info) > 0) {
    if (info.ssi_signo != SIGPIPE) return static_cast<int>(info.ssi_signo);
  }
  return 0;
}

Child spawn(const ChildOptions& options) {
  Pipe out;
  Pipe err;
  if (options.to_terminal) replace_by_terminal(out);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("cannot start a process");
  if (pid == 0) become(options, parent, out.write.get(), err.write.get());
  return {pid, LineReader{std::move(out.read)}, LineReader{std::move(err.read)}};
}

int exit_status_of(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

std::string describe_exit(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

void raise_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace tutti::launch
