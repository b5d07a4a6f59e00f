// The values that the time of NCCL's calls depends on. Each is a key under `host.nccl`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tutti/units.hpp>

namespace tutti::topology::nccl {

enum Scheme : std::uint8_t { ring, tree, nvls, nvls_tree, pat };
inline constexpr auto scheme_names =
    std::to_array<std::string_view>({"ring", "tree", "nvls", "nvls-tree", "pat"});
/// The algorithm of the catalogue that stands for each.
inline constexpr auto stand_ins =
    std::to_array<std::string_view>({"multi-ring", "multi-tree", "in-switch", "in-switch", "pat"});

enum Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr auto protocol_names = std::to_array<std::string_view>({"ll", "ll128", "simple"});

enum Generation : std::uint8_t { ampere, hopper, blackwell };
/// The share of a GPU's links that NCCL expects NVLS to use, by generation. Ampere has no NVLS, so
/// a cluster that claims it gets Hopper's.
inline constexpr std::array nvls_efficiencies{0.85, 0.85, 0.74};

/// What NCCL learns of a machine, and chooses by.
struct Hardware {
  enum class Processor : std::uint8_t { intel, amd, arm };

  Generation generation = hopper;
  Processor processor = Processor::intel;
  bool ll128 = true;           ///< between hosts: false where adapters lie behind the processor
  Seconds reported_latency{};  ///< by the network's plug-in
};

/// What a ring or a tree pays with one protocol. Hops include the wire.
struct Costs {
  Seconds base;
  Seconds gpu_hop;
  Seconds network_hop;
  double efficiency = 1;
};

/// The defaults are the constants that NCCL 2.30 tunes itself by, in src/graph/tuning.cc. What NCCL
/// has no constant for costs nothing by default. A cluster starts from these, with the fitted
/// values of sim/formats/host/nccl_fitted.inc in their place.
struct Model {
  static constexpr double tree_efficiency = 0.92;

  /// For the ring and the tree, by protocol.
  std::array<std::array<Costs, 3>, 2> costs{
      {{{{{6.6e-6}, {0.6e-6}, {2.7e-6}, 0.5},
         {{14e-6}, {1.9e-6}, {4e-6}, 0.92},
         {{8.4e-6}, {3.4e-6}, {14e-6}, 1}}},
       {{{{6.8e-6}, {0.6e-6}, {5e-6}, tree_efficiency / 3.8},
         {{14e-6}, {1.25e-6}, {8.5e-6}, tree_efficiency * 120 / 128},
         {{8.4e-6}, {4e-6}, {14e-6}, tree_efficiency}}}}};
  /// By protocol: the least time of a step of a ring through many GPU domains.
  std::array<Seconds, 3> ring_floors{};
  /// Of a ring, and of the GPU links of NVLS, where a call takes both GPU links and adapters.
  double crossing_efficiency = 1;

  struct {
    Seconds base{25e-6};
    Seconds network_hop{20.9e-6};  ///< in a tree
    Seconds sharp_hop{18e-6};      ///< up and down the network's switches
    Seconds fill{};                ///< a pipeline adds √(fill × the time of its bytes)
    double efficiency = nvls_efficiencies[hopper];  ///< of the GPU links
    double rack_efficiency = 1;  ///< a further factor where a GPU domain has several hosts
  } in_switch;

  struct {
    Seconds base{8e-6};
    Seconds network_hop{4e-6};
    Seconds rank{2.8e-6};
    double efficiency = 0.75;
  } aggregated_trees;

  /// Alltoall, gather and scatter.
  struct {
    Seconds base{};  ///< added if the call leaves a GPU domain
    double efficiency = 1;
    double gpu_efficiency = 1;
  } transfers;
  Seconds peer{};  ///< for each of their messages to another GPU domain

  /// These follow the cluster's key `network`.
  struct {
    Seconds latency{};      ///< added to each hop
    Seconds stall{};        ///< added to each hop of a long vector, and overlapped by its bytes
    double efficiency = 1;  ///< the cluster's key `efficiency` replaces it
  } network;

  Hardware hardware;
};

}  // namespace tutti::topology::nccl
