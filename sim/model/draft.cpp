#include "sim/model/draft.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

namespace tutti::topology {
namespace {

void check_limit(double count, std::size_t limit, std::string_view what) {
  if (count > static_cast<double>(limit)) {
    throw InputError(fmt::format("the cluster has more {} than the limit of {}", what, limit));
  }
}

template <class T>
void check_room(const std::vector<T>& items, std::size_t limit, std::string_view what) {
  check_limit(static_cast<double>(items.size() + 1), limit, what);
}

}  // namespace

void check_size(double hosts, double switches, double cables) {
  check_limit(hosts, max_hosts, "hosts");
  check_limit(switches, max_switches, "switches");
  check_limit(cables, max_cables, "cables");
}

NodeId Draft::add_host(std::string name) {
  check_room(topology.names, max_hosts, "hosts");
  topology.names.push_back(std::move(name));
  return static_cast<NodeId>(hosts() - 1);
}

NodeId Draft::add_switch(std::string name) {
  check_room(switches_, max_switches, "switches");
  switches_.push_back(std::move(name));
  return static_cast<NodeId>(max_hosts + switches_.size() - 1);
}

Cable& Draft::connect(NodeId a, NodeId b) {
  check_room(topology.cables, max_cables, "cables");
  return topology.cables.emplace_back(Cable{.a = a, .b = b});
}

NodeId Draft::add_hosts(std::string_view prefix, std::size_t count) {
  const auto first = static_cast<NodeId>(hosts());
  for (std::size_t i = 0; i < count; ++i) add_host(std::string{prefix} + std::to_string(i));
  return first;
}

NodeId Draft::add_switches(std::string_view prefix, std::size_t count) {
  const auto first = static_cast<NodeId>(max_hosts + switches_.size());
  for (std::size_t i = 0; i < count; ++i) add_switch(std::string{prefix} + std::to_string(i));
  return first;
}

void Draft::finish() {
  topology.hosts = hosts();
  const auto gap = static_cast<NodeId>(max_hosts - topology.hosts);
  for (Cable& cable : topology.cables) {
    if (!is_host(cable.a)) cable.a -= gap;
    if (!is_host(cable.b)) cable.b -= gap;
  }
  topology.names.reserve(topology.hosts + switches_.size());
  for (std::string& name : switches_) topology.names.push_back(std::move(name));
  switches_.clear();
}

}  // namespace tutti::topology
