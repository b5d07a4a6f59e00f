#pragma once

#include <algorithm>
#include <tutti/units.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace tutti::topology {

/// A time or a rate that may depend on the size of a message. Between two knots, the time that it
/// gives is a straight line. Outside them a rate stays as it is, and so does a time, except that
/// above them it goes on rising as it did last.
template <class Quantity>
class BySize {
 public:
  struct Knot {
    Bytes size;
    Quantity value;
  };

  BySize(Quantity value = {}) : knots_{{{}, value}} {}
  /// One or more, by ascending size.
  explicit BySize(std::vector<Knot> knots) : knots_(std::move(knots)) {}

  const std::vector<Knot>& knots() const { return knots_; }
  bool is_constant() const { return knots_.size() == 1; }

  Seconds time(Bytes size) const {
    if (is_constant() || size <= knots_.front().size) return time_at(size, knots_.front().value);
    if (is_rate && size >= knots_.back().size) return time_at(size, knots_.back().value);
    const auto above =
        std::ranges::lower_bound(knots_.begin(), knots_.end() - 1, size, {}, &Knot::size);
    const Knot& below = *(above - 1);
    const Seconds from = time_at(below.size, below.value);
    const Seconds to = time_at(above->size, above->value);
    const double share = static_cast<double>(size.value - below.size.value) /
                         static_cast<double>(above->size.value - below.size.value);
    return std::max(from + (share * (to - from)), std::min(from, to));
  }

  /// The least time, or the highest rate.
  Quantity best() const {
    const auto [least, most] = std::ranges::minmax(knots_, {}, &Knot::value);
    return is_rate ? most.value : least.value;
  }

 private:
  static constexpr bool is_rate = std::is_same_v<Quantity, Bandwidth>;
  static Seconds time_at(Bytes /*size*/, Seconds time) { return time; }
  static Seconds time_at(Bytes size, Bandwidth rate) { return size / rate; }

  std::vector<Knot> knots_;
};

}  // namespace tutti::topology
