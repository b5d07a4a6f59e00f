#pragma once

#include <tutti/detail/serialise.hpp>

#include "algorithms/base/workers.hpp"

namespace tutti::test {

/// The result of `work()`, from a process of its own, which is where a simulation must run.
template <class Work>
auto in_worker(const Work& work) {
  return detail::deserialise<decltype(work())>(
      detail::run_in_worker([&] { return detail::serialise(work()); }));
}

}  // namespace tutti::test
