#include "tests/support/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tutti/error.hpp>

namespace tutti::test {
namespace {

using enum Collective;

std::uint64_t scrambled(std::uint64_t a, std::uint64_t b) {
  std::uint64_t x = ((a + 1) * 0x9e3779b97f4a7c15) ^ ((b + 1) * 0xc2b2ae3d27d4eb4f);
  x = (x ^ (x >> 31U)) * 0xbf58476d1ce4e5b9;
  return x ^ (x >> 29U);
}

// Element `index` of what `rank` contributes. The odd upper half keeps affine maps invertible.
void make(std::uint64_t& value, Rank rank, std::size_t index) {
  value = scrambled(rank, index) | (std::uint64_t{1} << 32U);
}
void make(std::string& value, Rank rank, std::size_t index) {
  const std::uint64_t bits = scrambled(rank, index);
  value = std::to_string(bits).substr(0, bits % 19);
}

// A number is the map x → ax + b modulo 2³², with a in its upper half.
std::uint64_t combined(Values values, std::uint64_t left, std::uint64_t right) {
  if (values == Values::sums) return left + right;
  const std::uint64_t scale = left >> 32U;
  return ((scale * (right >> 32U)) << 32U) | (((scale * right) + left) & 0xffffffff);
}
std::string combined(Values values, const std::string& left, const std::string& right) {
  std::string both = left + right;
  if (values == Values::bags) std::ranges::sort(both);
  return both;
}

template <class T, Values values>
void kernel(void* out, const void* left, const void* right, std::size_t count, const void*) {
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] =
        combined(values, static_cast<const T*>(left)[i], static_cast<const T*>(right)[i]);
  }
}

Element element_for(Values values) {
  using enum Values;
  constexpr std::size_t object = sizeof(std::string);
  switch (values) {
    case ordered: return {8, Type::custom, Op::custom, false, kernel<std::uint64_t, ordered>};
    case strings: return {object, Type::object, Op::custom, false, kernel<std::string, strings>};
    case bags: return {object, Type::object, Op::custom, true, kernel<std::string, bags>};
    default: return element_of(Type::uint64, Op::sum);
  }
}

template <class T>
void append(std::vector<T>& to, Rank rank, std::size_t first, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) make(to.emplace_back(), rank, first + i);
}

template <class T>
std::vector<T> contribution(Rank rank, std::size_t first, std::size_t count) {
  std::vector<T> values;
  append(values, rank, first, count);
  return values;
}

// Over ranks [0, ranks), from left to right.
template <class T>
std::vector<T> reduction(Values values, Rank ranks, std::size_t first, std::size_t count) {
  std::vector<T> result = contribution<T>(0, first, count);
  T next{};
  for (Rank rank = 1; rank < ranks; ++rank) {
    for (std::size_t i = 0; i < count; ++i) {
      make(next, rank, first + i);
      result[i] = combined(values, result[i], next);
    }
  }
  return result;
}

}  // namespace

Trial::Trial(Check what, Rank rank, Rank ranks)
    : what_(std::move(what)), rank_(rank), ranks_(ranks) {
  for (Rank other = 0; other < ranks_; ++other) {
    counts_.push_back(block_count(other, rank_));
    input_counts_.push_back(block_count(rank_, other));
  }
  if (has_objects()) {
    fill(objects_);
  } else {
    fill(numbers_);
  }
}

std::size_t Trial::block_count(Rank from, Rank to) const {
  if (!what_.uneven) return what_.count;
  if (what_.collective != alltoall) to = 0;
  // In place, a pair of ranks swap blocks of one length.
  if (what_.collective == alltoall && what_.in_place && from > to) std::swap(from, to);
  const std::uint64_t bits = scrambled(from, to + what_.count);
  return bits % 4 == 0 ? 0 : (bits / 4) % ((2 * what_.count) + 1);
}

