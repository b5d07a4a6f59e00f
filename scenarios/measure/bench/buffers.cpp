#include "scenarios/measure/bench/buffers.hpp"

#include <algorithm>
#include <cstring>
#include <tutti/numbers.hpp>

#include "algorithms/runtime/operators/types.hpp"

namespace tutti::scenarios {
namespace {

using enum Collective;

// Contents repeat, so that the reference is short. The period is a prime, so that a misplaced
// segment does not match.
constexpr std::size_t period = 1021;

std::uint64_t mixed(Rank rank, std::size_t index) {
  std::uint64_t bits =
      ((static_cast<std::uint64_t>(rank) * period) + index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 31U)) * 0xbf58476d1ce4e5b9;
  return bits >> 32U;
}

// Small whole numbers, chosen so that even bfloat16 and int8 are exact in any order of operands.
int operand(Op op, Rank rank, Rank ranks, std::size_t index) {
  const int any = static_cast<int>(mixed(rank, index) % 100);
  const bool decides = static_cast<Rank>(index % ranks) == rank;
  switch (op) {
    case Op::sum:
    case Op::average: return (rank + index) % ((ranks + 31) / 32) == 0 ? 1 + (any % 3) : 0;
    case Op::product: return decides ? 2 + any : 1 - (2 * (any % 2));
    case Op::bit_and: return decides ? any : 127;
    case Op::bit_or: return decides ? any : 0;
    case Op::logical_and: return decides ? any % 2 : 1;
    case Op::logical_or: return decides ? any % 2 : 0;
    case Op::logical_xor: return any % 2;
    default: return any;
  }
}

template <class T>
void store_as(std::byte* to, int value) {
  T typed;
  if constexpr (std::is_class_v<T>) {
    typed = T{static_cast<float>(value)};
  } else {
    typed = static_cast<T>(value);
  }
  std::memcpy(to, &typed, sizeof typed);
}

void store(Type type, std::byte* to, int value) {
  switch (type) {
    case Type::int16:
    case Type::uint16: return store_as<std::int16_t>(to, value);
    case Type::int32:
    case Type::uint32: return store_as<std::int32_t>(to, value);
    case Type::int64:
    case Type::uint64: return store_as<std::int64_t>(to, value);
    case Type::float16: return store_as<Float16>(to, value);
    case Type::bfloat16: return store_as<BFloat16>(to, value);
    case Type::float32: return store_as<float>(to, value);
    case Type::float64: return store_as<double>(to, value);
    default: return store_as<std::int8_t>(to, value);
  }
}

// The operands are so small that their sums are exact in their own type.
void divide_each(Type type, std::byte* sums, Rank divisor) {
  detail::with_type(type, [=]<class T>(T) {
    using Quotient = std::conditional_t<std::is_class_v<T>, float, double>;
    for (T& value : std::span{reinterpret_cast<T*>(sums), period})
      value = static_cast<T>(static_cast<Quotient>(value) / static_cast<Quotient>(divisor));
  });
}

bool is_located(const Element& element) {
  return element.op == Op::minloc || element.op == Op::maxloc;
}

constexpr std::size_t index_offset = offsetof(Located<double>, index);

}  // namespace

CheckedBuffers::CheckedBuffers(const RawCall& call, Rank rank, Rank ranks)
    : call_(call), rank_(rank), ranks_(ranks) {
  const bool only_block =
      (call.collective == gather || call.collective == scatter) && rank != call.root;
  output_.resize((only_block ? call.count / ranks : call.count) * call.element.size);
  if (call.collective == alltoall) input_.resize(output_.size());
  call_.input = input_.empty() ? nullptr : input_.data();
  call_.output = output_.data();
}

std::vector<std::byte> CheckedBuffers::pattern_of(Rank source) const {
  const Element& element = call_.element;
  const Op op = reduces(call_.collective) ? element.op : Op::none;
  std::vector<std::byte> pattern(period * element.size);
  for (std::size_t i = 0; i < period; ++i) {
    std::byte* to = &pattern[i * element.size];
    store(element.type, to, operand(op, source, ranks_, i) + (op == Op::none ? 1 : 0));
    if (is_located(element)) store(Type::int64, to + index_offset, source);
  }
  return pattern;
}

