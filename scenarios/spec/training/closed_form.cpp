#include "scenarios/spec/training/closed_form.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "scenarios/spec/training/steps.hpp"
#include "scenarios/spec/workload/rank_grid.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

// Between the latencies of NCCL's protocols for middle and for large sizes.
constexpr Seconds ring_start{10e-6};
constexpr Seconds ring_hop{3e-6};

/// The time of some steps on a rank, and how long their late reductions run on after that.
struct PassCost {
  Seconds own;
  Seconds late;
};

// All groups of a kind communicate at once, so a rank has only its share of the adapters.
class CallPricer {
 public:
  CallPricer(const std::vector<Workload::Group>& groups, const PlacedJob& job, Outlook outlook)
      : topology_(job.cluster().topology()),
        locations_(job.placement().locations),
        grid_(groups, job.ranks()),
        outlook_(outlook) {
    const topology::HostModel& host = topology_.host;
    const topology::HostId first = locations_.front().host;
    const double ranks =
        static_cast<double>(std::ranges::count(locations_, first, &topology::RankLocation::host));
    double all = 0;
    for (const topology::LinkId port : topology_.ports(first))
      all += topology::link(job.cluster(), port).goodput.value;
    const double adapters = as_real(std::max<std::size_t>(topology_.ports(first).size(), 1));
    const double gpus = std::max<double>(host.gpus.count, 1);
    outer_rate_ = std::min(all / ranks, all / adapters * std::ceil(adapters / gpus));
    inner_rate_ = host.gpus.count > 0 ? host.gpus.bandwidth.value : host.copy_rate.best().value;
  }

  /// Between the first two pipeline stages.
  Seconds transfer(Bytes size) {
    const bool is_inner = shape_of_group({"pp"}).local > 1;
    return {static_cast<double>(size.value) / (is_inner ? inner_rate_ : outer_rate_)};
  }

  PassCost cost_of(const StepList& steps) {
    PassCost cost;
    std::map<std::string, Seconds> ends;
    for (const Workload::Step& step : steps) {
      if (const auto* compute = std::get_if<Workload::Compute>(&step.action)) {
        cost.own += compute->time;
      } else if (const auto* repeat = std::get_if<Workload::Repeat>(&step.action)) {
        cost.own += as_real(repeat->counts.front()) * cost_of(repeat->steps).own;
      } else if (const auto* wait = std::get_if<Workload::Wait>(&step.action)) {
        cost.own = std::max(cost.own, ends[wait->name]);
      } else if (const auto* call = std::get_if<Workload::Call>(&step.action)) {
        Seconds& end = call->async.empty() ? cost.own : ends[call->async];
        end = std::max(end, cost.own) + time_of(*call);
      }
    }
    cost.late = std::max(ends[late_reductions] - cost.own, Seconds{});
    return cost;
  }

 private:
  struct GroupShape {
    double ranks = 0;
    double local = 0;  // in one GPU domain or host
  };

  GroupShape shape_of_group(const Workload::Dimensions& names) {
    const auto [known, is_new] = shapes_.try_emplace(names);
    if (!is_new) return known->second;
    const std::vector<Rank> members = grid_.members(grid_.mask_of(names), 0);
    std::set<topology::HostId> domains;
    for (const Rank rank : members) domains.insert(topology_.gpu_domain_of(locations_[rank].host));
    const double ranks = as_real(members.size());
    return known->second = {ranks, ranks / as_real(domains.size())};
  }

  Seconds time_of(const Workload::Call& call) {
    const auto [ranks, local] = shape_of_group(call.group);
    const auto size = static_cast<double>(call.size.value);
    const auto slower_of = [&](double inner_share, double outer_share) {
      return Seconds{size * std::max(local > 1 ? inner_share / inner_rate_ : 0,
                                     ranks > local ? outer_share / outer_rate_ : 0)};
    };
    if (call.collective == Collective::alltoall)
      return call.skew * slower_of((local - 1) / ranks, (ranks - local) / ranks);
    const bool is_allreduce = call.collective == Collective::allreduce;
    const double rounds = is_allreduce ? 2 : 1;
    const double share = rounds * (ranks - 1) / ranks;
    // For these calls NCCL has only rings, which lose some rate between GPU links and adapters.
    const bool crosses = call.algorithm == "nccl" && !is_allreduce && local > 1 && ranks > local;
    const double stretch = crosses ? 1 / topology_.host.nccl.crossing_efficiency : 1;
    if (outlook_ == Outlook::best && crosses)
      return stretch * slower_of(share * (local - 1) / local, share / local);
    if (outlook_ == Outlook::best) {
      const double inner_rounds = topology_.host.gpus.reduces_in_switch ? 1 : rounds;
      return slower_of(inner_rounds * (local - 1) / local,
                       rounds * (ranks - local) / ranks / local);
    }
    const double hops = is_allreduce ? 2 * (local + std::log2(ranks)) : ranks - 1;
    return ring_start + (hops * ring_hop) + (stretch * slower_of(share, share / local));
  }

