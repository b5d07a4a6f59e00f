// The keys under `host`. Reading, printing, fitting and the cluster's digest all go through this
// table, so a new key is a field of HostModel, a row in table.cpp, and the code that uses it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sim/model/host.hpp"

namespace tutti::topology {

inline constexpr std::uint32_t max_adapters = 64;
inline constexpr std::uint32_t max_gpus_per_host = 1024;

struct HostKey {
  /// A whole number from 1 up.
  struct Count {
    std::uint32_t* value;
    std::uint32_t most;
  };
  /// A choice between two words.
  struct Either {
    bool* value;
    std::array<std::string_view, 2> words;  ///< for false and for true
  };
  /// Operations a second.
  struct Flops {
    double* value;
  };
  /// A `double` is a fraction, above 0 and at most 1.
  using Field = std::variant<Seconds*, Bandwidth*, Bytes*, double*, Count, Either, BySize<Seconds>*,
                             BySize<Bandwidth>*, std::optional<BySize<Seconds>>*, Flops, bool*>;

  enum class Printed : std::uint8_t {
    always,  ///< and listed as assumed, unless the description or its preset gives it
    if_set,
    never,
  };
  /// The measurements whose time depends on the value, and from which it can be fitted.
  enum class FittedFrom : std::uint8_t {
    nothing,
    messages,
    messages_in_memory,
    collectives,
    reductions,
    copies,
    gpu_links,
    nccl_calls,
    nccl_on_network,  ///< those that leave a GPU domain
    nccl_transfers,   ///< alltoall, gather and scatter
  };

  bool needs_gpus() const {
    return name.starts_with("gpu_") || name.starts_with("nccl.") || name == "nvls";
  }

  std::string name;  ///< without `host.`
  Field field;
  Printed printed = Printed::never;
  FittedFrom fitted_from = FittedFrom::nothing;
  /// Of NCCL's calls, only those that run this algorithm of the catalogue and this protocol. An
  /// empty name stands for any.
  std::string_view stand_in{};
  std::string_view protocol{};
};

/// Every key, always in the same order. The fields point into `host`.
std::vector<HostKey> host_keys(HostModel& host);

/// The value for people: `250 ns`. Empty if an optional one is not set.
std::string text_of(const HostKey& key);

/// All the numbers of all keys. Two models are equal if these are.
std::vector<double> numbers_of(HostModel host);

}  // namespace tutti::topology
