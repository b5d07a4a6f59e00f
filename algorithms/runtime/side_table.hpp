#pragma once

#include <map>
#include <mutex>
#include <tuple>
#include <tutti/algorithm.hpp>

namespace tutti::detail {

/// A value for each algorithm and its copies. An Algorithm keeps the layout that plug-ins were
/// built with, so what it says beyond that is kept beside it.
template <class Value>
class SideTable {
 public:
  static void add(const Algorithm& algorithm, Value value) {
    const std::scoped_lock lock{all().mutex_};
    all().values_[key_of(algorithm)] = std::move(value);
  }
  /// An empty value if none was added.
  static Value find(const Algorithm& algorithm) {
    const std::scoped_lock lock{all().mutex_};
    const auto found = all().values_.find(key_of(algorithm));
    return found != all().values_.end() ? found->second : Value{};
  }

 private:
  using Key = std::tuple<std::uintptr_t, Collective, std::string>;
  static Key key_of(const Algorithm& algorithm) {
    return {reinterpret_cast<std::uintptr_t>(algorithm.run), algorithm.collective, algorithm.name};
  }
  static SideTable& all() {
    static SideTable table;
    return table;
  }

  std::mutex mutex_;
  std::map<Key, Value> values_;
};

}  // namespace tutti::detail
