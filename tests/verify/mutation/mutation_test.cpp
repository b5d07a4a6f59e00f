// Changes one operation of a right algorithm in every simple way, and runs each mutant both on real
// data and through the verifier. It prints the counts as a Markdown table.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <tutti/registry.hpp>

#include "tests/support/memory_job.hpp"
#include "tests/verify/mutation/script.hpp"
#include "verify/prover.hpp"

namespace tutti::test {
namespace {

using Kind = detail::Operation::Kind;

constexpr Rank ranks = 5;
constexpr Rank root = 1;

std::vector<Script> scripts;  // what the algorithm `mutant` does

Task run_mutant(Channel channel, Arguments arguments) {
  return perform(channel, arguments, &scripts[channel.rank()]);
}

using Mutation = void (*)(Script& script, std::size_t line, Rank rank);

void drop(Script& script, std::size_t line, Rank /*rank*/) {
  script.lines.erase(script.lines.begin() + line);
}

// Again as soon as the first is awaited, so that the copy is not a race by itself.
void repeat(Script& script, std::size_t line, Rank /*rank*/) {
  Line again = script.lines[line];
  do {
    ++line;
  } while (script.lines[line].request != again.request);
  again.request = script.requests++;
  script.lines.insert(script.lines.begin() + line + 1, {again, {again.request, true}});
}

void shift(Script& script, std::size_t line, Rank /*rank*/) {
  Place& place = script.lines[line].data;
  const std::size_t room = script.buffer_sizes[place.buffer] - place.count;
  place.offset = (place.offset + 1) % (room + 1);
}

void redirect(Script& script, std::size_t line, Rank rank) {
  Rank& peer = script.lines[line].peer;
  if (peer < 0) return;
  do {
    peer = (peer + 1) % ranks;
  } while (peer == rank);
}

void swap_operands(Script& script, std::size_t line, Rank /*rank*/) {
  Line& it = script.lines[line];
  if (it.kind == Kind::combine) std::swap(it.left, it.right);
  if (it.kind != Kind::recv_combine) return;
  it.order = it.order == Order::local_first ? Order::incoming_first : Order::local_first;
}

void post_early(Script& script, std::size_t line, Rank /*rank*/) {
  if (line > 0) std::swap(script.lines[line - 1], script.lines[line]);
}

struct Tally {
  int mutants = 0;
  int wrong = 0;  ///< or hanging, on real data
  int wrong_and_flagged = 0;
  int only_flagged = 0;
};

// One algorithm in one case.
class Subject {
 public:
  explicit Subject(const Algorithm& algorithm)
      : collective_(algorithm.collective),
        what_{.ranks = ranks,
              .count = has_blocks(collective_) ? 2U : 7U,
              .root = has_root(collective_) ? root : 0,
              .hosts = verify::Hosts::uneven,
              .ordered = reduces(collective_) && algorithm.traits.keeps_order},
        world_(verify::hierarchy_of(what_.hosts, ranks, 1)),
        original(record(Choice{algorithm}, world_,
                        what_.count * (has_blocks(collective_) ? ranks : 1), what_.root)) {}

  bool is_wrong_on_real_data() const {
    const Check check{.collective = collective_,
                      .algorithm = "mutant",
                      .count = what_.count,
                      .root = what_.root,
                      .values = what_.ordered ? Values::ordered : Values::sums};
    for (const std::uint64_t seed : {0, 1, 2}) {
      if (!MemoryJob{world_.hierarchy(), seed}.check(check).empty()) return true;
    }
    return false;
  }

  bool is_flagged() const {
    const Choice mutant{collective_, "mutant"};
    try {
      verify::Prover{mutant, ranks, 1}.prove(what_);
      return false;
    } catch (const verify::Failure&) {
      return true;
    }
  }

 private:
  Collective collective_;
  verify::Case what_;
  Group world_;

 public:
  const std::vector<Script> original;
};

void try_everywhere(const Subject& subject, Mutation mutate, Tally& tally) {
  for (Rank rank = 0; rank < ranks; ++rank) {
    for (std::size_t line = 0; line < subject.original[rank].lines.size(); ++line) {
      if (subject.original[rank].lines[line].awaits) continue;
      scripts = subject.original;
      mutate(scripts[rank], line, rank);
      if (scripts[rank].lines == subject.original[rank].lines) continue;
      const bool wrong = subject.is_wrong_on_real_data();
      const bool flagged = subject.is_flagged();
      EXPECT_TRUE(flagged || !wrong) << "rank " << rank << ", line " << line;
      ++tally.mutants;
      tally.wrong += wrong ? 1 : 0;
      (wrong ? tally.wrong_and_flagged : tally.only_flagged) += flagged ? 1 : 0;
    }
  }
}

TEST(Mutants, ThatFailOnRealDataAreAllFlagged) {
  const std::map<std::string, Mutation> mutations{
      {"drop", drop},         {"repeat", repeat},         {"shift", shift},
      {"redirect", redirect}, {"post early", post_early}, {"swap operands", swap_operands}};
  std::map<std::string, Tally> tallies;
  for (const Collective collective : all_collectives) {
    if (collective == Collective::barrier) continue;  // it has no data to be wrong
    const std::vector<const Algorithm*> algorithms = algorithms_for(collective);
    register_algorithm({.collective = collective,
                        .name = "mutant",
                        .run = run_mutant,
                        .traits = {.keeps_order = true, .same_bits_on_every_rank = false}});
    for (const Algorithm* algorithm : algorithms) {
      SCOPED_TRACE(fmt::format("{} {}", name_of(collective), algorithm->name));
      const Subject subject{*algorithm};
      scripts = subject.original;
      if (scripts.empty()) continue;
      ASSERT_FALSE(subject.is_wrong_on_real_data());
      ASSERT_FALSE(subject.is_flagged());
      for (const auto& [name, mutate] : mutations) {
        SCOPED_TRACE(name);
        try_everywhere(subject, mutate, tallies[name]);
      }
    }
  }
  fmt::print(
      "| Mutation | Mutants | Wrong or hanging on real data | Of those, flagged |"
      " Flagged, though the real runs passed |\n|---|--:|--:|--:|--:|\n");
  for (const auto& [name, tally] : tallies) {
    EXPECT_GT(tally.wrong, 0) << name;
    fmt::print("| {} | {} | {} | {} | {} |\n", name, tally.mutants, tally.wrong,
               tally.wrong_and_flagged, tally.only_flagged);
  }
}

}  // namespace
}  // namespace tutti::test
