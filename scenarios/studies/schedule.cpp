// MSCCL moves only whole chunks, and few of them. So the algorithm runs on vectors of a few long
// elements, and the schedule whose predicted time is nearest to the algorithm's own is kept.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tutti/schedule.hpp>

#include "algorithms/base/log.hpp"
#include "algorithms/base/place.hpp"
#include "algorithms/collectives/msccl/thread_blocks.hpp"
#include "algorithms/selection/selector.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/msccl.hpp"
#include "scenarios/spec/msccl_writer.hpp"
#include "scenarios/studies/runner.hpp"
#include "verify/msccl.hpp"

namespace tutti::scenarios {
namespace {

constexpr Rank max_msccl_gpus = 1024;
constexpr std::size_t max_msccl_steps = 4095;  // of a rank
constexpr std::size_t max_msccl_chunks = 32768;
// A step takes about 100 bytes of a file.
constexpr std::size_t max_steps_in_file = max_schedule_size / 128;

// A GPU has only about a hundred multiprocessors, so layouts with few thread blocks come first.
constexpr auto block_layouts = std::to_array<msccl::BlockLayout>({{1, 1, false},
                                                                  {1, 1, true},
                                                                  {4, 1, false},
                                                                  {4, 1, true},
                                                                  {1, 4, false},
                                                                  {2, 2, true},
                                                                  {32, 1, false},
                                                                  {32, 1, true},
                                                                  {1, 24, false}});

// The fraction of the bytes that take another path, plus a fifth of the fraction of messages lost.
double distance_between(const msccl::TrafficByPath& wanted, double wanted_count,
                        const msccl::TrafficByPath& got, double got_count) {
  constexpr double weight_of_messages = 0.2;
  double bytes = 0;
  double wrong_bytes = 0;
  double messages = 0;
  double lost_messages = 0;
  for (const auto& [path, traffic] : wanted) {
    const auto found = got.find(path);
    const msccl::PathTraffic other = found != got.end() ? found->second : msccl::PathTraffic{};
    bytes += traffic.elements / wanted_count;
    wrong_bytes += std::abs((traffic.elements / wanted_count) - (other.elements / got_count));
    messages += traffic.messages;
    lost_messages += std::max(traffic.messages - other.messages, 0.0);
  }
  return bytes == 0 ? 0 : (wrong_bytes / bytes) + (weight_of_messages * lost_messages / messages);
}

struct RatedLayout {
  msccl::BlockLayout layout;
  double error = HUGE_VAL;  // the least of its schedules so far
};

class ScheduleSearch {
 public:
  ScheduleSearch(const PlacedJob& job, const Shape& shape, Choice choice,
                 const StudyOptions& options)
      : job_(job),
        shape_(shape),
        choice_(std::move(choice)),
        options_(options),
        max_steps_(std::min(max_msccl_steps, max_steps_in_file / shape.ranks())) {
    for (const msccl::BlockLayout layout : block_layouts) layouts_.push_back({layout});
  }

  // The first number of chunks that fits gets all layouts, and later ones only the best of those.
  ExportedSchedule find() {
    constexpr double far_off = 0.08;
    constexpr int usual_predictions = 24;
    constexpr int max_predictions = 60;
    const std::vector<std::size_t> counts = chunk_counts();
    wanted_ = time_of(choice_);
    for (const std::size_t chunks : counts) {
      try_layouts(chunks, predictions_ == 0 ? block_layouts.size() : promising_layouts);
      if (error_ <= near_enough ||
          predictions_ >= (error_ > far_off ? max_predictions : usual_predictions))
        break;
    }
    if (best_.xml.empty())
      throw InputError("the schedule does not fit MSCCL's limits on this job: " + obstacle_);
    if (error_ > far_off) try_layouts(best_.chunks, block_layouts.size());
    prove_best();
    return best_;
  }

 private:
  static constexpr double near_enough = 0.03;
  static constexpr std::size_t promising_layouts = 3;

  void throw_if_stopped() const {
    if (options_.stopped()) throw Error("the export of the schedule was stopped");
  }

