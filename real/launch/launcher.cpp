#include "real/launch/launcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "real/common/roster.hpp"
#include "real/launch/hosts.hpp"
#include "real/launch/outcome.hpp"
#include "real/launch/process.hpp"
#include "real/launch/protocol.hpp"
#include "real/net/address.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::launch {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Message::Kind;
using real::JobEvent;
using namespace std::chrono_literals;

// After a failure, the other ranks get this long to report it themselves.
constexpr auto time_to_report = 2s;
constexpr auto time_to_clean_up = 3s;
constexpr auto time_to_die = 2s;
constexpr int tick_milliseconds = 50;

// The launcher's own TUTTI_ variables apply to the job, but not those that describe one rank.
std::vector<std::string> inherited_settings() {
  std::vector<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (setting.starts_with("TUTTI_") && !setting.starts_with("TUTTI_LOCATION=")) {
      settings.emplace_back(setting);
    }
  }
  return settings;
}

class Launcher {
 public:
  explicit Launcher(const LaunchPlan& plan) : plan_(plan) {
    for (const Host& host : plan.hosts) {
      for (const Rank rank : host.ranks) host_of_[rank] = &host;
      running_.insert(host.ranks.begin(), host.ranks.end());
    }
  }
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  ~Launcher() {
    for (Agent& agent : agents_) agent.orders = Descriptor{};
    const auto deadline = Clock::now() + time_to_die;
    for (const Agent& agent : agents_) {
      while (agent.child.pid != 0 && waitpid(agent.child.pid, nullptr, WNOHANG) == 0) {
        if (Clock::now() > deadline) kill(-agent.child.pid, SIGKILL);
        poll(nullptr, 0, 1);
      }
    }
  }

  int run() {
    const MeetingPoint point = meeting_point_of(plan_);
    for (const Host& host : plan_.hosts) start_agent(host);
    const std::string token = real::random_token();
    const auto keep = [this](const JobEvent& event) {
      const std::scoped_lock lock{events_mutex_};
      events_.push_back(event);
    };
    server_.emplace(real::ServerOptions{.address = point.listen,
                                        .token = token,
                                        .on_event = keep,
                                        .max_losses = static_cast<Rank>(max_losses())});
    std::vector<std::string> settings = inherited_settings();
    settings.insert(settings.end(), plan_.environment.begin(), plan_.environment.end());
    settings.insert(settings.end(),
                    {fmt::format("TUTTI_SIZE={}", host_of_.size()),
                     "TUTTI_RENDEZVOUS=" + real::join_address({point.host, server_->port()}),
                     "TUTTI_JOB=" + job_, "TUTTI_TOKEN=" + token});
    for (Agent& agent : agents_) order_ranks(agent, settings);

    while (!is_over()) step();
    server_.reset();
    take_events();
    return verdict();
  }

 private:
  struct Agent {
    const Host* host = nullptr;
    Child child;
    Descriptor orders;
    std::string unsent{};
    bool ready = false;
  };

  enum class Stage : std::uint8_t { running, reporting, cleaning_up, killed, given_up };

  std::size_t max_losses() const {
    return plan_.min_ranks > 0 ? host_of_.size() - plan_.min_ranks : 0;
  }

  // A rank that is out of the job may be frozen for ever.
  bool only_expelled_ranks_run() const { return std::ranges::includes(expelled_, running_); }

  bool is_over() const {
    return running_.empty() || stage_ == Stage::given_up ||
           (stage_ == Stage::running && only_expelled_ranks_run() &&
            outcome_.failures.size() + running_.size() <= max_losses());
  }

  void start_agent(const Host& host) {
    Pipe orders;
    fcntl(orders.write.get(), F_SETFL, O_NONBLOCK);
    ChildOptions options{
        .command = agent_command(plan_, host), .input = orders.read.get(), .prepare = host.enter};
    if (!host.remote && host_of_[0] == &host) {
      options.extra = 0;
      options.environment = {"TUTTI_AGENT_INPUT=3"};
    }
    agents_.push_back({&host, spawn(options), std::move(orders.write)});
  }

  void order_ranks(Agent& agent, const std::vector<std::string>& settings) {
    if (agent.host->remote) {
      agent.unsent += encode({Kind::folder, 0, std::filesystem::current_path()});
    }
    if (isatty(1) != 0) agent.unsent += encode({Kind::terminal});
    for (const std::string& setting : settings)
      agent.unsent += encode({Kind::variable, -1, setting});
    for (const std::string& setting : agent.host->environment)
      agent.unsent += encode({Kind::variable, -1, setting});
    for (const Rank rank : agent.host->ranks) {
      agent.unsent += encode({Kind::variable, rank, fmt::format("TUTTI_RANK={}", rank)});
      if (!plan_.locations.empty()) {
        agent.unsent += encode({Kind::variable, rank, "TUTTI_LOCATION=" + plan_.locations[rank]});
      }
      agent.unsent += encode({Kind::start, rank});
    }
  }

