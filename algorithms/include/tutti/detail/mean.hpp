// `average` on maps and lists. Each number travels as a sum and a count, because a key may be on
// only some of the ranks.
#pragma once

#include <array>
#include <map>
#include <tutti/detail/merge.hpp>
#include <unordered_map>
#include <vector>

namespace tutti::detail {

/// The sum of some numbers of one built-in type, and their count.
class PartialMean {
 public:
  PartialMean() = default;
  PartialMean(Type type, const void* number);

  void add(const PartialMean& other);
  void write_mean(void* number) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sum_, count_, type_);
  }

 private:
  alignas(16) std::array<unsigned char, 16> sum_{};
  int count_ = 1;
  Type type_ = Type::float64;
};

inline void merge(BuiltIn<Op::average> /*op*/, PartialMean& left, PartialMean& right) {
  left.add(right);
}

/// A copy of `value` that has a PartialMean in place of each number.
template <class T>
auto partial_means_of(const T& value) {
  static_assert(!std::same_as<T, bool>, "a bool cannot hold an average; use an integer");
  if constexpr (type_of<T>() != Type::custom) {
    return PartialMean{type_of<T>(), &value};
  } else if constexpr (Map<T>) {
    using Key = typename T::key_type;
    using Mapped = decltype(partial_means_of(value.begin()->second));
    auto means = [] {
      if constexpr (requires { typename T::hasher; }) {
        return std::unordered_map<Key, Mapped, typename T::hasher, typename T::key_equal>{};
      } else {
        return std::map<Key, Mapped, typename T::key_compare>{};
      }
    }();
    for (const auto& [key, mapped] : value) means.emplace(key, partial_means_of(mapped));
    return means;
  } else {
    static_assert(Array<T>, "average applies to numbers, and to lists and maps of them");
    std::vector<decltype(partial_means_of(value[0]))> means;
    for (const auto& item : value) means.push_back(partial_means_of(item));
    return means;
  }
}

/// The reverse of partial_means_of.
template <class T, class Means>
T means_in(const Means& means) {
  T value{};
  if constexpr (std::same_as<Means, PartialMean>) {
    means.write_mean(&value);
  } else if constexpr (Map<T>) {
    for (const auto& [key, mapped] : means)
      value.emplace(key, means_in<typename T::mapped_type>(mapped));
  } else {
    if constexpr (requires { value.resize(0); }) value.resize(means.size());
    for (std::size_t i = 0; i < std::size(value); ++i)
      value[i] = means_in<std::ranges::range_value_t<T>>(means.at(i));
  }
  return value;
}

}  // namespace tutti::detail
