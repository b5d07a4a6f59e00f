#pragma once

#include <deque>
#include <vector>

namespace tutti::sim {

/// Objects that keep their address, and their own allocations, when they are reused.
template <class T>
class Recycler {
 public:
  T& take() {
    if (unused_.empty()) return all_.emplace_back();
    T* object = unused_.back();
    unused_.pop_back();
    return *object;
  }
  void give_back(T& object) { unused_.push_back(&object); }

 private:
  std::deque<T> all_;
  std::vector<T*> unused_;
};

}  // namespace tutti::sim