  void step() {
    std::vector<pollfd> files{{signals_.get(), POLLIN, 0}};
    for (const Agent& agent : agents_) {
      files.push_back({agent.child.out.get(), POLLIN, 0});
      files.push_back({agent.child.err.get(), POLLIN, 0});
      files.push_back({agent.unsent.empty() ? -1 : agent.orders.get(), POLLOUT, 0});
    }
    poll(files.data(), files.size(), tick_milliseconds);
    while (const int signal = signals_.take()) on_signal(signal);
    take_events();
    const pollfd* file = files.data() + 1;
    for (Agent& agent : agents_) {
      const bool has_reports = (file++)->revents != 0;
      if ((file++)->revents != 0) agent.child.err.read(printer_for(agent));
      if ((file++)->revents != 0) send_orders(agent);
      if (has_reports) read_reports(agent);
    }
    flush_output();
    watch_deadlines();
  }

  static void send_orders(Agent& agent) {
    const ssize_t sent = write(agent.orders.get(), agent.unsent.data(), agent.unsent.size());
    if (sent >= 0) agent.unsent.erase(0, static_cast<std::size_t>(sent));
    if (sent < 0 && errno == EPIPE) agent.unsent.clear();
  }

  LineReader::Handler printer_for(const Agent& agent) {
    return [this, &agent](std::string_view line) {
      output_[1] += fmt::format("[{}] {}\n", agent.host->name, line);
    };
  }

  void read_reports(Agent& agent) {
    agent.child.out.read([&](std::string_view line) {
      const std::optional<Message> report = decode(line);
      if (!report) {
        printer_for(agent)(line);
      } else if (report->kind == Kind::ready) {
        agent.ready = true;
      } else if (report->kind == Kind::exited) {
        on_rank_exit(report->number, static_cast<int>(detail::parse_count(report->text)));
      } else {
        print(report->kind == Kind::err, report->number, report->text);
      }
    });
    if (agent.child.out.is_open()) return;
    agent.child.err.finish(printer_for(agent));
    lose_host(agent, agent.ready ? "the connection to the host was lost"
                                 : "the ranks could not be started there");
  }

  void print(bool is_error, Rank rank, std::string_view line) {
    std::string& text = output_[is_error ? 1 : 0];
    if (plan_.label) text += fmt::format("[{}] ", rank);
    text.append(line).push_back('\n');
  }

  void flush_output() {
    if (!write_all(1, std::exchange(output_[0], {}))) {
      fail({-1, 1, fmt::format("cannot write to standard output: {}", std::strerror(errno))});
      if (stage_ == Stage::reporting) deadline_ = Clock::now();
    }
    write_all(2, std::exchange(output_[1], {}));
  }

  std::string name_of(Rank rank) {
    return fmt::format("rank {} on {}", rank, host_of_[rank]->name);
  }

  void on_rank_exit(Rank rank, int wait_status) {
    if (running_.erase(rank) == 0) return;
    const std::string how = describe_exit(wait_status);
    server_->rank_exited(job_, rank, how, /*succeeded=*/wait_status == 0);
    if (wait_status == 0) return;
    lose({rank, exit_status_of(wait_status), name_of(rank) + " " + how, WIFSIGNALED(wait_status)});
  }

  void lose_host(const Agent& agent, std::string_view why) {
    for (const Rank rank : agent.host->ranks) {
      if (running_.erase(rank) == 0) continue;
      server_->rank_exited(job_, rank, fmt::format("is lost: {}", why));
      lose({rank, 1, fmt::format("{} is lost: {}", name_of(rank), why), true});
    }
  }

  void lose(Failure failure) {
    if (stage_ != Stage::running || outcome_.failures.size() >= max_losses())
      return fail(std::move(failure));
    output_[1] += fmt::format("tutti: warning: {}\n", failure.text);
    outcome_.failures.push_back(std::move(failure));
  }

  void take_events() {
    std::vector<JobEvent> events;
    {
      const std::scoped_lock lock{events_mutex_};
      events.swap(events_);
    }
    for (const JobEvent& event : events) {
      if (event.kind == JobEvent::Kind::log) {
        for (const auto line : detail::split(event.text, '\n')) print(true, event.rank, line);
      } else if (event.kind == JobEvent::Kind::refused) {
        output_[1] += fmt::format("tutti: a newcomer was refused: {}\n", event.text);
      } else if (event.job != job_) {
        continue;
      } else if (event.kind == JobEvent::Kind::failed && !outcome_.blamed) {
        outcome_.blamed = Failure{event.rank, 1, event.text};
      } else if (event.kind == JobEvent::Kind::expelled) {
        expelled_.insert(event.rank);
      } else if (event.kind == JobEvent::Kind::shrank) {
        output_[1] += fmt::format("tutti: {}\n", event.text);
        outcome_.survivors = event.survivors;
        outcome_.blamed.reset();
      } else if (event.kind == JobEvent::Kind::aborted && !outcome_.decided) {
        decide({event.rank, event.status,
                real::describe_abort(name_of(event.rank), event.status, event.text)});
      }
    }
  }