  // Predicts up to `most` new schedules, first in the layouts that have done best so far.
  void try_layouts(std::size_t chunks, std::size_t most) {
    const auto transcript = msccl::transcribe(choice_, in_chunks(chunks), max_steps_);
    if (!transcript) return;
    std::ranges::stable_sort(layouts_, {}, &RatedLayout::error);
    for (RatedLayout& rated : layouts_) {
      if (most == 0 || error_ <= near_enough) return;
      const auto schedule = to_thread_blocks(*transcript, rated.layout, max_steps_);
      if (!schedule) continue;
      const std::string xml = write_schedule(*schedule, choice_.algorithm().name);
      if (!tried_.insert(std::hash<std::string>{}(xml)).second) continue;
      const std::optional<double> error = consider(xml);
      if (!error) continue;
      rated.error = std::min(rated.error, *error);
      --most;
    }
  }

  Shape in_chunks(std::size_t chunks) const {
    Shape shape = shape_;
    shape.count = chunks;
    shape.element_size = {std::max<std::uint64_t>(1, shape_.size().value / chunks)};
    return shape;
  }

  // The most promising first. MSCCL takes a schedule only for vectors that its chunks divide.
  std::vector<std::size_t> chunk_counts() const {
    constexpr double padding_penalty = 0.25;
    constexpr double negligible = 0.005;
    constexpr std::size_t max_messages = std::size_t{1} << 24U;
    const auto ranks = static_cast<std::size_t>(shape_.ranks());
    const auto wanted = msccl::traffic_by_path(choice_, shape_, max_messages / ranks);
    if (!wanted)
      throw InputError("the algorithm sends far more messages than MSCCL's limits allow");
    std::vector<std::size_t> bases{ranks, 3 * ranks, 5 * ranks, 7 * ranks};
    if (!has_blocks(shape_.collective)) bases.push_back(1);
    std::set<std::size_t> all;
    for (std::size_t chunks : bases) {
      for (; chunks <= std::min(shape_.count, max_msccl_chunks); chunks *= 2) all.insert(chunks);
    }
    std::multimap<double, std::size_t> by_distance;
    for (const std::size_t chunks : all) {
      const bool divides = shape_.count % chunks == 0;
      if (!choice_.refusal(in_chunks(chunks)).empty()) continue;
      const auto got = msccl::traffic_by_path(choice_, in_chunks(chunks), max_steps_);
      if (!got) continue;
      const double distance = distance_between(*wanted, static_cast<double>(shape_.count), *got,
                                               static_cast<double>(chunks));
      by_distance.emplace(
          std::floor(distance / negligible) * negligible + (divides ? 0 : padding_penalty), chunks);
    }
    std::vector<std::size_t> counts;
    for (const auto& [distance, chunks] : by_distance) counts.push_back(chunks);
    return counts;
  }

  Seconds time_of(const Choice& choice) const {
    sim::JobPlan plan{job_.placement(), {sim::CallStep{}}};
    plan.labels = {{"schedule"}};
    const sim::ResolvedCall call = sim::resolve(choice, job_.cluster(), job_.placement(), shape_,
                                                element_of(Type::float32, Op::sum), nullptr);
    plan.calls = {{.by_group = {call}}};
    sim::Plan whole{job_.cluster(), {plan}};
    whole.stated = call.stated;
    Seconds time;
    run_simulations(
        "schedule", {1}, options_,
        [&](std::size_t) { return sim::predict(whole, {.exact = options_.exact}).seconds.value; },
        [&](std::size_t, double seconds) { time = {seconds}; });
    throw_if_stopped();
    return time;
  }

  // The reader knows MSCCL's limits, so every schedule is read back.
  static Algorithm read_back(const std::string& xml) {
    return msccl::algorithm_of("schedule", read_schedule(xml, "the schedule"));
  }

