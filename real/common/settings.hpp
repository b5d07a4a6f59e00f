// How this rank takes part in its job.
#pragma once

#include <cstdint>
#include <string>
#include <tutti/tutti.hpp>

#include "algorithms/base/log.hpp"
#include "algorithms/runtime/session.hpp"

namespace tutti::selection {
class ClusterModel;
class Tuning;
}  // namespace tutti::selection

namespace tutti::real {

inline constexpr Rank max_ranks = 65536;
inline constexpr std::size_t max_interfaces = 32;
inline constexpr Seconds default_timeout{60};
inline constexpr Seconds min_timeout{0.5};
inline constexpr Seconds max_timeout{1e7};

struct Settings {
  Rank rank = 0;  ///< -1 asks the rendezvous for one
  Rank size = 1;
  std::string rendezvous;  ///< empty if nothing tells where the ranks meet
  /// Nobody reserved the port of `rendezvous`, so other ports may have to take its place.
  bool port_is_a_guess = false;
  bool host_is_a_slurm_node = false;
  bool may_serve = true;  ///< if nobody else serves the rendezvous; only one rank may
  std::string job;
  std::string token;
  bool insecure = false;  ///< may listen beyond loopback without a token
  std::string transport = "auto";
  bool encrypt = true;                  ///< the links between hosts
  std::vector<std::string> interfaces;  ///< in the order of their rails
  std::string location;                 ///< empty if only the host is known
  Seconds timeout = default_timeout;
  bool strict = false;
  detail::Progress progress = detail::Progress::call;
  bool single_copy = true;
  std::string record;  ///< the folder of the recording, or nothing
  detail::LogLevel log_level = detail::LogLevel::quiet;
  std::shared_ptr<const selection::Tuning> tuning;
  std::string tuning_digest = "none";  ///< for ranks to compare
  std::shared_ptr<const selection::ClusterModel> cluster;
  std::string cluster_state;  ///< as in PeerInfo

  bool may_be_public() const { return insecure || !token.empty(); }
};

}  // namespace tutti::real
