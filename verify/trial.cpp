#include <fmt/core.h>

#include <algorithm>
#include <tutti/registry.hpp>
#include <tutti/simulate.hpp>
#include <tutti/trial.hpp>

#include "algorithms/runtime/context.hpp"
#include "sim/formats/job.hpp"
#include "sim/formats/load.hpp"
#include "verify/specification.hpp"
#include "verify/values.hpp"

namespace tutti::verify {
namespace {

// A Communicator finds algorithms by name. This runs in the simulation's own process, so the
// caller's registry stays as it is.
std::vector<std::string> registered_names(std::span<const Choice> choices) {
  std::vector<std::string> names;
  for (const Choice& choice : choices) {
    Algorithm copy = choice.algorithm();
    const std::string settings = choice.text().substr(copy.name.size());
    copy.name = fmt::format("on-trial-{}", names.size());
    names.push_back(copy.name + settings);
    register_algorithm(std::move(copy));
  }
  return names;
}

std::vector<std::size_t> counts_in(Blocks blocks) {
  std::vector<std::size_t> counts;
  for (Rank rank = 0; rank < blocks.size(); ++rank) counts.push_back(blocks.count(rank));
  return counts;
}

std::string first_wrong_element(const std::byte* data, std::size_t at,
                                const std::vector<Expected>& result, const Values& values) {
  for (const Expected& expected : result) {
    for (std::size_t i = 0; i < expected.count; ++i, ++at) {
      const std::byte* found = data + (at * values.element().size);
      if (!values.is_right(found, expected.low, expected.high, expected.element + i)) {
        return fmt::format("element {} is wrong", at);
      }
    }
  }
  return {};
}

Values values_of(Collective collective, const Trial& trial) {
  return {trial.type, reduces(collective) ? trial.op : Op::none};
}

Case case_of(Collective collective, const Trial& trial) {
  const Element element = values_of(collective, trial).element();
  return {.ranks = trial.setting.ranks(),
          .count = collective == Collective::barrier ? 0 : trial.count,
          .root = has_root(collective) ? trial.root : 0,
          .out_of_place = trial.out_of_place,
          .per_rank_counts = trial.per_rank_counts && has_blocks(collective),
          .ordered = !element.commutative,
          .element_size = element.size};
}

bool serves(const Choice& choice, const Trial& trial, const Group& group) {
  const Collective collective = choice.algorithm().collective;
  return choice.refusal(Specification{collective, case_of(collective, trial)}.shape(group)).empty();
}

// The switch can reduce, so that algorithms which need that are tried too.
Setting one_switch(Rank ranks) {
  Setting setting{
      fmt::format("{{kind: switch, hosts: {}, bandwidth: 100Gbps, sharp: true}}", ranks),
      {.ranks = ranks}};
  for (Rank rank = 0; rank < ranks; ++rank) setting.members.push_back(rank);
  return setting;
}

std::string call_once(const BasicCommunicator& world, const Choice& choice, const std::string& name,
                      const Trial& trial) {
  const Collective collective = choice.algorithm().collective;
  const Rank rank = world.rank();
  if (!serves(choice, trial, world.context()->group())) return {};
  const Values values = values_of(collective, trial);
  const std::size_t size = values.element().size;
  const Case what = case_of(collective, trial);
  const Specification specification{collective, what};

  const auto filled = [&](const BufferLayout& layout) {
    // A spare byte keeps empty buffers from being null, which means `in place`.
    std::vector<std::byte> bytes((layout.size * size) + 1);
    for (std::size_t i = 0; i < layout.contribution_size; ++i)
      values.make(rank, i, &bytes[(layout.contribution_first + i) * size]);
    return bytes;
  };
  const std::array layouts = specification.buffers(rank);
  std::vector<std::byte> data = filled(layouts[0]);
  std::vector<std::byte> input = filled(layouts[1]);
  const std::vector<std::byte> input_before = input;
  const Arguments arguments = specification.arguments(rank);
  const std::vector<std::size_t> counts = counts_in(arguments.blocks);
  const std::vector<std::size_t> input_counts = counts_in(arguments.input_blocks);
  RawCall call{.collective = collective,
               .element = values.element(),
               .count = specification.whole_count(),
               .input = what.out_of_place ? input.data() : nullptr,
               .output = data.data(),
               .root = what.root};
  if (what.per_rank_counts) call.counts = counts;
  if (what.per_rank_counts && collective == Collective::alltoall) call.input_counts = input_counts;
  world.run(call, {.algorithm = name});

  if (input != input_before) return "the input has changed";
  if (collective == Collective::exscan && rank == 0)
    return {};  // no algorithm produces this result
  return first_wrong_element(data.data(), *layouts[0].result_first, specification.result_of(rank),
                             values);
}

}  // namespace

Cluster Setting::load() const {
  return topology::load_cluster(yaml::parse(cluster, "cluster")).cluster;
}

std::string to_string(const Setting& setting) {
  std::string members;
  for (const Rank rank : setting.members) members += fmt::format(" {}", rank);
  const Job& job = setting.job;
  return fmt::format("{}, {} ranks, {} a host, {} with seed {}, members{}", setting.cluster,
                     job.ranks, job.ranks_per_host, job.placement, job.seed, members);
}

std::string to_string(const Trial& trial) {
  return fmt::format("{}; {} {} with {}, root {}{}{}", to_string(trial.setting), trial.count,
                     name_of(trial.type), name_of(trial.op), trial.root,
                     trial.out_of_place ? ", out of place" : "",
                     trial.per_rank_counts ? ", per-rank counts" : "");
}

std::optional<Trial> served_trial(const Choice& choice, Trial trial) {
  const Setting& setting = trial.setting;
  if (serves(choice, trial,
             topology::place(setting.load(), setting.job).group().subset(setting.members)))
    return trial;
  std::vector<Rank> others = choice.algorithm().samples.ranks;
  for (Rank ranks = 2; ranks <= large_ranks.back(); ++ranks) others.push_back(ranks);
  std::ranges::stable_sort(others, {},
                           [&](Rank ranks) { return std::abs(ranks - setting.ranks()); });
  const Rank root = trial.root;
  for (const Rank ranks : others) {
    trial.setting = one_switch(ranks);
    trial.root = root % ranks;
    if (serves(choice, trial, Group{Hierarchy{ranks}})) return trial;
  }
  return std::nullopt;
}

std::vector<Trial> long_trials(const Choice& choice) {
  // The reference combines all contributions again on every rank.
  constexpr std::size_t max_work = 30'000'000;
  const Collective collective = choice.algorithm().collective;
  std::vector<Trial> trials;
  for (std::size_t whole = 467; whole < max_work / 9 && collective != Collective::barrier;
       whole = (3 * whole) + 2) {
    std::optional<Trial> trial =
        served_trial(choice, {one_switch(3), has_blocks(collective) ? whole / 3 : whole});
    const std::size_t ranks = trial ? trial->setting.ranks() : 0;
    if (trial && (trials.empty() || whole * ranks * ranks <= max_work))
      trials.push_back(std::move(*trial));
  }
  return trials;
}

std::string run_trial(std::span<const Choice> choices, const Trial& trial) {
  const std::vector<Rank>& members = trial.setting.members;
  std::vector<std::string> names;
  const auto program = [&](Communicator& job) -> std::string {
    if (names.empty()) names = registered_names(choices);
    const auto place = static_cast<int>(std::ranges::find(members, job.rank()) - members.begin());
    const bool is_member = place < trial.setting.ranks();
    const Communicator world = job.split(is_member ? 0 : 1, place);
    std::string wrong;
    for (std::size_t i = 0; is_member && i < choices.size(); ++i) {
      const std::string found = call_once(world, choices[i], names[i], trial);
      if (found.empty() || !wrong.empty()) continue;
      wrong = fmt::format("{}, rank {}: {}", choices[i].text(), world.rank(), found);
    }
    return wrong;
  };
  try {
    for (const std::string& wrong :
         simulate(trial.setting.load(), trial.setting.job, program).results) {
      if (!wrong.empty()) return wrong;
    }
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace tutti::verify
