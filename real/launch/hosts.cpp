#include "real/launch/hosts.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <tutti/error.hpp>

#include "algorithms/base/host_name.hpp"
#include "algorithms/base/text.hpp"
#include "real/launch/process.hpp"
#include "real/net/address.hpp"

namespace tutti::launch {
namespace {

bool is_this_machine(const std::string& name) {
  const std::string own = detail::own_host_name();
  return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == own ||
         name == own.substr(0, own.find('.'));
}

// The address that traffic to `host` would leave from; empty if the name is only the shell's alias.
// Connecting a datagram socket picks the route and sends nothing.
std::string source_address_towards(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  const std::string name = host.substr(host.find('@') + 1);
  if (getaddrinfo(name.c_str(), "9", &hints, &found) != 0) return "";
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, freeaddrinfo};
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    const Descriptor probe{socket(entry->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    sockaddr_storage storage{};
    auto* source = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    std::array<char, NI_MAXHOST> text{};
    if (connect(probe.get(), entry->ai_addr, entry->ai_addrlen) == 0 &&
        getsockname(probe.get(), source, &length) == 0 &&
        getnameinfo(source, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      return text.data();
    }
  }
  return "";
}

}  // namespace

std::string quoted_for_shell(std::string_view word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string{letter};
  return text + "'";
}

std::vector<Host> hosts_from_names(const std::vector<std::string>& name_by_rank) {
  std::vector<Host> hosts;
  std::map<std::string, std::size_t> index;
  Rank rank = 0;
  for (const std::string& name : name_by_rank) {
    if (name.starts_with('-')) throw InputError(fmt::format("'{}' is not a host name", name));
    const auto [entry, is_new] = index.emplace(name, hosts.size());
    if (is_new) hosts.push_back({.name = name, .remote = !is_this_machine(name)});
    hosts[entry->second].ranks.push_back(rank++);
  }
  return hosts;
}

MeetingPoint meeting_point_of(const LaunchPlan& plan) {
  std::string host = plan.address;
  if (host.empty()) {
    const auto remote = std::ranges::find_if(plan.hosts, &Host::remote);
    host = remote == plan.hosts.end() ? "127.0.0.1" : source_address_towards(remote->name);
  }
  if (host.empty()) return {":0", detail::own_host_name()};
  return {real::join_address({host, 0}), host};
}

std::vector<std::string> agent_command(const LaunchPlan& plan, const Host& host) {
  std::vector<std::string> words = plan.agent;
  words.insert(words.end(), plan.command.begin(), plan.command.end());
  if (!host.remote) return words;
  std::string line = "exec";
  for (const std::string& word : words) line += " " + quoted_for_shell(word);
  words = plan.remote_shell;
  words.push_back(host.name);
  words.push_back(line);
  return words;
}

void require_runnable(const std::string& program) {
  const auto runs = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
  };
  if (program.find('/') != std::string::npos) {
    if (runs(program)) return;
    throw InputError(
        fmt::format("cannot run '{}': {}", program,
                    access(program.c_str(), F_OK) == 0 ? "it is not executable" : "no such file"));
  }
  const char* path = std::getenv("PATH");
  for (const std::string_view folder :
       detail::split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
    if (runs(std::filesystem::path{folder} / program)) return;
  }
  throw InputError(
      fmt::format("cannot run '{}': it is not on the PATH{}", program,
                  runs(program) ? fmt::format("; did you mean './{}'?", program) : ""));
}

}  // namespace tutti::launch