  // Keeps the schedule if it is the best so far. Returns its error, unless MSCCL would refuse it.
  std::optional<double> consider(const std::string& xml) {
    Algorithm algorithm;
    try {
      algorithm = read_back(xml);
      if (!algorithm.schedule->refusal.empty()) throw InputError(algorithm.schedule->refusal);
    } catch (const InputError& error) {
      const std::string_view text = error.what();
      obstacle_ = text.substr(text.find(": ") + 2);
      return std::nullopt;
    }
    ++predictions_;
    const Seconds time = time_of(Choice{algorithm});
    const double error = wanted_.value > 0 ? std::abs((time / wanted_) - 1) : 0;
    if (detail::log_level() >= detail::LogLevel::debug) {
      fmt::print(stderr, "tutti: a schedule of {} chunks and {} channels is predicted at {}\n",
                 algorithm.schedule->chunks, algorithm.schedule->channels, to_string(time));
    }
    if (error >= error_) return error;
    error_ = error;
    const msccl::Schedule& schedule = *algorithm.schedule;
    best_ = {.xml = xml,
             .chosen = choice_.text(),
             .size = shape_.size(),
             .chunks = schedule.chunks,
             .channels = schedule.channels,
             .seconds = time,
             .algorithm_seconds = wanted_,
             .remarks = schedule.remarks};
    for (const msccl::Gpu& gpu : schedule.gpus) {
      best_.thread_blocks = std::max(best_.thread_blocks, gpu.blocks.size());
      for (const msccl::ThreadBlock& block : gpu.blocks)
        best_.steps = std::max(best_.steps, block.steps.size());
    }
    return error;
  }

  void prove_best() {
    Algorithm algorithm = read_back(best_.xml);
    algorithm.traits.same_bits_on_every_rank = choice_.algorithm().traits.same_bits_on_every_rank;
    const verify::Report report =
        verify::check(Choice{algorithm}, {.ranks = algorithm.samples.ranks,
                                          .counts = algorithm.samples.counts,
                                          .hosts = {"separate"},
                                          .stop = options_.stop});
    if (report.verdict == verify::Verdict::proved) return;
    throw_if_stopped();
    throw Error(fmt::format("the schedule of {} is not proved: {}", choice_.text(),
                            report.counterexample ? report.counterexample->text : report.refusal));
  }

  const PlacedJob& job_;
  Shape shape_;
  Choice choice_;
  const StudyOptions& options_;
  std::size_t max_steps_;
  Seconds wanted_;  // the algorithm's own time
  std::vector<RatedLayout> layouts_;
  std::set<std::size_t> tried_;  // hashes of files, since layouts often give the same one
  ExportedSchedule best_;
  double error_ = HUGE_VAL;
  int predictions_ = 0;
  std::string obstacle_ = fmt::format("a rank has over {} steps", max_steps_);
};

void check_exportable(const PlacedJob& job, Collective collective) {
  if (collective != Collective::allreduce && (!has_blocks(collective) || has_root(collective))) {
    throw InputError(fmt::format(
        "an MSCCL schedule is for allreduce, allgather, reduce-scatter or alltoall, and not for {}",
        name_of(collective)));
  }
  if (job.ranks() < 2 || job.ranks() > max_msccl_gpus) {
    throw InputError(fmt::format("an MSCCL schedule is for 2 to {} ranks, and the job has {}",
                                 max_msccl_gpus, job.ranks()));
  }
}

}  // namespace
}  // namespace tutti::scenarios

namespace tutti {

ExportedSchedule export_schedule(const PlacedJob& job, const ScheduleRequest& request,
                                 const StudyOptions& options) {
  using namespace scenarios;
  check_exportable(job, request.collective);
  const CollectiveStudy study{request.collective};
  const Group group = job.placement().group();
  const Shape shape = shape_of(study, group, checked_sizes({request.size}, true).front());
  if (shape.count == 0)
    throw InputError(fmt::format("{} is too short a vector for this job", to_string(request.size)));
  const sim::AlgorithmRequest asked = sim::parse_algorithm(request.collective, request.algorithm);
  return detail::at_place(request.algorithm, [&] {
    const Choice choice = sim::resolve(asked, job.cluster(), job.placement(), shape,
                                       element_of(study), tuning_of(options).get())
                              .choice;
    return ScheduleSearch{
        job, shape, {request.collective, selection::spelled_out(choice, shape)}, options}
        .find();
  });
}

}  // namespace tutti
