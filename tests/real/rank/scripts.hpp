// test-rank is one rank of a job, over whatever transport the environment names.
//
//   test-rank SCRIPT [ARGUMENT] [+ SCRIPT [ARGUMENT]]...
//
// It prints `ok` and exits with 0, or prints what went wrong and exits with 1.
#pragma once

#include <map>
#include <source_location>
#include <string>
#include <tutti/basic_communicator.hpp>
#include <vector>

namespace tutti::test {

using Script = void (*)(const BasicCommunicator& world, const std::string& argument);
using Scripts = std::map<std::string, Script>;

/// What the channel promises to algorithms.
void conformance(const BasicCommunicator& world, const std::string& argument);
/// Every registered algorithm against the serial reference, and then non-blocking calls. The
/// argument is the number of elements in the longest vector.
void catalogue(const BasicCommunicator& world, const std::string& argument);
/// Maps, strings and split communicators.
void keyed(const BasicCommunicator& world, const std::string& argument);
/// Ranks that fail, disagree, dawdle or measure themselves.
Scripts mishaps();

/// Ranks that fork, exit, connect again or run out of files.
Scripts habits_of_processes();

/// Ranks with threads, or with calls that are under way while they do something else.
Scripts uses_of_threads();

/// Ranks with many messages pending, or with receives that do not quite fit.
Scripts uses_of_messages();

/// Ranks that send what a test then looks for on the wire, or that is cut into stripes.
Scripts uses_of_the_network();

/// Ranks that shrink their job.
Scripts recoveries();

/// What this process has copied from or to another's memory.
std::size_t single_copied_bytes();

/// Throws unless `condition` holds.
void expect(bool condition, const std::string& what = "",
            std::source_location site = std::source_location::current());

void barrier(const BasicCommunicator& world);

}  // namespace tutti::test
