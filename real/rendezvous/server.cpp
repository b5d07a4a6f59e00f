#include "real/rendezvous/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "real/common/settings.hpp"
#include "real/rendezvous/job.hpp"

namespace tutti::real {
namespace {

constexpr Seconds time_to_join{30};

Address address_to_serve(const std::string& text) {
  const Address address = Address::resolve(text).front();
  return address.is_private() && !says_private(text) ? Address::everywhere(address.port())
                                                     : address;
}

bool is_sound(const Join& join) {
  return join.size >= 1 && join.size <= max_ranks && join.rank >= -1 && join.rank < join.size &&
         join.timeout > 0 && join.timeout <= max_timeout.value;
}

}  // namespace

class RendezvousServer::State {
 public:
  State(ServerOptions options, Descriptor listener)
      : address(Address::near_end(listener.get())), options_(std::move(options)) {
    loop.accept(std::move(listener), [this](const StreamPtr& stream) { greet(stream); });
    loop.on_tick([this](Seconds passed) {
      const std::string error = loop.accept_error();
      for (const auto& job : jobs_) {
        if (!job->started() && !error.empty())
          job->fail(-1, "the rendezvous cannot take more ranks: " + error);
        job->tick(passed);
      }
      std::erase_if(jobs_, [](const auto& job) { return job->over(); });
    });
  }
  ~State() { loop.stop(); }

  void rank_exited(const std::string& id, Rank rank, const std::string& how, bool succeeded) {
    exits_[id].emplace_back(rank, how, succeeded);
    for (const auto& job : jobs_) {
      if (job->id() == id) job->exited(rank, how, succeeded);
    }
  }

  void server_exited(const std::string& how) {
    for (const auto& job : jobs_) job->server_exited(how);
  }

  void wait_until_idle() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return idle_; });
  }

  bool retire_if_unused() {
    if (in_use_.use_count() == 1) in_use_ = nullptr;
    return in_use_ == nullptr;
  }

  Loop loop;
  const Address address;

 private:
  /// A connection's place, once it has one.
  struct Place {
    std::shared_ptr<Job> job;
    Job::Member* member = nullptr;
  };

  void greet(const StreamPtr& stream) {
    if (!in_use_) return;
    const std::string from = Address::far_end(stream->socket()).text();
    const Credentials credentials{options_.token, std::string{rendezvous_purpose},
                                  options_.token.empty() && !options_.insecure};
    accept_connection(
        stream, credentials,
        [this, stream, from, held = in_use_](Hello /*hello*/, Problem problem) {
          using enum Problem::Kind;
          if (!problem) return serve(stream);
          if (problem.kind == closed || problem.kind == system || problem.kind == other_program)
            return;
          report({.kind = JobEvent::Kind::refused,
                  .text = fmt::format("a process at {}: {}", from, problem.text())});
        });
  }

  void serve(const StreamPtr& stream) {
    stream->close_after(time_to_join);
    const auto place = std::make_shared<Place>();
    receive_messages(stream, [this, stream, place, held = in_use_](std::optional<Message> message) {
      if (place->job) {
        place->job->handle(*place->member, std::move(message));
      } else if (Join* join = message ? std::get_if<Join>(&*message) : nullptr) {
        if (is_sound(*join)) *place = admit(stream, std::move(*join));
      }
    });
  }

  Place admit(const StreamPtr& stream, Join join) {
    const std::shared_ptr<Job> job = job_for(join);
    if (const std::string why = job->refusal(join); !why.empty()) {
      report({JobEvent::Kind::refused, join.job, join.rank,
              fmt::format("a process on {}: {}", join.info.host, why)});
      send(*stream, Failure{"the rendezvous refused this process: " + why});
      return {};
    }
    stream->close_after(std::nullopt);
    Job::Member& member = job->admit(stream, std::move(join));
    if (const auto exits = exits_.find(job->id()); exits != exits_.end()) {
      for (const auto& [rank, how, succeeded] : exits->second) job->exited(rank, how, succeeded);
    }
    return {job, &member};
  }

  // A rank that comes back after leaving begins another run of the job, and so do a process that
  // connects a second time and any rank that comes after a loss or a failure.
  std::shared_ptr<Job> job_for(const Join& join) {
    for (const auto& job : jobs_) {
      const bool is_past = job->over() || job->has_had_trouble() || job->has_left(join.rank) ||
                           (job->started() && job->has_process_of(join.info));
      if (job->id() == join.job && !is_past) return job;
    }
    allow_connections(static_cast<std::size_t>(join.size) * (jobs_.size() + 1));
    return jobs_.emplace_back(std::make_shared<Job>(
        Job::Host{loop, [this](const JobEvent& event) { report(event); }, options_.max_losses},
        join));
  }

  void report(const JobEvent& event) {
    if (options_.on_event) options_.on_event(event);
    const std::scoped_lock lock{mutex_};
    idle_ = std::ranges::none_of(jobs_, &Job::is_running);
    changed_.notify_all();
  }

  ServerOptions options_;
  std::vector<std::shared_ptr<Job>> jobs_;
  std::map<std::string, std::vector<std::tuple<Rank, std::string, bool>>> exits_;
  /// Every connection holds a copy. Null once the server has retired.
  std::shared_ptr<const bool> in_use_ = std::make_shared<const bool>();
  std::mutex mutex_;
  std::condition_variable changed_;
  bool idle_ = true;
};

RendezvousServer::RendezvousServer(ServerOptions options) {
  Descriptor listener =
      listen_on(address_to_serve(options.address), options.insecure || !options.token.empty());
  state_ = std::make_unique<State>(std::move(options), std::move(listener));
}

RendezvousServer::~RendezvousServer() = default;

std::string RendezvousServer::address() const { return state_->address.text(); }
std::uint16_t RendezvousServer::port() const { return state_->address.port(); }

void RendezvousServer::rank_exited(const std::string& job, Rank rank, const std::string& how,
                                   bool succeeded) {
  state_->loop.run([&] { state_->rank_exited(job, rank, how, succeeded); });
}

void RendezvousServer::wait_until_idle() {
  state_->wait_until_idle();
  flush();
}

bool RendezvousServer::retire_if_unused() {
  bool retired = false;
  state_->loop.run([&] { retired = state_->retire_if_unused(); });
  return retired;
}

void RendezvousServer::stop() { state_->loop.stop(); }

void RendezvousServer::server_exited(const std::string& how) {
  state_->loop.run([&] { state_->server_exited(how); });
}

// Each handler writes what it has to say before the next one runs.
void RendezvousServer::flush() {
  state_->loop.run([] {});
}

}  // namespace tutti::real
