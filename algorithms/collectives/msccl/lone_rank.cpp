#include "algorithms/collectives/msccl/lone_rank.hpp"

#include <tutti/error.hpp>
#include <unordered_map>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/switch_leg.hpp"

namespace tutti::msccl {
namespace {

struct TooLong : std::exception {};

class LoneEndpoint final : public detail::Endpoint, detail::Observer {
 public:
  using Operation = detail::Operation;

  explicit LoneEndpoint(std::size_t max_operations) : max_operations_(max_operations) {
    observer = this;
  }

  Slice add_buffer(detail::Buffer& buffer, Buffer name) {
    starts_[&buffer] = {name};
    return buffer.whole();
  }

  LoneRank result;

 private:
  struct StrandState {
    std::vector<std::uint32_t> awaited;
    bool has_posted = false;  // since the last of those
  };

  [[noreturn]] static void refuse_timing() {
    throw InputError(
        "the algorithm has no fixed schedule: what it sends depends on timing or on control words");
  }

  Chunk chunk_of(const Slice& slice) const {
    if (slice.count == 0) return {};
    const Chunk start = starts_.at(slice.buffer);
    return {start.buffer, start.index + slice.offset};
  }

  void post(Operation& operation) override {
    // Empty operations are not recorded, but they need a limit too: an algorithm may never end.
    constexpr std::size_t empty_per_operation = 1024;
    if (operation.carries_word()) refuse_timing();
    if (detail::SwitchLeg::of(operation.adapter))
      throw InputError(
          "in this algorithm, switches reduce or multicast, and MSCCL has no step for that");
    if (++posts_ / empty_per_operation > max_operations_) throw TooLong{};
    Posted posted{operation.kind, operation.is_local() ? -1 : operation.peer,
                  static_cast<unsigned>(operation.tag % Channel::all_lanes), operation.adapter};
    detail::for_each_slice(operation, [&](const Slice& slice) {
      const Chunk first = chunk_of(slice);
      if (!posted.data.empty() && posted.data.back().first.buffer == first.buffer &&
          posted.data.back().first.index + posted.data.back().count == first.index) {
        posted.data.back().count += slice.count;
      } else {
        posted.data.push_back({first, slice.count});
      }
    });
    complete(operation);
    if (posted.data.empty()) return;
    if (result.operations.size() == max_operations_) throw TooLong{};
    posted.left = chunk_of(operation.left);
    posted.right = chunk_of(operation.right);
    posted.after = strands_[strand].awaited;
    strands_[strand].has_posted = true;
    result.operations.push_back(std::move(posted));
    operation.progress = result.operations.size();
  }
  void post_local(Operation& operation) override { post(operation); }

  void note_awaited(std::uint32_t index) {
    StrandState& state = strands_[strand];
    if (std::exchange(state.has_posted, false)) state.awaited.clear();
    state.awaited.push_back(index);
  }
  void awaited(Operation& operation) override {
    if (operation.progress > 0) note_awaited(static_cast<std::uint32_t>(operation.progress - 1));
  }
  std::uint32_t fork() override {
    strands_.push_back({strands_[strand].awaited, true});
    strands_[strand].has_posted = true;
    return static_cast<std::uint32_t>(strands_.size() - 1);
  }
  void join(std::uint32_t child) override {
    for (const std::uint32_t index : strands_[child].awaited) {
      if (std::ranges::count(strands_[strand].awaited, index) == 0) note_awaited(index);
    }
  }

  void allocate(detail::Buffer& buffer, const Element& /*element*/) override {
    starts_[&buffer] = {Buffer::scratch, result.scratch};
    result.scratch += buffer.count;
  }
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}
  void detach(Operation& /*operation*/) noexcept override {}
  void dropped(Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
  bool test(Operation& /*operation*/) override { refuse_timing(); }
  Seconds now() override { refuse_timing(); }
  std::size_t choose(std::span<Operation* const> /*finished*/) override { refuse_timing(); }

  std::size_t max_operations_;
  std::size_t posts_ = 0;
  std::vector<StrandState> strands_{1};
  std::unordered_map<const detail::Buffer*, Chunk> starts_;
};

}  // namespace

std::optional<LoneRank> run_lone_rank(const Choice& choice, const Shape& shape, Rank rank,
                                      std::size_t max_operations) {
  LoneEndpoint endpoint{max_operations};
  detail::Call call{.endpoint = &endpoint, .group = shape.group};
  call.element.size = shape.element_size.value;
  call.element.commutative = true;
  detail::Buffer data{.count = shape.count};
  detail::Buffer input{.count = shape.count};
  Arguments arguments = detail::even_arguments(choice, shape.count, shape.ranks(), 0);
  arguments.data =
      endpoint.add_buffer(data, reduces(shape.collective) ? Buffer::input : Buffer::output);
  if (shape.collective == Collective::alltoall)
    arguments.input = endpoint.add_buffer(input, Buffer::input);
  try {
    Task task = choice.run({call, *shape.group, rank}, arguments);
    task.start();
    endpoint.resume_ready();
    if (!task.done()) throw InputError("the algorithm does not end");
  } catch (const TooLong&) {
    return std::nullopt;
  }
  return std::move(endpoint.result);
}

}  // namespace tutti::msccl
