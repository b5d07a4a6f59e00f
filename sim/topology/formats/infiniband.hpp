// An InfiniBand fabric as ibnetdiscover reports it, between its parser and that of ibroute.
#pragma once

#include <unordered_map>

#include "sim/topology/formats/format.hpp"

namespace tutti::topology::infiniband {

/// How forwarding tables name things, in terms of the draft's cables and switches.
struct Addresses {
  struct Switch {
    std::uint32_t index = 0;  ///< among the switches
    std::unordered_map<std::uint32_t, LinkId> ports{};
  };
  std::unordered_map<std::uint64_t, Switch> switches;       ///< by GUID
  std::unordered_map<std::uint32_t, std::uint32_t> cables;  ///< adapters' cables, by LID
};

/// Routing by the tables of ibroute or dump_fts in these texts. Throws InputError.
std::shared_ptr<const Scheme> read_tables(std::span<const Source> sources,
                                          const Addresses& addresses, Draft& draft);

/// The number at the start of `text`; base 16 allows `0x` before it.
std::optional<std::uint64_t> leading_number(std::string_view text, int base);

}  // namespace tutti::topology::infiniband
