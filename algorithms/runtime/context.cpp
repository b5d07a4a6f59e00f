#include "algorithms/runtime/context.hpp"

#include <fmt/core.h>

#include <numeric>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/averaging.hpp"
#include "algorithms/runtime/call_report.hpp"
#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/operators/average.hpp"
#include "algorithms/runtime/recorded_call.hpp"

namespace tutti::detail {
namespace {

constexpr int plan_cache_bits = 7;
constexpr std::size_t max_retired_plans = 64;

[[noreturn, gnu::cold]] void refuse(const RawCall& call, std::string_view why) {
  throw InputError(fmt::format("{}: {}", name_of(call.collective), why));
}

void check_counts(const RawCall& call, Rank ranks) {
  const auto size = static_cast<std::size_t>(ranks);
  if (call.counts.empty() && call.input_counts.empty()) {
    if (has_blocks(call.collective) && call.count % size != 0) {
      refuse(call,
             fmt::format("{} elements do not divide into {} equal blocks; pass per-rank counts",
                         call.count, ranks));
    }
    return;
  }
  if (!has_blocks(call.collective)) refuse(call, "this collective takes no per-rank counts");
  const bool has_both = call.collective == Collective::alltoall && call.input != nullptr;
  if (call.counts.size() != size || (has_both && call.input_counts.size() != size)) {
    refuse(call, fmt::format("per-rank counts need {} entries, one for each rank", ranks));
  }
}

bool averages(const RawCall& call) { return is_average(call.element) && reduces(call.collective); }

/// The element that the call's algorithm moves.
Element moved_element(const RawCall& call) {
  return averages(call) ? sum_element_of(call.element) : call.element;
}

Shape shape_of(const RawCall& call, const Options& options, const Group& group) {
  check_counts(call, group.size());
  const bool rooted = has_root(call.collective);
  if (rooted && (call.root < 0 || call.root >= group.size())) {
    refuse(call, fmt::format("root {} is not one of the {} ranks", call.root, group.size()));
  }
  if (reduces(call.collective) && call.element.kernel == nullptr)
    refuse(call, "a reduction needs an operator");
  std::size_t count = call.count;
  if (!call.counts.empty()) {
    // Only alltoall's counts differ between ranks, so they must not steer the choice.
    count = call.collective == Collective::alltoall
                ? 0
                : std::reduce(call.counts.begin(), call.counts.end());
  }
  return {.collective = call.collective,
          .group = &group,
          .count = count,
          .element_size = {moved_element(call).size},
          .root = rooted ? call.root : 0,
          .commutative = call.element.commutative,
          .reproducible = options.reproducible,
          .equal_blocks = call.counts.empty()};
}

Selection resolve_request(const Shape& shape, std::string_view requested,
                          const Selector& selector) {
  if (requested == "auto") return selector.select(shape);
  if (requested == auto_for_partitions) return selector.select_for_partitions(shape);
  return {Choice{shape.collective, requested}, "the call asked for it"};
}

std::unique_ptr<CallPlan> make_plan(const Shape& shape, std::string_view requested, Rank rank,
                                    const Selector& selector, InFlightCall& plain_call) {
  Selection selection = resolve_request(shape, requested, selector);
  const std::string refusal = selection.choice.refusal(shape);
  if (!refusal.empty()) {
    throw InputError(fmt::format("{}: {} cannot serve this call: {}", name_of(shape.collective),
                                 selection.choice.text(), refusal));
  }
  const std::uint64_t digest = stable_hash(selection.choice.text()) + shape.element_size.value;
  auto plan = std::make_unique<CallPlan>(CallPlan{
      shape, std::string{requested}, std::move(selection.choice), std::move(selection.reason),
      static_cast<std::uint32_t>(digest), reduces(shape.collective)});
  plan->arguments = even_arguments(plan->choice, shape.count, shape.ranks(), shape.root);
  plan->extents = extents_of(shape.collective, plan->arguments, rank);
  plan->in_place = plan->out_of_place = plan->arguments;
  plan->in_place.data = {&plain_call.data, 0, plan->extents.data};
  plan->in_place.input = {&plain_call.input, 0, 0};
  plan->out_of_place.data = {&plain_call.data, 0, plan->extents.output};
  plan->out_of_place.input = {&plain_call.input, 0, plan->extents.input};
  return plan;
}

std::size_t place_in_cache(Collective collective, std::size_t bytes, Rank root) {
  const std::uint64_t key = (bytes << 12U) + (static_cast<std::uint64_t>(root) << 4U) +
                            static_cast<std::uint64_t>(collective);
  return (key * 0x9e3779b97f4a7c15) >> (64 - plan_cache_bits);
}

/// Whether a call has the shape and options that the plan was made for, and so passes its checks.
/// Comparing with a constant spares `auto` a call to memcmp.
bool repeats(const CallPlan& plan, const RawCall& call, const Options& options) {
  const Shape& shape = plan.shape;
  return shape.collective == call.collective && shape.count == call.count &&
         shape.element_size.value == call.element.size && shape.root == call.root &&
         shape.commutative == call.element.commutative &&
         shape.reproducible == options.reproducible && shape.equal_blocks && call.counts.empty() &&
         call.input_counts.empty() && (call.element.kernel != nullptr || !plan.reduces) &&
         (options.algorithm == "auto" ? plan.requested == std::string_view{"auto"}
                                      : plan.requested == options.algorithm);
}

// `offsets` must have room already, because earlier Blocks point into it.
Blocks blocks_of(std::span<const std::size_t> counts, std::vector<std::size_t>& offsets) {
  const std::size_t first = offsets.size();
  offsets.push_back(0);
  for (const std::size_t count : counts) offsets.push_back(offsets.back() + count);
  return Blocks::at(&offsets[first], static_cast<Rank>(counts.size()));
}

bool fits(std::size_t size, std::size_t needed) {
  return size == needed || size == RawCall::unknown_size;
}

bool overlap(const RawCall& call, std::size_t input_count, std::size_t output_count) {
  const auto input = reinterpret_cast<std::uintptr_t>(call.input);
  const auto output = reinterpret_cast<std::uintptr_t>(call.output);
  return input_count != 0 && output_count != 0 &&
         input < output + (output_count * call.element.size) &&
         output < input + (input_count * call.element.size);
}

/// Whether a call that repeats the plan's needs no other check, and nothing done afterwards.
bool is_plain(const CallPlan& plan, const RawCall& call) {
  const Extents& extents = plan.extents;
  if (call.output == nullptr || call.element.op == Op::average) return false;
  if (call.input == nullptr)
    return call.collective != Collective::alltoall && fits(call.output_size, extents.data);
  return call.input != call.output && fits(call.input_size, extents.input) &&
         fits(call.output_size, extents.output) && !overlap(call, extents.input, extents.output);
}

void check_size(const RawCall& call, std::string_view name, std::size_t size, std::size_t needed) {
  // A buffer that this rank does not use may have any size.
  if (fits(size, needed) || (needed == 0 && has_root(call.collective))) return;
  refuse(call, fmt::format("the {} holds {} elements, but the call needs {}", name, size, needed));
}

void check_buffers(const RawCall& call, const InFlightCall& in_flight, bool in_place) {
  if (call.input != nullptr) {
    check_size(call, "input", call.input_size, (in_place ? in_flight.data : in_flight.input).count);
  }
  check_size(call, "output", call.output_size, in_flight.data.count);
  if (in_flight.data.count != 0 && call.output == nullptr)
    refuse(call, "the output is a null pointer");
  if (overlap(call, in_flight.input.count, in_flight.data.count)) {
    refuse(call, "input and output overlap; pass one buffer to work in place");
  }
}

Signature signature_of(const RawCall& call, const CallPlan& plan, std::uint32_t digest) {
  return {.count = plan.shape.count,
          .root = plan.shape.root,
          .digest = digest + call.element.label,
          .collective = call.collective,
          .type = call.element.type,
          .op = plan.reduces ? call.element.op : Op::none};
}

// Every message carries its call's signature, so a barrier compares the calls of all ranks.
Task compare_calls_then(Channel channel, Task call) {
  const Rank ranks = channel.size();
  for (Rank distance = 1; distance < ranks; distance *= 2) {
    const Request out = channel.send_word((channel.rank() + distance) % ranks, 0);
    const Request in = channel.recv_word((channel.rank() - distance + ranks) % ranks);
    co_await in;
    co_await out;
  }
  co_await call;
}

}  // namespace

const CallPlan* Context::repeated_plan(const RawCall& call, const Options& options) const {
  if (recent_plans_.empty()) return nullptr;
  const std::size_t bytes = call.count * call.element.size;
  const CallPlan* plan = recent_plans_[place_in_cache(call.collective, bytes, call.root)].get();
  return plan != nullptr && repeats(*plan, call, options) ? plan : nullptr;
}

[[gnu::noinline]] const CallPlan& Context::plan_for(const RawCall& call, const Options& options) {
  const Shape shape = shape_of(call, options, *group_);
  recent_plans_.resize(std::size_t{1} << plan_cache_bits);
  std::unique_ptr<const CallPlan>& plan =
      recent_plans_[place_in_cache(shape.collective, shape.size().value, shape.root)];
  const auto serves = [&](const std::unique_ptr<const CallPlan>& known) {
    return known && known->shape == shape && known->requested == options.algorithm;
  };
  if (serves(plan)) return *plan;
  // Calls that collide in the cache may alternate, and choosing anew takes longer than a tiny call.
  if (const auto retired = std::ranges::find_if(retired_plans_, serves);
      retired != retired_plans_.end()) {
    plan.swap(*retired);
    return *plan;
  }
  if (retired_plans_.size() >= max_retired_plans)
    std::erase_if(retired_plans_, [this](const auto& old) { return !session_->uses(*old); });
  std::unique_ptr<const CallPlan> old = std::exchange(
      plan, make_plan(shape, options.algorithm, rank_, *session_->selector, plain_call_));
  if (old) retired_plans_.push_back(std::move(old));
  return *plan;
}

Channel Context::open_call(InFlightCall& in_flight, const Element& element, Signature signature) {
  Call& call = in_flight.call;
  call.endpoint = &session_->endpoint();
  call.element = element;
  call.group = group_.get();
  call.context = id_;
  call.slot = calls_ % Call::slots;
  call.signature = signature;
  call.signature.sequence = calls_++;
  if (!session_->idle()) session_->free_slot(call);
  return {in_flight.call, *group_, rank_};
}

void Context::launch(InFlightCall& in_flight, const RawCall& call, const Options& options) {
  session_->throw_if_failed();
  const CallPlan* plan = averages(call) ? nullptr : repeated_plan(call, options);
  check_and_launch(in_flight, call, plan != nullptr ? *plan : plan_for(call, options));
}

// A tiny collective takes some hundred nanoseconds, so a call like an earlier one has a fast path.
[[gnu::hot]] void Context::run(const RawCall& call, const Options& options) {
  const CallPlan* plan = repeated_plan(call, options);
  if (plan == nullptr || !is_plain(*plan, call) || !has_fast_path_) [[unlikely]]
    return check_and_run(call, options);
  const bool in_place = call.input == nullptr;
  const Arguments& arguments = in_place ? plan->in_place : plan->out_of_place;
  plain_call_.completed.store(false, std::memory_order_relaxed);
  plain_call_.plan = plan;
  plain_call_.data = {static_cast<std::byte*>(call.output), arguments.data.count};
  plain_call_.input = {static_cast<std::byte*>(const_cast<void*>(call.input)),
                       arguments.input.count};
  open_call(plain_call_, call.element, signature_of(call, *plan, plan->digest));
  plain_call_.task = in_place || call.collective == Collective::alltoall
                         ? plan->choice.algorithm().run(plain_channel_, arguments)
                         : run_out_of_place(plain_channel_, arguments);
  session_->launch(plain_call_);
  session_->drive(plain_call_, true);
}

[[gnu::noinline]] void Context::check_and_run(const RawCall& call, const Options& options) {
  InFlightCall in_flight;
  launch(in_flight, call, options);
  session_->drive(in_flight, true);
}

[[gnu::noinline]] void Context::check_and_launch(InFlightCall& in_flight, const RawCall& call,
                                                 const CallPlan& plan) {
  in_flight.plan = &plan;
  std::uint32_t digest = plan.digest;
  Arguments arguments = plan.arguments;
  Extents extents = plan.extents;
  if (!call.counts.empty()) {
    in_flight.offsets.reserve(call.counts.size() + call.input_counts.size() + 2);
    arguments.blocks = blocks_of(call.counts, in_flight.offsets);
    arguments.input_blocks = call.input_counts.empty()
                                 ? arguments.blocks
                                 : blocks_of(call.input_counts, in_flight.offsets);
    if (call.collective != Collective::alltoall) {
      for (const std::size_t count : call.counts)
        digest = (digest * 31) + static_cast<std::uint32_t>(count);
    } else if (arguments.blocks.count(rank_) != arguments.input_blocks.count(rank_)) {
      refuse(call, fmt::format("rank {}'s counts for sending to and receiving from itself differ",
                               rank_));
    }
    extents = extents_of(call.collective, arguments, rank_);
  }

  const bool in_place =
      call.input == nullptr || (call.input == call.output && !has_blocks(call.collective));
  in_flight.data = {static_cast<std::byte*>(call.output), in_place ? extents.data : extents.output};
  // Algorithms only read the input, which the verifier checks.
  in_flight.input = {static_cast<std::byte*>(const_cast<void*>(call.input)),
                     in_place ? 0 : extents.input};
  check_buffers(call, in_flight, in_place);
  arguments.data = in_flight.data.whole();
  arguments.input = in_flight.input.whole();

  const Channel channel =
      open_call(in_flight, moved_element(call), signature_of(call, plan, digest));
  if (CallReport* report = session_->endpoint().report.get())
    report->add(in_flight.call.signature, "by " + plan.choice.text());
  if (averages(call)) {
    in_flight.task = run_average(channel, arguments, call.element, in_place);
  } else {
    in_flight.task =
        in_place ? run_in_place(channel, arguments) : run_out_of_place(channel, arguments);
  }
  if (session_->endpoint().strict)
    in_flight.task = compare_calls_then(channel, std::move(in_flight.task));
  session_->launch(in_flight);
}

void Context::run_protocol(std::span<std::byte> bytes,
                           const std::function<Task(Channel, Slice)>& protocol) {
  const RecordedCall record{*this};
  const Turn turn = take_turn();
  InFlightCall in_flight;
  in_flight.data = {bytes.data(), bytes.size()};
  in_flight.task = protocol(open_call(in_flight, {}, {.kind = Signature::Kind::protocol}),
                            in_flight.data.whole());
  session_->launch(in_flight);
  session_->drive(in_flight, true);
  record.finished_unseen(recording::function_named("protocol"));
}

std::shared_ptr<Context> Context::derive(std::shared_ptr<Session> session,
                                         std::span<const Rank> ranks, std::uint32_t id) const {
  const Group& subset = group_->subset(ranks);
  auto derived =
      std::make_shared<Context>(std::move(session), std::shared_ptr<const Group>{group_, &subset},
                                subset.rank_of(group_->job_rank(rank_)), id);
  record_subset(*this, ranks, id, *derived);
  return derived;
}

std::shared_ptr<Context> Context::shrink() const {
  if (id_ != session_->world_id) {
    throw InputError(
        "shrink() needs the communicator of the whole job, not one made by split(); shrink that "
        "one, and split the result again");
  }
  const auto [session, job_ranks] = session_->shrink();
  std::vector<Rank> ranks;
  for (const Rank job_rank : job_ranks) ranks.push_back(group_->rank_of(job_rank));
  return derive(session, ranks, session->world_id);
}

}  // namespace tutti::detail
