#pragma once

#include <functional>
#include <string>
#include <tutti/collective.hpp>

namespace tutti::contest {

/// A call on float32: in place, but for alltoall. `count` is of the whole vector.
struct Work {
  Collective collective = Collective::allreduce;
  float* data = nullptr;
  const float* input = nullptr;
  std::size_t count = 0;
};

struct Contestant {
  std::string name;
  std::function<void(const Work&)> run;
  bool computes = true;  ///< false for a limit, which only moves the bytes
};

/// Allreduce alone. The ranks meet through files in `folder`.
Contestant gloo_contestant(int rank, int size, const std::string& folder);

/// For two ranks. Each gets as many bytes from the other as any allreduce must, and adds nothing.
Contestant socket_limit(int rank);
Contestant memory_limit(int rank);

}  // namespace tutti::contest