template <class T>
void Trial::fill(Buffers<T>& buffers) {
  const Collective collective = what_.collective;
  const bool at_root = rank_ == what_.root;
  const std::size_t block = counts_[rank_];
  const std::size_t offset = std::reduce(counts_.begin(), counts_.begin() + rank_);
  const std::size_t whole =
      has_blocks(collective) ? std::reduce(counts_.begin(), counts_.end()) : what_.count;
  auto& [input, output, sent, expected] = buffers;

  if (collective == allgather || collective == gather) {
    append(sent, rank_, 0, block);
    for (Rank from = 0; from < ranks_ && (collective == allgather || at_root); ++from) {
      append(expected, from, 0, counts_[from]);
    }
  } else if (collective == broadcast || collective == scatter) {
    if (at_root) append(sent, rank_, 0, whole);
    expected = collective == broadcast ? contribution<T>(what_.root, 0, whole)
                                       : contribution<T>(what_.root, offset, block);
  } else if (collective == alltoall) {
    for (Rank other = 0; other < ranks_; ++other) {
      append(sent, (rank_ * ranks_) + other, 0, input_counts_[other]);
      append(expected, (other * ranks_) + rank_, 0, counts_[other]);
    }
  } else if (collective == reduce_scatter) {
    append(sent, rank_, 0, whole);
    expected = reduction<T>(what_.values, ranks_, offset, block);
  } else if (collective != barrier) {
    append(sent, rank_, 0, whole);
    const Rank upto = collective == scan ? rank_ + 1 : collective == exscan ? rank_ : ranks_;
    if (collective != reduce || at_root) expected = reduction<T>(what_.values, upto, 0, whole);
  }

  output = contribution<T>(-1, 0, expected.size());
  if (!what_.in_place) {
    input = sent;
    input.reserve(1);  // a null input would mean a call in place
  } else if (collective == allgather || (collective == gather && at_root)) {
    std::ranges::copy(sent, output.begin() + static_cast<std::ptrdiff_t>(offset));
  } else if (at_root || (collective != broadcast && collective != scatter)) {
    output = sent;
    if (collective == reduce_scatter) checked_from_ = offset;
    if (collective == scatter || expected.empty()) {
      if (collective != reduce_scatter) expected = sent;
    }
  }
}

RawCall Trial::call() {
  RawCall call{.collective = what_.collective,
               .element = element_for(what_.values),
               .count = what_.collective == barrier ? 0 : what_.count,
               .root = what_.root};
  if (has_blocks(what_.collective)) {
    call.count *= static_cast<std::size_t>(ranks_);
    if (what_.uneven) call.counts = counts_;
    if (what_.uneven && what_.collective == alltoall) call.input_counts = input_counts_;
  }
  const auto point_at = [&](auto& buffers) {
    call.input = what_.in_place ? nullptr : buffers.input.data();
    call.output = buffers.output.data();
  };
  if (has_objects()) {
    point_at(objects_);
  } else {
    point_at(numbers_);
  }
  return call;
}

template <class T>
std::string Trial::verdict_on(const Buffers<T>& buffers) const {
  for (std::size_t i = 0; i < buffers.expected.size(); ++i) {
    const T& found = buffers.output.at(checked_from_ + i);
    if (found == buffers.expected[i]) continue;
    return fmt::format("{}: element {} on rank {} of {} is '{}', not '{}'", describe(what_), i,
                       rank_, ranks_, found, buffers.expected[i]);
  }
  if (what_.in_place || buffers.input == buffers.sent) return {};
  return fmt::format("{}: the input of rank {} of {} was changed", describe(what_), rank_, ranks_);
}

std::string Trial::verdict() const {
  return has_objects() ? verdict_on(objects_) : verdict_on(numbers_);
}

std::string describe(const Check& what) {
  constexpr std::array values{"sums", "ordered", "strings", "bags"};
  return fmt::format("{} {}, count {}{}, {}{}, {}", name_of(what.collective), what.algorithm,
                     what.count,
                     has_root(what.collective) ? fmt::format(", root {}", what.root) : "",
                     what.in_place ? "in place" : "out of place", what.uneven ? ", uneven" : "",
                     values.at(static_cast<std::size_t>(what.values)));
}

std::vector<Check> checks_for(Collective collective, const std::string& algorithm, Rank ranks,
                              const std::vector<std::size_t>& counts) {
  if (collective == barrier) return {{barrier, algorithm, 0}};
  std::vector<Check> checks;
  for (const std::size_t count : counts) checks.push_back({collective, algorithm, count});
  const auto vary = [&](auto member, auto value, std::size_t first) {
    for (std::size_t i = 0; i < first; ++i) checks.emplace_back(Check{checks[i]}).*member = value;
  };
  if (has_root(collective) && ranks > 1) vary(&Check::root, ranks - 1, counts.size());
  if (has_root(collective) && ranks > 2) vary(&Check::root, ranks / 2, counts.size());
  vary(&Check::in_place, false, checks.size());
  if (has_blocks(collective)) vary(&Check::uneven, true, checks.size());
  if (reduces(collective)) vary(&Check::values, Values::ordered, checks.size());
  return checks;
}

bool can_serve(const BasicCommunicator& world, const Check& what) {
  Trial trial{what, world.rank(), world.size()};
  try {
    world.explain(trial.call(), trial.options());
  } catch (const InputError& error) {
    if (std::string_view{error.what()}.find("cannot serve") == std::string_view::npos) throw;
    return false;
  }
  return true;
}

std::string check(const BasicCommunicator& world, const Check& what) {
  Trial trial{what, world.rank(), world.size()};
  world.run(trial.call(), trial.options());
  return trial.verdict();
}

}  // namespace tutti::test
