#include "verify/claims.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "algorithms/runtime/sampling.hpp"
#include "algorithms/selection/stated_traffic.hpp"
#include "verify/single_rank.hpp"
#include "verify/specification.hpp"
#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t min_even_block = 256;
// A segment whose size is no parameter is taken to be at most this long.
constexpr std::size_t assumed_segment = 16 << 20;
constexpr double cost_tolerance = 0.02;
// On more ranks, all-to-all patterns list only a sample of their shifts.
constexpr Rank max_ranks_with_whole_patterns = 64;
// If steps differ smoothly, even the coarsest sample is off by less than this.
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

struct MessageTotals {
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

MessageTotals traffic_of(const Trace& trace) {
  MessageTotals traffic;
  for (EntryId id = 0; const TraceEntry& entry : trace.entries) {
    if (entry.sends()) traffic.add(trace.rank_of(id), entry.peer, trace.ranks(), 1, entry.count);
    ++id;
  }
  return traffic;
}

// A run of all ranks as a prediction makes it.
class SampledRun {
 public:
  SampledRun(SingleRankRun run, detail::Sampling plan) : sampling(plan) {
    run.sampling = &sampling;
    run.posted = [&](const detail::Operation& operation) {
      note(run.rank, run.what.ranks, operation);
    };
    for (; run.rank < run.what.ranks; ++run.rank) {
      if (!run_alone(run)) fail(fmt::format("rank {} fails when only a sample is run", run.rank));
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
  MessageTotals traffic;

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

void compare_totals(const SampledRun& sample, double messages, double elements,
                    const MessageTotals& whole) {
  if (is_near(messages, whole.messages, sample_tolerance) &&
      is_near(elements, whole.elements, sample_tolerance))
    return;
  sample.fail(
      fmt::format("a sample stands for {:.0f} messages of {:.0f} elements in all, but there are "
                  "{:.0f} of {:.0f}",
                  messages, elements, whole.messages, whole.elements));
}

void check_steps(const SingleRankRun& run, const Trace& trace) {
  const SampledRun sample{run, {.strata = 1}};
  if (!sample.sampling.skipped_steps()) return;
  const MessageTotals whole = traffic_of(trace);
  const MessageTotals& part = sample.traffic;
  compare_totals(sample, part.messages, part.elements, whole);
  if (!sample.sampling.skipped_shifts && part.by_pair != whole.by_pair)
    sample.fail("the steps are marked as alike, but have different peers");
  if (std::abs(part.turns - whole.turns) > sample_tolerance * whole.messages)
    sample.fail("the peers of a step depend on the steps that ran before it");
}

void check_pipelines(const SingleRankRun& run, const Trace& trace) {
  constexpr std::size_t all_steps = 1 << 30;
  const SampledRun shorter{run, {.strata = all_steps, .periods = 1}};
  if (!shorter.sampling.skipped_segments()) return;
  const SampledRun longer{run, {.strata = all_steps, .periods = 2}};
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
  const MessageTotals totals = traffic_of(trace);
  const Cost sent{totals.messages, totals.elements * static_cast<double>(what.element_size)};
  // Control words may count as messages, or not.
  const auto words = static_cast<double>(trace.words.size());
  const bool counts_right = is_near(stated.messages, sent.messages, cost_tolerance) ||
                            is_near(stated.messages, sent.messages - words, cost_tolerance);
  if ((is_barrier || is_near(stated.bytes, sent.bytes, cost_tolerance)) &&
      (counts_right || !(is_barrier || is_cut_evenly(choice, block))))
    return;
  throw Fault{"false-cost", fmt::format("the cost states {:.0f} messages and {:.0f} bytes, but the "
                                        "algorithm sends {:.0f} and {:.0f}",
                                        stated.messages, stated.bytes, sent.messages, sent.bytes)};
}

void check_patterns(const Choice& choice, const Group& world, const Case& what,
                    const Trace& trace) {
  const Collective collective = choice.algorithm().collective;
  const bool is_barrier = collective == Collective::barrier;
  if (what.root != 0 || what.ranks == 1 || what.ranks > max_ranks_with_whole_patterns) return;
  if (!is_barrier && even_block(collective, what) < min_pattern_block * what.element_size) return;
  const auto flows =
      selection::stated_traffic(choice, Specification{collective, what}.shape(world));
  if (!flows) return;

  struct Amounts {
    double stated = 0;
    double sent = 0;
    std::vector<EntryId> first_send{};
  };
  std::map<std::tuple<Rank, Rank, int>, Amounts> by_path;  // by sender, receiver and adapter
  for (const auto& [flow, messages, bytes] : *flows)
    by_path[{flow.from, flow.to, flow.adapter}].stated += is_barrier ? messages : bytes;
  for (EntryId id = 0; id < trace.entries.size(); ++id) {
    const TraceEntry& entry = trace.entries[id];
    if (!entry.sends()) continue;
    Amounts& amounts = by_path[{trace.rank_of(id), entry.peer, entry.adapter}];
    amounts.sent += is_barrier ? 1 : static_cast<double>(entry.count * what.element_size);
    if (amounts.first_send.empty()) amounts.first_send = {id};
  }
  for (const auto& [path, amounts] : by_path) {
    if (is_near(amounts.stated, amounts.sent, cost_tolerance)) continue;
    const auto [from, to, adapter] = path;
    throw Fault{
        "false-pattern",
        fmt::format("the estimate states {:.0f} {} from rank {} to rank {}{}, but the algorithm "
                    "sends {:.0f}",
                    amounts.stated, is_barrier ? "messages" : "bytes", from, to,
                    adapter < 0 ? "" : fmt::format(" by adapter {}", adapter), amounts.sent),
        amounts.first_send};
  }
}

void check_repetition(const Choice& choice, const Group& world, const Case& what,
                      const Trace& trace) {
  if (even_block(choice.algorithm().collective, what) == 0 || !trace.words.empty()) return;
  const SingleRankRun run{
      .choice = &choice, .world = &world, .what = what, .max_operations = trace.entries.size()};
  check_steps(run, trace);
  check_pipelines(run, trace);
}

}  // namespace tutti::verify