std::vector<std::byte> CheckedBuffers::reduction_of(Rank sources) const {
  const Element& element = call_.element;
  std::vector<std::byte> result = pattern_of(0);
  for (Rank source = 1; source < sources; ++source) {
    element.kernel(result.data(), result.data(), pattern_of(source).data(), period,
                   element.context);
  }
  if (element.op == Op::average) divide_each(element.type, result.data(), sources);
  return result;
}

CheckedBuffers::Run CheckedBuffers::block(Rank index, Rank as_index) const {
  const std::size_t count = call_.count / ranks_;
  // Where blocks are multiples of the period, the index still tells them apart.
  const std::size_t shift = reduces(call_.collective) || count % period != 0 ? 0 : as_index;
  return {index * count, count, (as_index * count) + shift};
}

void CheckedBuffers::write(std::vector<std::byte>& buffer, Run run) const {
  const std::vector<std::byte> pattern = pattern_of(rank_);
  const std::size_t size = call_.element.size;
  for (std::size_t done = 0; done < run.count;) {
    const std::size_t phase = (run.phase + done) % period;
    const std::size_t count = std::min(run.count - done, period - phase);
    std::memcpy(&buffer[(run.first + done) * size], &pattern[phase * size], count * size);
    done += count;
  }
}

std::uint64_t CheckedBuffers::compare(Run run, const std::vector<std::byte>& pattern) const {
  const Element& element = call_.element;
  const std::size_t value_size = element_of(element.type).size;
  std::uint64_t wrong = 0;
  for (std::size_t done = 0; done < run.count;) {
    const std::size_t phase = (run.phase + done) % period;
    const std::size_t count = std::min(run.count - done, period - phase);
    const std::byte* got = &output_[(run.first + done) * element.size];
    const std::byte* expected = &pattern[phase * element.size];
    done += count;
    if (std::memcmp(got, expected, count * element.size) == 0) continue;
    for (std::size_t at = 0; at < count * element.size; at += element.size) {
      const bool index_differs =
          is_located(element) && std::memcmp(got + at + index_offset, expected + at + index_offset,
                                             sizeof(std::int64_t)) != 0;
      if (index_differs || std::memcmp(got + at, expected + at, value_size) != 0) ++wrong;
    }
  }
  return wrong;
}

void CheckedBuffers::fill() {
  std::ranges::fill(output_, std::byte{0});
  const bool at_root = rank_ == call_.root;
  switch (call_.collective) {
    case allgather: return write(output_, block(rank_, rank_));
    case gather: return write(output_, block(at_root ? rank_ : 0, rank_));
    case scatter:
    case alltoall:
      if (call_.collective == scatter && !at_root) return;
      for (Rank to = 0; to < ranks_; ++to) {
        write(call_.collective == scatter ? output_ : input_, block(to, to));
      }
      return;
    default: return write(output_, {0, call_.count});
  }
}

std::uint64_t CheckedBuffers::count_wrong() const {
  const bool at_root = rank_ == call_.root;
  const Run whole{0, call_.count};
  switch (call_.collective) {
    case allreduce: return compare(whole, reduction_of(ranks_));
    case reduce: return compare(whole, at_root ? reduction_of(ranks_) : pattern_of(rank_));
    case reduce_scatter: return compare(block(rank_, rank_), reduction_of(ranks_));
    case scan: return compare(whole, reduction_of(rank_ + 1));
    case exscan: return rank_ == 0 ? 0 : compare(whole, reduction_of(rank_));
    case broadcast: return compare(whole, pattern_of(call_.root));
    case scatter: return compare(block(at_root ? rank_ : 0, rank_), pattern_of(call_.root));
    case barrier: return 0;
    case gather:
      if (!at_root) return 0;
      break;
    case allgather:
    case alltoall: break;
  }
  std::uint64_t wrong = 0;
  for (Rank from = 0; from < ranks_; ++from) {
    wrong += compare(block(from, call_.collective == alltoall ? rank_ : from), pattern_of(from));
  }
  return wrong;
}

}  // namespace tutti::scenarios
