#pragma once

#include <deque>
#include <vector>

namespace tutti::sim {

/// Objects that keep their address, and their own allocations, when they are reused.
template <class T>
class Recycler {
 public:
  /// The arguments construct a new object, if there is none to reuse.
  T& take(const auto&... arguments) {
    if (unused_.empty()) return all_.emplace_back(arguments...);
    T* object = unused_.back();
    unused_.pop_back();
    return *object;
  }
  void give_back(T& object) { unused_.push_back(&object); }
  /// Also those that have been given back.
  const std::deque<T>& all() const { return all_; }

 private:
  std::deque<T> all_;
  std::vector<T*> unused_;
};

}  // namespace tutti::sim
