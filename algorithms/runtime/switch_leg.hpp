// A reduction or a multicast in switches is posted as messages between its root and each other
// rank. Real endpoints and the verifier take them as such. The simulator gives each only its own
// part of the tree, so that every link carries the block once.
#pragma once

#include <cstdint>
#include <optional>
#include <tutti/channel.hpp>

namespace tutti::detail {

/// One message of a switch operation. It travels in Operation::adapter, above all adapters' queues.
struct SwitchLeg {
  static constexpr unsigned first_code = 1 + (Channel::max_adapters * Channel::max_queues);

  bool multicasts = false;  ///< it goes from the root; otherwise to the root
  /// It also takes the root's links. A tree has one trunk in the root's GPU domain and one in the
  /// network, and the other legs are branches.
  bool is_trunk = false;
  /// For a branch in the network: the level of the Hierarchy at which it joins the tree.
  int level = 0;

  std::uint16_t code() const {
    return static_cast<std::uint16_t>(first_code + (multicasts ? 1 : 0) + (is_trunk ? 2 : 0) +
                                      (4 * level));
  }
  static std::optional<SwitchLeg> of(std::uint16_t adapter) {
    if (adapter < first_code) return std::nullopt;
    const unsigned bits = adapter - first_code;
    return SwitchLeg{(bits & 1U) != 0, (bits & 2U) != 0, static_cast<int>(bits / 4)};
  }
};

}  // namespace tutti::detail
