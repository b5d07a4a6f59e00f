// Where MSCCL's own runtime differs from tutti's interpreter, on which a schedule is proved.
#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"
#include "verify/cases.hpp"

namespace tutti::verify {

/// For a schedule that was proved: why MSCCL would refuse it, change it or hang on it. The
/// counterexample has no `replay` yet.
std::optional<Counterexample> find_fault_in_msccl(const msccl::Schedule& schedule);

/// For an algorithm made from a schedule: whether the ranks of an allreduce group their operands
/// differently. A schedule states no traits, so this is how it gets `same_bits_on_every_rank`.
bool adds_in_different_orders(const Algorithm& algorithm);

}  // namespace tutti::verify
