// The layouts of hosts, switches and adapters on which cases run.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <tutti/group.hpp>

namespace tutti::verify {

/// How ranks share hosts and switches, simplest first.
enum class Hosts : std::uint8_t { separate, shared, pairs, uneven, cyclic, random };
inline constexpr std::array<std::string_view, 6> hosts_names{"separate", "shared", "pairs",
                                                             "uneven",   "cyclic", "random"};
Hosts parse_hosts(std::string_view name);
Hierarchy hierarchy_of(Hosts hosts, Rank ranks, std::uint64_t seed);

/// The job in each layout of hosts at one rank count, each made when it is first needed.
class JobGroups {
 public:
  JobGroups(Rank ranks, std::uint64_t seed) : ranks_(ranks), seed_(seed) {}
  const Group& of(Hosts hosts);

 private:
  Rank ranks_;
  std::uint64_t seed_;
  std::map<Hosts, Group> groups_;
};

}  // namespace tutti::verify
