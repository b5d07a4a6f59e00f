#include "verify/claims.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "algorithms/runtime/sampling.hpp"
#include "verify/solo.hpp"
#include "verify/specification.hpp"
#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t min_even_block = 256;
// A segment whose size is no parameter is taken to be at most this long.
constexpr std::size_t assumed_segment = 16 << 20;
constexpr double cost_tolerance = 0.02;
// The coarsest sample of steps that differ smoothly is off by less.
constexpr double sample_tolerance = 0.25;

// The bytes of a block, if they are a power of two and not too few.
std::size_t even_block(Collective collective, const Case& what) {
  const std::size_t blocks = has_blocks(collective) ? 1 : what.ranks;
  const std::size_t block = what.count / blocks;
  const bool is_even = !what.per_rank_counts && what.count % blocks == 0 &&
                       block >= min_even_block && std::has_single_bit(block * what.element_size);
  return is_even ? block * what.element_size : 0;
}

bool is_cut_evenly(const Choice& choice, std::size_t block) {
  bool has_segment = false;
  for (const Parameter& parameter : choice.algorithm().parameters) {
    const std::size_t size =
        parameter.kind == Parameter::Kind::bytes ? choice.number(parameter.name) : 0;
    if (size != 0 && block % size != 0) return false;
    has_segment = has_segment || size != 0;
  }
  return has_segment || block >= assumed_segment;
}

// Otherwise the blocks of hosts or switches differ in length.
bool has_equal_domains(const Hierarchy& hierarchy) {
  for (int level = 0; level < hierarchy.levels(); ++level) {
    std::vector<Rank> sizes(hierarchy.domains(level));
    for (Rank rank = 0; rank < hierarchy.size(); ++rank) ++sizes[hierarchy.domain(level, rank)];
    if (std::ranges::count(sizes, sizes[0]) != std::ssize(sizes)) return false;
  }
  return true;
}

bool is_near(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * std::max(a, b);
}

struct Traffic {
  void add(Rank from, Rank to, Rank ranks, double times, std::size_t count) {
    messages += times;
    elements += times * static_cast<double>(count);
    turns += times * ((to - from + ranks) % ranks) / ranks;
    by_pair[{from, to}] += times;
  }

  double messages = 0;
  double elements = 0;
  double turns = 0;  // how far messages go round the ring of ranks
  std::map<std::pair<Rank, Rank>, double> by_pair;
};

Traffic traffic_of(const Trace& trace) {
  Traffic traffic;
  for (StepId id = 0; const Step& step : trace.steps) {
    if (step.sends()) traffic.add(trace.rank_of(id), step.peer, trace.ranks(), 1, step.count);
    ++id;
  }
  return traffic;
}

// A run of all ranks as a prediction makes it.
class Sample {
 public:
  Sample(Solo solo, detail::Sampling plan) : sampling(plan) {
    solo.sampling = &sampling;
    solo.posted = [&](const detail::Operation& operation) {
      note(solo.rank, solo.what.ranks, operation);
    };
    for (; solo.rank < solo.what.ranks; ++solo.rank) {
      if (!run_alone(solo)) fail(fmt::format("rank {} fails when only a sample is run", solo.rank));
    }
    for (const auto& [queue, ends] : queues_) {
      if (ends[0] == ends[1]) continue;
      fail(fmt::format("in a sample, rank {} does not send what rank {} receives",
                       std::get<0>(queue), std::get<1>(queue)));
    }
  }

  [[noreturn]] void fail(const std::string& what) const {
    throw Fault{"false-repetition",
                fmt::format("a marked loop does not repeat: {}{}", what,
                            place_.empty() ? "" : "\n  " + place_ + ": in such a loop")};
  }

  detail::Sampling sampling;
  Traffic traffic;

 private:
  void note(Rank rank, Rank ranks, const detail::Operation& operation) {
    if (operation.is_local()) return;
    const unsigned times = operation.weight.steps();
    const bool is_sampled = times > 1 || operation.weight.shortened != 0;
    if (is_sampled && (place_.empty() || !detail::is_in_tutti(operation.site)))
      place_ = detail::place_of({}, operation.site);
    const bool sends = operation.sends();
    if (sends) traffic.add(rank, operation.peer, ranks, times, operation.data.count);
    std::uint64_t& digest = queues_[{sends ? rank : operation.peer, sends ? operation.peer : rank,
                                     operation.tag}][sends ? 0 : 1];
    digest = with_value(digest, operation.data.count);
  }

