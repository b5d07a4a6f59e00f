// A program that goes on after lost ranks and checks every result, for real and simulated jobs.
#pragma once

#include <functional>
#include <string>
#include <tutti/communicator.hpp>

namespace tutti::test {

/// Makes collective calls until the job has shrunk to `survivors` ranks, and then a few more. It
/// calls `tell` with these lines, in which ranks have the numbers that they started with:
///
///   running        after its first call
///   lost 2 5       with the error of a failed call, just before it calls shrink()
///   view 0 1 3     after shrink()
///   recovered      after the first call of all survivors
///
/// Throws std::logic_error for a wrong result.
void survive(Communicator world, Rank survivors,
             const std::function<void(const std::string&)>& tell);

}  // namespace tutti::test
