#include "real/job/open_endpoints.hpp"

#include <pthread.h>

#include <cstdlib>
#include <map>
#include <vector>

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
    std::shared_ptr<LinkEndpoint> shared{
        entry.second, [this, entry](LinkEndpoint* /*endpoint*/) { close(entry); }};
    const std::scoped_lock lock{mutex_};
    entries_.emplace(entry, shared);
    return shared;
  }

 private:
  using Entry = std::pair<pid_t, LinkEndpoint*>;

  void close(Entry entry) {
    if (entry.first != getpid()) return;
    const std::unique_ptr<LinkEndpoint> endpoint{entry.second};
    const std::scoped_lock lock{mutex_};
    entries_.erase(entry);
  }

  std::vector<std::weak_ptr<LinkEndpoint>> own_endpoints() {
    const std::scoped_lock lock{mutex_};
    std::vector<std::weak_ptr<LinkEndpoint>> own;
    for (const auto& [entry, endpoint] : entries_) {
      if (entry.first == getpid()) own.push_back(endpoint);
    }
    return own;
  }

  // The mutex is not held meanwhile: a thread in shrink() needs it before it frees its endpoint.
  void leave_all(int status) {
    for (const auto& endpoint : own_endpoints()) {
      if (const auto open = endpoint.lock()) open->run_alone([&] { open->leave(); });
    }
    finish_serving(status);
  }

  void disown_all() {
    for (const auto& [entry, endpoint] : entries_) entry.second->disown();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::map<Entry, std::weak_ptr<LinkEndpoint>> entries_;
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