  std::string place_;
  std::map<std::tuple<Rank, Rank, detail::Tag>, std::array<std::uint64_t, 2>> queues_;
};

void compare_totals(const Sample& sample, double messages, double elements, const Traffic& whole) {
  if (is_near(messages, whole.messages, sample_tolerance) &&
      is_near(elements, whole.elements, sample_tolerance))
    return;
  sample.fail(
      fmt::format("a sample stands for {:.0f} messages of {:.0f} elements in all, but there are "
                  "{:.0f} of {:.0f}",
                  messages, elements, whole.messages, whole.elements));
}

void check_steps(const Solo& solo, const Trace& trace) {
  const Sample sample{solo, {.strata = 1}};
  if (!sample.sampling.skipped_steps()) return;
  const Traffic whole = traffic_of(trace);
  const Traffic& part = sample.traffic;
  compare_totals(sample, part.messages, part.elements, whole);
  if (!sample.sampling.skipped_shifts && part.by_pair != whole.by_pair)
    sample.fail("its steps are marked as alike, but have different peers");
  if (std::abs(part.turns - whole.turns) > sample_tolerance * whole.messages)
    sample.fail("the peers of a step depend on the steps that ran before it");
}

void check_pipelines(const Solo& solo, const Trace& trace) {
  constexpr std::size_t all_steps = 1 << 30;
  const Sample shorter{solo, {.strata = all_steps, .periods = 1}};
  if (!shorter.sampling.skipped_segments()) return;
  const Sample longer{solo, {.strata = all_steps, .periods = 2}};
  const detail::Sampling& plan = shorter.sampling;
  const double periods = static_cast<double>(plan.pipeline_count - plan.pipeline_length()) /
                         static_cast<double>(plan.pipeline_period);
  compare_totals(longer, std::lerp(shorter.traffic.messages, longer.traffic.messages, periods),
                 std::lerp(shorter.traffic.elements, longer.traffic.elements, periods),
                 traffic_of(trace));
}

}  // namespace

void check_cost(const Choice& choice, const Group& world, const Case& what, const Trace& trace) {
  const Algorithm& algorithm = choice.algorithm();
  const bool is_barrier = algorithm.collective == Collective::barrier;
  const std::size_t block = even_block(algorithm.collective, what);
  if (algorithm.cost == nullptr) return;
  if (!is_barrier && (block == 0 || !has_equal_domains(world.hierarchy()))) return;
  const Cost stated =
      algorithm.cost(Specification{algorithm.collective, what}.shape(world), choice);
  Cost sent;
  for (const Step& step : trace.steps) {
    if (step.sends()) sent = sent + Cost{1, static_cast<double>(step.count * what.element_size)};
  }
  // Control words may count as messages, or not.
  const auto words = static_cast<double>(trace.words.size());
  const bool counts_right = is_near(stated.messages, sent.messages, cost_tolerance) ||
                            is_near(stated.messages, sent.messages - words, cost_tolerance);
  if ((is_barrier || is_near(stated.bytes, sent.bytes, cost_tolerance)) &&
      (counts_right || !(is_barrier || is_cut_evenly(choice, block))))
    return;
  throw Fault{
      "false-cost",
      fmt::format(
          "its cost states {:.0f} messages and {:.0f} bytes, but it sends {:.0f} and {:.0f}",
          stated.messages, stated.bytes, sent.messages, sent.bytes)};
}

void check_repetition(const Choice& choice, const Group& world, const Case& what,
                      const Trace& trace) {
  if (even_block(choice.algorithm().collective, what) == 0 || !trace.words.empty()) return;
  const Solo solo{
      .choice = &choice, .world = &world, .what = what, .max_operations = trace.steps.size()};
  check_steps(solo, trace);
  check_pipelines(solo, trace);
}

}  // namespace tutti::verify
