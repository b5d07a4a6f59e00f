// An InfiniBand fabric: ibnetdiscover.cpp parses it, infiniband.cpp makes a cluster of it, and
// ibroute.cpp adds its routes.
#pragma once

#include <array>
#include <unordered_map>

#include "sim/formats/importers/format.hpp"

namespace tutti::topology::infiniband {

struct Device {
  bool is_switch = false;
  std::uint64_t guid = 0;
  std::string description{};
  bool listed = false;     ///< it has lines of its own, and is not only some port's far end
  bool is_router = false;  ///< it leads to another subnet
};

struct End {
  std::size_t device = 0;
  std::uint32_t port = 0;
  std::uint32_t lid = 0;
};

struct Wire {
  std::array<End, 2> ends;
  Bandwidth rate;  ///< 0 if the dump does not say
};

struct Fabric {
  std::vector<Device> devices;
  std::vector<Wire> wires;
};

/// Whether a line belongs to either grammar of ibnetdiscover.
bool is_dump_line(std::string_view line);
Fabric parse_dump(const Source& source);

/// How forwarding tables name things, in terms of the draft's cables and switches.
struct Addresses {
  struct Switch {
    std::uint32_t index = 0;  ///< among the switches
    std::unordered_map<std::uint32_t, LinkId> ports{};
  };
  std::unordered_map<std::uint64_t, Switch> switches;       ///< by GUID
  std::unordered_map<std::uint32_t, std::uint32_t> cables;  ///< adapters' cables, by LID
};

/// Makes the tables of ibroute or dump_fts, from a file or from every file in a folder, the draft's
/// default routing. Other text is skipped. Throws InputError.
void add_tables(const std::filesystem::path& path, const Addresses& addresses, Draft& draft);

/// The number at the start of `text`; base 16 allows `0x` before it.
std::optional<std::uint64_t> leading_number(std::string_view text, int base);

}  // namespace tutti::topology::infiniband
