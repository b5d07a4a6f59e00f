#include "real/job/model.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/base/libraries.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/selection/cluster_model.hpp"

namespace tutti::real {
namespace {

constexpr std::string_view unreadable = "unreadable: ";

std::shared_ptr<const selection::ClusterModel> load_model(const std::string& description) {
  void* library = dlopen(detail::own_library("libtutti-topology.so").c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "tutti_load_cluster_model") : nullptr;
  if (entry == nullptr)
    throw InputError(fmt::format(
        "reading a cluster needs a tutti that was built with its command: {}", dlerror()));
  std::vector<std::string> overrides;
  const std::string lines = detail::variable("TUTTI_CLUSTER_SET").value_or("");
  for (const std::string_view line : detail::split(lines, '\n')) {
    if (!line.empty()) overrides.emplace_back(line);
  }
  std::shared_ptr<const selection::ClusterModel> model;
  reinterpret_cast<decltype(&tutti_load_cluster_model)>(entry)(description, overrides, model);
  return model;
}

// Whether all ranks have a cluster.
bool agree_on_cluster(const std::vector<PeerInfo>& peers, Rank rank) {
  const auto name = [&](auto peer) {
    return name_rank(static_cast<Rank>(peer - peers.begin()), *peer);
  };
  const auto failed = std::ranges::find_if(
      peers, [](const PeerInfo& peer) { return peer.cluster.starts_with(unreadable); });
  if (failed != peers.end()) {
    if (rank == 0) {
      fmt::print(stderr,
                 "tutti: warning: {} cannot read the cluster file, so selection uses the default "
                 "model: {}\n",
                 name(failed), failed->cluster.substr(unreadable.size()));
    }
    return false;
  }
  const auto other = std::ranges::find_if(
      peers, [&](const PeerInfo& peer) { return peer.cluster != peers.front().cluster; });
  if (other == peers.end()) return !peers.front().cluster.empty();
  const auto what = [](const PeerInfo& peer) {
    return peer.cluster.empty() ? "none" : peer.cluster;
  };
  throw CommunicationError(fmt::format("ranks disagree on TUTTI_CLUSTER: {} has {}, but {} has {}",
                                       name(peers.begin()), what(peers.front()), name(other),
                                       what(*other)));
}

int adapters_of(const PeerInfo& peer) {
  return std::max(1, static_cast<int>(peer.megabits.size()));
}

// Long messages are striped, so a host's adapters count as one.
std::optional<Bandwidth> rate_of(const PeerInfo& peer) {
  if (peer.megabits.empty() || std::ranges::min(peer.megabits) == 0) return std::nullopt;
  return Bandwidth{std::reduce(peer.megabits.begin(), peer.megabits.end(), 0.0) * 1e6 / 8};
}

Geometry geometry_of(const Hierarchy& hierarchy, const std::vector<PeerInfo>& peers) {
  Geometry geometry = Geometry::of(hierarchy);
  std::vector<int> seen_on_host(hierarchy.domains(0));
  for (Rank rank = 0; rank < hierarchy.size(); ++rank) {
    Geometry::Position& position = geometry.positions[rank];
    position.adapters = adapters_of(peers[rank]);
    position.rail = seen_on_host[hierarchy.domain(0, rank)]++ % position.adapters;
  }
  return geometry;
}

std::shared_ptr<const selection::Network> network_from(const Hierarchy& hierarchy,
                                                       const std::vector<PeerInfo>& peers,
                                                       const Media& media) {
  std::optional<Bandwidth> slowest;
  for (const PeerInfo& peer : peers) {
    if (const auto rate = rate_of(peer)) slowest = std::min(slowest.value_or(*rate), *rate);
  }
  std::map<std::string_view, int> machines;
  std::vector<selection::Site> sites;
  for (const PeerInfo& peer : peers) {
    const Bandwidth assumed = slowest.value_or(adapters_of(peer) * media.usual_adapter);
    sites.push_back({machines.try_emplace(peer.machine, machines.size()).first->second,
                     rate_of(peer).value_or(assumed)});
  }
  std::string source = media.name;
  if (machines.size() > 1) {
    source += fmt::format(" at {}{}", slowest ? "" : "an assumed ",
                          to_string_in_bits(slowest.value_or(media.usual_adapter)));
  }
  return std::make_shared<selection::LevelNetwork>(hierarchy, std::move(sites), media.local,
                                                   media.remote, std::move(source));
}

InputError about_cluster(std::string_view what) {
  return InputError(what.starts_with("TUTTI_CLUSTER") ? std::string{what}
                                                      : fmt::format("TUTTI_CLUSTER: {}", what));
}

}  // namespace

void read_cluster(Settings& settings) {
  const std::string description = detail::variable("TUTTI_CLUSTER").value_or("");
  if (description.empty()) return;
  try {
    settings.cluster = load_model(description);
    settings.cluster_state = fmt::format("digest {:016x}", settings.cluster->digest());
  } catch (const InputError& error) {
    // The file of `tutti launch --cluster` need not be on the other hosts.
    if (detail::variable("TUTTI_CLUSTER_OPTIONAL") != "1") throw about_cluster(error.what());
    settings.cluster_state = fmt::format("{}{:.500}", unreadable, error.what());
  }
}

std::shared_ptr<const Group> group_of(const Settings& settings, const std::vector<PeerInfo>& peers,
                                      Rank rank, const Media& media) {
  std::vector<std::string> locations;
  std::vector<std::string> hosts;
  for (const PeerInfo& peer : peers) {
    locations.push_back(peer.location);
    hosts.push_back(peer.host);
  }
  const Hierarchy hierarchy = Hierarchy::from_locations(locations);
  if (!agree_on_cluster(peers, rank)) {
    return std::make_shared<const Group>(hierarchy, geometry_of(hierarchy, peers),
                                         network_from(hierarchy, peers, media));
  }
  try {
    return settings.cluster->place(hierarchy, hosts);
  } catch (const InputError& error) {
    throw about_cluster(error.what());
  }
}

}  // namespace tutti::real