  const topology::Topology& topology_;
  const std::vector<topology::RankLocation>& locations_;
  RankGrid grid_;
  Outlook outlook_;
  double inner_rate_ = 0;
  double outer_rate_ = 0;
  std::map<Workload::Dimensions, GroupShape> shapes_;
};

struct ChunkCosts {
  PassCost forward;
  PassCost backward;
  PassCost reducing_backward;
};

// The longest path through the passes: each starts when its stage is free and its input is there.
class PipelineClock {
 public:
  PipelineClock(const Training& layout, const std::vector<ChunkCosts>& costs, Seconds transfer)
      : schedule_(layout),
        costs_(costs),
        transfer_(transfer),
        stages_(layout.pp),
        reached_(layout.microbatches) {}

  /// When each stage has finished its passes and their reductions.
  std::vector<Seconds> ends() {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
        while (take_pass(stage)) moved = true;
      }
    }
    std::vector<Seconds> all;
    for (const StageClock& stage : stages_) all.push_back(std::max(stage.now, stage.reduced));
    return all;
  }

 private:
  struct StageClock {
    std::size_t forward = 0;
    std::size_t backward = 0;
    Seconds now;
    Seconds reduced;
  };
  // A microbatch goes forward through all chunks and then back, so a count tells where it is.
  struct MicrobatchClock {
    std::size_t passes = 0;
    Seconds now;
  };

  bool take_pass(std::size_t index) {
    StageClock& stage = stages_[index];
    if (stage.backward == schedule_.passes()) return false;
    const bool is_forward = stage.forward < schedule_.passes() &&
                            stage.forward <= stage.backward + schedule_.warmup(index);
    std::size_t& pass = is_forward ? stage.forward : stage.backward;
    const std::size_t chunk =
        is_forward ? schedule_.forward_chunk(index, pass) : schedule_.backward_chunk(index, pass);
    MicrobatchClock& microbatch = reached_[schedule_.microbatch_of(pass)];
    if (microbatch.passes != (is_forward ? chunk : (2 * costs_.size()) - 1 - chunk)) return false;
    const PassCost& cost = is_forward                ? costs_[chunk].forward
                           : schedule_.reduces(pass) ? costs_[chunk].reducing_backward
                                                     : costs_[chunk].backward;
    stage.now = std::max(stage.now, microbatch.now) + cost.own;
    if (cost.late.value > 0) stage.reduced = std::max(stage.reduced, stage.now) + cost.late;
    ++pass;
    ++microbatch.passes;
    microbatch.now = stage.now + (microbatch.passes == costs_.size() ? Seconds{} : transfer_);
    return true;
  }

  PipelineSchedule schedule_;
  const std::vector<ChunkCosts>& costs_;
  Seconds transfer_;
  std::vector<StageClock> stages_;
  std::vector<MicrobatchClock> reached_;
};

}  // namespace

Seconds closed_form_time(const Training& layout, const PlacedJob& job,
                         const topology::GpuModel& gpu, Outlook outlook) {
  const Transformer model{layout};
  const PipelineSchedule schedule{layout};
  const StepWriter writer{model, gpu};
  CallPricer pricer{writer.groups(), job, outlook};
  std::map<LayerChunk, ChunkCosts> known;
  std::vector<ChunkCosts> costs;
  for (const LayerChunk& chunk : schedule.chunks()) {
    const auto [entry, is_new] = known.try_emplace(chunk);
    if (is_new) {
      entry->second = {pricer.cost_of(writer.forward(chunk)),
                       pricer.cost_of(writer.backward(chunk, false)),
                       pricer.cost_of(writer.backward(chunk, true))};
    }
    costs.push_back(entry->second);
  }
  std::vector<Seconds> updates;
  for (std::size_t stage = 0; stage < layout.pp; ++stage)
    updates.push_back(pricer.cost_of(writer.update(model.weights_on(schedule, stage))).own);
  const Seconds transfer = layout.pp > 1 ? pricer.transfer(writer.transfer_size()) : Seconds{};
  const auto time_with = [&](std::size_t microbatches) {
    Training shorter = layout;
    shorter.microbatches = microbatches;
    const std::vector<Seconds> ends = PipelineClock{shorter, costs, transfer}.ends();
    Seconds last;
    for (std::size_t stage = 0; stage < layout.pp; ++stage)
      last = std::max(last, ends[stage] + updates[stage]);
    return last;
  };
  // Once the pipeline is full, its time grows in proportion to the microbatches.
  const std::size_t unit = std::max(layout.pp, microbatches_in_a_round(layout));
  if (layout.microbatches <= 6 * unit) return time_with(layout.microbatches);
  const Seconds first = time_with(2 * unit);
  return first + (as_real(layout.microbatches - (2 * unit)) / as_real(2 * unit) *
                  (time_with(4 * unit) - first));
}

}  // namespace tutti::scenarios
