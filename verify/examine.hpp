// Checks one variant in fresh processes, so that a crash or a leftover of an earlier run is a
// finding too.
#pragma once

#include "verify/cases.hpp"

namespace tutti::verify {

template <class Archive>
void serialize(Archive& archive, Counterexample& c) {
  archive(c.fault, c.ranks, c.count, c.text, c.replay, c.dot);
}

template <class Archive>
void serialize(Archive& archive, Report& r) {
  archive(r.verdict, r.variants, r.cases, r.schedules, r.sampled_from, r.refusal, r.counterexample,
          r.ranks, r.counts, r.element_sizes, r.refused, r.too_large);
}

struct VariantReport {
  Report report{};
  bool is_lost = false;  ///< a worker process was killed, or ran out of memory

  template <class Archive>
  void serialize(Archive& archive) {
    archive(report, is_lost);
  }
};

/// `named` is what the user asked for, and `variant` that or another setting of it. Call it in a
/// worker process that has never run the algorithm.
VariantReport examine(const Choice& named, const Choice& variant, const Scope& scope);

}  // namespace tutti::verify
