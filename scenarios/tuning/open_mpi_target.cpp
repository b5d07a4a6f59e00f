// The rules file of Open MPI's `tuned` component. It ignores a bad file without a word.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "scenarios/output/words.hpp"
#include "scenarios/tuning/target.hpp"

namespace tutti::scenarios {
namespace {

using enum Collective;

/// An algorithm that both libraries have.
struct Twin {
  Collective collective;
  std::string_view ours;
  std::string_view theirs;
  int number;
  bool keeps_order = true;  ///< Open MPI's does, or falls back on one that does
};

constexpr auto twins = std::to_array<Twin>({
    {allreduce, "recursive-doubling", "recursive_doubling", 3},
    {allreduce, "ring", "ring", 4, false},
    {allreduce, "segmented-ring:segment=256KiB", "segmented_ring", 5, false},
    {allreduce, "rabenseifner", "rabenseifner", 6},
    {reduce, "binomial", "binomial", 5, false},
    {reduce, "chain:segment=16KiB", "pipeline", 3, false},
    {reduce, "chain:segment=128KiB", "pipeline", 3, false},
    {reduce, "pipelined-tree:segment=16KiB", "in-order_binary", 6},
    {reduce, "pipelined-tree:segment=128KiB", "in-order_binary", 6},
    {reduce, "reduce-scatter-gather", "rabenseifner", 7},
    {broadcast, "binomial", "binomial", 6},
    {broadcast, "knomial:radix=4", "knomial", 7},
    {broadcast, "scatter-allgather", "scatter_allgather_ring", 9},
    {broadcast, "chain:segment=16KiB", "pipeline", 3},
    {broadcast, "chain:segment=128KiB", "pipeline", 3},
    {broadcast, "pipelined-tree:segment=16KiB", "binary_tree", 5},
    {broadcast, "pipelined-tree:segment=128KiB", "binary_tree", 5},
    {allgather, "bruck", "bruck", 2},
    {allgather, "recursive-doubling", "recursive_doubling", 3},
    {allgather, "ring", "ring", 4},
    {reduce_scatter, "recursive-halving", "recursive_halving", 2, false},
    {reduce_scatter, "ring", "ring", 3, false},
    {reduce_scatter, "ordered-halving", "butterfly", 4},
    {alltoall, "pairwise", "pairwise", 2},
    {alltoall, "bruck", "modified_bruck", 3},
});

int id_of(Collective collective) {
  switch (collective) {
    case allgather: return 0;
    case allreduce: return 2;
    case alltoall: return 3;
    case broadcast: return 7;
    case reduce: return 11;
    case reduce_scatter: return 12;
    default: throw Error(fmt::format("Open MPI's rules do not cover {}", name_of(collective)));
  }
}

Twin twin_of(Collective collective, const Step& step) {
  for (const Twin& twin : twins) {
    if (twin.collective == collective && twin.ours == step.algorithm) return twin;
  }
  return {collective, "", "its own choice", 0};
}

std::size_t segment_of(const Twin& twin) {
  const bool has_segments = twin.ours.find(":segment=") != std::string_view::npos;
  return has_segments ? Choice{twin.collective, twin.ours}.number("segment") : 0;
}

// `chain` stands for every chain in the table.
bool is_named(const Twin& twin, const std::string& text) {
  return twin.ours == text || twin.ours.starts_with(text + ":");
}

std::vector<std::string> candidates(const TuneRequest& request, Collective collective) {
  std::vector<Twin> offered;
  std::ranges::copy_if(twins, std::back_inserter(offered),
                       [&](const Twin& twin) { return twin.collective == collective; });
  std::vector<std::string> known;
  for (const Twin& twin : offered) known.emplace_back(twin.ours);
  const std::vector<std::string> asked =
      request.algorithms.text == "all" ? known : request.algorithms.list(collective);
  std::vector<std::string> names;
  for (const std::string& text : asked) {
    bool found = offered.empty();
    for (const Twin& twin : offered) {
      if (!is_named(twin, text)) continue;
      found = true;
      if (twin.keeps_order || !request.keep_order) names.emplace_back(twin.ours);
    }
    if (!found) {
      throw InputError(fmt::format("--algorithms: Open MPI has no {} like '{}'; it has {}",
                                   name_of(collective), text, listed(known)));
    }
  }
  return names;
}

std::string rules_for(Rank ranks, Collective collective, const std::vector<Step>& steps) {
  std::string text =
      fmt::format("{} {}  # from this many ranks, this many rules\n", ranks, steps.size());
  for (const Step& step : steps) {
    const Twin twin = twin_of(collective, step);
    text += fmt::format("  {} {} 0 {}  # {}\n", step.from.value, twin.number, segment_of(twin),
                        twin.theirs);
  }
  return text;
}

std::string file(const std::vector<Schedule>& schedules, Rank ranks, const std::string& origin) {
  std::string text = fmt::format(
      "{}# A rule is: from this many bytes, algorithm, fan-out, segment size.\n{}  # collectives\n",
      origin, schedules.size());
  for (const Schedule& schedule : schedules) {
    // Open MPI stretches a rule over other rank counts, so guards on both sides end it.
    text += fmt::format("\n{} 3  # {}, and its rank counts\n", id_of(schedule.collective),
                        name_of(schedule.collective));
    text += rules_for(1, schedule.collective, {Step{}});
    text += rules_for(ranks, schedule.collective, schedule.steps);
    text += rules_for(ranks + 1, schedule.collective, {Step{}});
  }
  return text;
}

Row fields(Collective collective, const Step& step) {
  const Twin twin = twin_of(collective, step);
  return {{"openmpi_algorithm", twin.theirs}};
}

std::vector<std::string> warnings(const std::vector<Schedule>& schedules) {
  std::vector<std::string> reordering;
  std::vector<std::string> texts;
  for (const Schedule& schedule : schedules) {
    const auto any = [&](const auto& holds) {
      return std::ranges::any_of(schedule.steps, holds, [&](const Step& step) {
        return twin_of(schedule.collective, step);
      });
    };
    if (any([](const Twin& twin) { return !twin.keeps_order; })) {
      reordering.emplace_back(name_of(schedule.collective));
    }
    const auto cuts = [](const Twin& twin) {
      return twin.ours == "scatter-allgather" || segment_of(twin) > 0;
    };
    if (schedule.collective == broadcast && any(cuts)) {
      texts.emplace_back(
          "The rules for broadcast cut the vector at whole elements, so all ranks must pass "
          "MPI_Bcast "
          "datatypes of one size; otherwise tune the other collectives only.");
    }
  }
  if (!reordering.empty()) {
    texts.insert(
        texts.begin(),
        fmt::format("The rules for {} reorder operands, and Open MPI then gives WRONG results for "
                    "non-commutative operators. MPI's predefined operators are safe; if the "
                    "program has others, "
                    "add --keep-order.",
                    listed(reordering)));
  }
  return texts;
}

// From Open MPI 5 on, the component `han` would outrank the rules.
std::string usage(const std::string& path, Rank ranks) {
  return fmt::format(
      "mpirun -np {} --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename "
      "{} "
      "--mca coll_han_priority 0",
      ranks, path);
}

}  // namespace

const TuneTarget open_mpi_target{candidates, file, fields, warnings, usage};

}  // namespace tutti::scenarios
