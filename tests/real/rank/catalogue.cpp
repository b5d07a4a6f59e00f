#include <deque>
#include <tutti/registry.hpp>

#include "tests/real/rank/scripts.hpp"
#include "tests/support/reference.hpp"

namespace tutti::test {
namespace {

std::vector<Check> checks_of(const Algorithm& algorithm, Rank ranks, std::size_t longest) {
  const Collective collective = algorithm.collective;
  std::vector<Check> checks = checks_for(collective, algorithm.name, ranks, {0, 1, 13});
  const Check plain{.collective = collective, .algorithm = algorithm.name, .root = ranks - 1};
  checks.push_back(plain);
  checks.back().count = has_blocks(collective) ? longest / ranks : longest;
  for (const Values values : {Values::strings, Values::bags}) {
    checks.push_back(plain);
    checks.back().count = 3;
    checks.back().values = values;
  }
  return checks;
}

// More calls than there are slots, awaited last to first.
void run_all_at_once(const BasicCommunicator& world, const std::vector<Check>& checks) {
  std::deque<Trial> trials;
  std::vector<Pending> calls;
  for (const Check& what : checks) {
    Trial& trial = trials.emplace_back(what, world.rank(), world.size());
    calls.push_back(world.start(trial.call(), trial.options()));
  }
  for (std::size_t i = calls.size(); i-- > 0;) {
    if (!calls[i].test()) calls[i].wait();
    const std::string verdict = trials[i].verdict();
    expect(verdict.empty(), "non-blocking " + describe(checks[i]) + ": " + verdict);
  }
}

}  // namespace

void catalogue(const BasicCommunicator& world, const std::string& argument) {
  const std::size_t longest = argument.empty() ? 5003 : std::stoul(argument);
  std::vector<Check> together;
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      for (const Check& what : checks_of(*algorithm, world.size(), longest)) {
        if (!can_serve(world, what)) continue;
        const std::string verdict = check(world, what);
        expect(verdict.empty(), describe(what) + ": " + verdict);
        if (what.count == 13 && what.in_place && what.root == 0) together.push_back(what);
      }
    }
  }
  expect(!together.empty());
  run_all_at_once(world, together);
}

}  // namespace tutti::test
