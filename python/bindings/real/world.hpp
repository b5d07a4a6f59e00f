// A communicator's calls on Python's buffers.
#pragma once

#include <tutti/communicator.hpp>
#include <vector>

#include "python/bindings/real/pending.hpp"

namespace tutti::python {

using Counts = std::vector<std::size_t>;

/// A buffer that the call does not have is None.
struct CollectiveCall {
  Collective collective = Collective::barrier;
  py::handle input = Py_None;
  py::handle output = Py_None;
  bool in_place = false;
  Op op = Op::none;
  Rank root = 0;
  Counts input_counts{};
  Counts output_counts{};
  Options options{};
};

/// Blocking calls return None, and the others a HeldCall.
class World {
 public:
  explicit World(Communicator communicator) : communicator_(std::move(communicator)) {}
  World(const World&) = default;
  World& operator=(const World&) = delete;
  ~World() { close(); }

  /// A copy, which lasts even if another thread closes this one. Throws InputError once closed.
  Communicator get() const;
  void close();

  py::object call(CollectiveCall call, bool blocks) const;
  py::object transfer(RawMessage::Direction direction, py::handle data, Rank peer, int tag,
                      bool blocks, bool may_be_shorter = false) const;
  void sendrecv(py::handle data, Rank to, py::handle out, Rank from, int tag) const;

 private:
  std::optional<Communicator> communicator_;
};

}  // namespace tutti::python
