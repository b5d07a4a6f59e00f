// Derives a call's count from its buffers, checks their sizes, and finishes its results.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <tutti/detail/typed_call.hpp>

#include "algorithms/runtime/operators/types.hpp"
#include "algorithms/runtime/recorded_call.hpp"

namespace tutti::detail {
namespace {

using enum Collective;

[[noreturn, gnu::cold]] void refuse(const SizedCall& call, std::string_view why) {
  throw InputError(fmt::format("{}: {}", name_of(call.collective), why));
}

bool input_is_whole(const SizedCall& call) {
  return !call.in_place && (call.collective == scatter || call.collective == reduce_scatter ||
                            call.collective == reduce);
}

RawCall raw_call_of(const SizedCall& call, const BasicCommunicator& world) {
  // An empty container may have no address, and no input would mean a call in place.
  static const std::byte nothing{};
  const Operand& whole = input_is_whole(call) ? call.input : call.output;
  const Operand& part = input_is_whole(call) ? call.output : call.input;
  if (!part.counts.empty() && call.collective != alltoall) {
    refuse(call, "per-rank counts belong to the whole vector");
  }
  RawCall raw{.collective = call.collective,
              .element = call.element,
              .count = whole.size,
              .input = call.input.data,
              .output = call.output.data,
              .root = call.root,
              .counts = whole.counts,
              .input_counts = part.counts,
              .input_size = call.input.size,
              .output_size = call.output.size};
  if (!call.in_place && raw.input == nullptr) raw.input = &nothing;
  if ((call.collective == gather || call.collective == scatter) && world.rank() != call.root) {
    raw.count = (call.in_place ? call.output : part).size * static_cast<std::size_t>(world.size());
  }
  return raw;
}

Options with_keyed_default(const SizedCall& call, Options options) {
  if (call.keyed && options.algorithm == "auto" &&
      (call.collective == allreduce || call.collective == reduce))
    options.algorithm = auto_for_partitions;
  return options;
}

template <class T>
T identity_of(Op op) {
  using Limits = std::numeric_limits<std::conditional_t<std::is_class_v<T>, float, T>>;
  if (op == Op::min) return T(Limits::has_infinity ? Limits::infinity() : Limits::max());
  if (op == Op::max) {
    if constexpr (Limits::has_infinity) return T(-Limits::infinity());
    return T(Limits::lowest());
  }
  if constexpr (std::is_integral_v<T>) {
    if (op == Op::bit_and) return static_cast<T>(-1);
  }
  return T(op == Op::product || op == Op::logical_and ? 1.0F : 0.0F);
}

void fill_with_identity(const Element& element, const Operand& output) {
  if (element.type >= Type::custom || element.op >= Op::minloc) return;
  with_type(element.type, [&]<class T>(T) {
    std::fill_n(static_cast<T*>(output.data), output.size, identity_of<T>(element.op));
  });
}

// A contiguous copy of the blocks that a root's vector holds at arbitrary offsets.
class PackedBlocks {
 public:
  PackedBlocks(const SizedCall& call, const Operand& spread)
      : spread_(static_cast<std::byte*>(spread.data)), element_size_(call.element.size) {
    if (spread.offsets.size() != spread.counts.size()) refuse(call, "each count needs an offset");
    for (std::size_t rank = 0; rank < spread.counts.size(); ++rank) {
      if (spread.offsets[rank] > spread.size ||
          spread.counts[rank] > spread.size - spread.offsets[rank]) {
        refuse(call,
               fmt::format("rank {}'s block lies outside the {} elements", rank, spread.size));
      }
      if (spread.counts[rank] > 0) ranges_.emplace_back(spread.offsets[rank], spread.counts[rank]);
    }
    if (call.collective == gather) check_apart(call);
    packed_.resize(std::reduce(spread.counts.begin(), spread.counts.end()) * element_size_);
    copy(true);
  }

  Operand operand(std::span<const std::size_t> counts) {
    return {packed_.data(), packed_.size() / element_size_, counts};
  }
  void unpack() { copy(false); }

