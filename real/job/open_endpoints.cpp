#include "real/job/open_endpoints.hpp"

#include <pthread.h>

#include <cstdlib>
#include <set>

#include "real/rendezvous/own_servers.hpp"

namespace tutti::real {
namespace {

class OpenEndpoints {
 public:
  static OpenEndpoints& of_process() {
    static auto& all = *new OpenEndpoints;
    [[maybe_unused]] static const int on_ending =
        on_exit([](int status, void* /*unused*/) { all.leave_all(status); }, nullptr);
    [[maybe_unused]] static const int on_forking = pthread_atfork(
        [] { all.mutex_.lock(); }, [] { all.mutex_.unlock(); }, [] { all.disown_all(); });
    return all;
  }

  std::shared_ptr<LinkEndpoint> add(std::unique_ptr<LinkEndpoint> endpoint) {
    const Entry entry{getpid(), endpoint.release()};
    const std::scoped_lock lock{mutex_};
    entries_.insert(entry);
    return {entry.second, [this, entry](LinkEndpoint* /*endpoint*/) { close(entry); }};
  }

 private:
  using Entry = std::pair<pid_t, LinkEndpoint*>;

  void close(Entry entry) {
    if (entry.first != getpid()) return;
    const std::unique_ptr<LinkEndpoint> endpoint{entry.second};
    const std::scoped_lock lock{mutex_};
    entries_.erase(entry);
  }

  void leave_all(int status) {
    {
      const std::scoped_lock lock{mutex_};
      for (const auto& [process, endpoint] : entries_) {
        if (process == getpid()) endpoint->run_alone([open = endpoint] { open->leave(); });
      }
    }
    finish_serving(status);
  }

  void disown_all() {
    for (const auto& [process, endpoint] : entries_) endpoint->disown();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::set<Entry> entries_;
};

}  // namespace

std::shared_ptr<Membership> join_job(Settings settings) {
  // A server that this starts must be stopped at exit, also if the ranks never meet.
  OpenEndpoints::of_process();
  return std::make_shared<Membership>(std::move(settings));
}

std::shared_ptr<LinkEndpoint> open_endpoint(std::shared_ptr<Membership> membership, View view) {
  return OpenEndpoints::of_process().add(
      std::make_unique<LinkEndpoint>(std::move(membership), std::move(view)));
}

}  // namespace tutti::real
