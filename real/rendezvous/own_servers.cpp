#include "real/rendezvous/own_servers.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "real/common/roster.hpp"

namespace tutti::real {
namespace {

struct Servers {
  std::mutex mutex;
  std::map<std::pair<pid_t, std::string>, std::shared_ptr<RendezvousServer>> by_process_and_place;
};

Servers& servers() {
  static auto& all = *new Servers;
  return all;
}

}  // namespace

void print_event(const JobEvent& event) {
  if (event.kind == JobEvent::Kind::log) {
    fmt::print(stderr, "[{}] {}\n", event.rank, event.text);
  } else if (event.kind == JobEvent::Kind::refused) {
    fmt::print(stderr, "tutti: refused {}\n", event.text);
  } else if (event.kind == JobEvent::Kind::aborted) {
    fmt::print(stderr, "tutti: {}\n",
               describe_abort(fmt::format("rank {}", event.rank), event.status, event.text));
  }
}

std::shared_ptr<RendezvousServer> served_at(const std::string& place, const Settings& settings,
                                            bool start) {
  const std::scoped_lock lock{servers().mutex};
  std::shared_ptr<RendezvousServer>& server = servers().by_process_and_place[{getpid(), place}];
  if (!server && start) {
    server = std::make_shared<RendezvousServer>(
        ServerOptions{place, settings.token, settings.insecure, print_event});
  }
  return server;
}

void stop_unused_servers(std::span<const std::string> except) {
  const std::scoped_lock lock{servers().mutex};
  std::erase_if(servers().by_process_and_place, [&](const auto& entry) {
    const auto& [key, server] = entry;
    if (key.first != getpid() || std::ranges::count(except, key.second) != 0) return false;
    return !server || (server.use_count() == 1 && server->retire_if_unused());
  });
}

void finish_serving(int status) {
  const std::scoped_lock lock{servers().mutex};
  for (auto& [key, server] : servers().by_process_and_place) {
    if (key.first != getpid() || !server) continue;
    if (status != 0) server->server_exited(fmt::format("exited with status {}", status));
    server->wait_until_idle();
    std::exchange(server, nullptr)->stop();
  }
}

}  // namespace tutti::real