 private:
  void check_apart(const SizedCall& call) const {
    auto sorted = ranges_;
    std::ranges::sort(sorted);
    const auto overlap = [](auto one, auto next) { return one.first + one.second > next.first; };
    if (std::ranges::adjacent_find(sorted, overlap) != sorted.end())
      refuse(call, "the output's blocks overlap");
  }

  void copy(bool packing) {
    std::byte* packed = packed_.data();
    for (const auto& [offset, count] : ranges_) {
      std::byte* spread = spread_ + (offset * element_size_);
      std::memcpy(packing ? packed : spread, packing ? spread : packed, count * element_size_);
      packed += count * element_size_;
    }
  }

  std::byte* spread_;
  std::size_t element_size_;
  std::vector<std::pair<std::size_t, std::size_t>> ranges_;
  std::vector<std::byte> packed_;
};

bool has_offsets(const SizedCall& call) {
  return !call.input.offsets.empty() || !call.output.offsets.empty();
}

std::shared_ptr<PackedBlocks> pack_blocks(SizedCall& call, Rank rank) {
  if (!has_offsets(call)) return nullptr;
  if ((call.collective != gather && call.collective != scatter) ||
      call.element.type == Type::object) {
    refuse(call, "offsets are for gather and scatter of fixed-size elements");
  }
  if (rank != call.root) return nullptr;
  Operand& whole = input_is_whole(call) ? call.input : call.output;
  auto packed = std::make_shared<PackedBlocks>(call, whole);
  whole = packed->operand(whole.counts);
  return packed;
}

// The elements of the output that the call has written.
std::pair<std::size_t, std::size_t> results_of(const SizedCall& call, Rank rank, Rank ranks) {
  const bool at_root = rank == call.root;
  if (call.collective == reduce || call.collective == gather)
    return {0, at_root ? call.output.size : 0};
  if (call.in_place && at_root && (call.collective == broadcast || call.collective == scatter))
    return {};
  if (call.collective != reduce_scatter || !call.in_place) return {0, call.output.size};
  const std::span<const std::size_t> counts = call.output.counts;
  if (counts.empty()) {
    const Blocks blocks{call.output.size, ranks};
    return {blocks.offset(rank), blocks.offset(rank + 1)};
  }
  const std::size_t first = std::reduce(counts.begin(), counts.begin() + rank);
  return {first, first + counts[rank]};
}

void launch_sized(const BasicCommunicator& world, InFlightCall& in_flight, SizedCall call,
                  const Options& options, Landing landing, RecordedCall& record) {
  const Rank rank = world.rank();
  const std::shared_ptr<PackedBlocks> packed = pack_blocks(call, rank);
  const RawCall raw = raw_call_of(call, world);
  world.context()->launch(in_flight, raw, with_keyed_default(call, options));
  record.describe(raw);
  if (!landing && !packed && call.collective != exscan) return;
  in_flight.on_completion = [=, landing = std::move(landing),
                             results = results_of(call, rank, world.size())] {
    if (packed && call.collective == gather) packed->unpack();
    if (call.collective == exscan && rank == 0) fill_with_identity(call.element, call.output);
    if (landing && results.first < results.second) landing(results.first, results.second);
  };
}

}  // namespace

void run_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options) {
  if (has_offsets(call) || call.collective == exscan) {
    run_sized(world, call, options, {});
  } else {
    world.run(raw_call_of(call, world), options);
  }
}

void run_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options,
               Landing landing) {
  RecordedCall record{*world.context()};
  const Turn turn = world.context()->take_turn();
  InFlightCall in_flight;
  launch_sized(world, in_flight, call, options, std::move(landing), record);
  world.context()->session().drive(in_flight, true);
  record.finished();
}

Pending start_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options,
                    Landing landing) {
  RecordedCall record{*world.context()};
  const Turn turn = world.context()->take_turn();
  auto in_flight = std::make_unique<InFlightCall>();
  launch_sized(world, *in_flight, call, options, std::move(landing), record);
  record.started(*in_flight);
  return {world.context(), std::move(in_flight)};
}

}  // namespace tutti::detail