  // Ranks have sessions of their own, where SIGTSTP would do nothing.
  void suspend() {
    signal_ranks(SIGSTOP);
    for (Agent& agent : agents_) {
      if (agent.ready) write_all(agent.orders.get(), std::exchange(agent.unsent, {}));
    }
    const Clock::time_point stopped = Clock::now();
    raise(SIGSTOP);
    start_ += Clock::now() - stopped;
    deadline_ += Clock::now() - stopped;
    signal_ranks(SIGCONT);
  }

  void on_signal(int signal) {
    if (signal == SIGTSTP) return suspend();
    signal_ranks(signal);
    if (signal == SIGUSR1 || signal == SIGUSR2) return;
    if (stage_ >= Stage::cleaning_up) {
      deadline_ = Clock::now();
      return;
    }
    if (stage_ == Stage::running || outcome_.failures.empty()) {
      decide({-1, 128 + signal,
              fmt::format("the job was ended by signal {} ({})", signal, strsignal(signal))});
    }
    signal_ranks(SIGCONT);
    enter(Stage::cleaning_up, time_to_clean_up);
  }

  void signal_ranks(int signal) {
    for (Agent& agent : agents_) agent.unsent += encode({Kind::signal, signal});
  }

  void enter(Stage stage, Clock::duration time) {
    stage_ = stage;
    deadline_ = Clock::now() + time;
  }

  void fail(Failure failure) {
    // Later deaths are the launcher's own doing.
    if (stage_ > Stage::reporting) return;
    outcome_.failures.push_back(std::move(failure));
    if (stage_ == Stage::running) enter(Stage::reporting, time_to_report);
  }

  void decide(const Failure& failure) {
    outcome_.decided = failure;
    fail(failure);
  }

  void watch_deadlines() {
    const auto now = Clock::now();
    if (std::chrono::duration<double>(now - start_).count() > plan_.timeout.value) {
      for (const Agent& agent : agents_) {
        if (!agent.ready)
          lose_host(agent, "the host gave no answer in " + to_string(plan_.timeout));
      }
    }
    // A frozen rank stays behind when the others handle their error and exit in good order.
    if (stage_ == Stage::running && outcome_.blamed && host_of_.size() > 1 && !is_over() &&
        only_expelled_ranks_run()) {
      enter(Stage::reporting, time_to_report);
    }
    if (stage_ == Stage::running || now < deadline_) return;
    if (stage_ == Stage::reporting) {
      if (outcome_.failures.empty()) outcome_.failures.push_back(*outcome_.blamed);
      signal_ranks(SIGTERM);
      signal_ranks(SIGCONT);
      enter(Stage::cleaning_up, time_to_clean_up);
    } else if (stage_ == Stage::cleaning_up) {
      signal_ranks(SIGKILL);
      enter(Stage::killed, time_to_die);
    } else {
      stage_ = Stage::given_up;
    }
  }

  int verdict() {
    flush_output();
    const std::optional<Failure> cause = outcome_.cause(stage_ == Stage::running);
    if (!cause) return 0;
    write_all(2, fmt::format("tutti: {}\n", cause->text));
    return cause->status;
  }

  const LaunchPlan& plan_;
  const std::string job_ = real::random_token();
  Clock::time_point start_ = Clock::now();
  SignalQueue signals_{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP};
  std::map<Rank, const Host*> host_of_;
  std::set<Rank> running_;
  std::vector<Agent> agents_;
  std::array<std::string, 2> output_;  ///< for standard output and standard error

  Stage stage_ = Stage::running;
  Clock::time_point deadline_;
  std::set<Rank> expelled_;
  Outcome outcome_;

  std::mutex events_mutex_;
  std::vector<JobEvent> events_;
  std::optional<real::RendezvousServer> server_;
};

}  // namespace

int run_job(const LaunchPlan& plan) {
  std::size_t ranks = 0;
  for (const Host& host : plan.hosts) ranks += host.ranks.size();
  if (std::cmp_greater(plan.min_ranks, ranks))
    throw InputError(
        fmt::format("--min-ranks: {} is more than the job's {} ranks", plan.min_ranks, ranks));
  if (!std::ranges::all_of(plan.hosts, &Host::remote)) require_runnable(plan.command[0]);
  if (std::ranges::any_of(plan.hosts, &Host::remote)) require_runnable(plan.remote_shell[0]);
  // A closed standard file would be taken by the first pipe.
  for (int file = 0; file < 3; ++file) {
    if (fcntl(file, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  raise_file_limit();
  return Launcher{plan}.run();
}

}  // namespace tutti::launch
