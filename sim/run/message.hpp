// The simulation's record of a message. Transfers takes it through its stages.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/model/cost_model.hpp"
#include "sim/run/fabric.hpp"
#include "sim/run/scheduler.hpp"

namespace tutti::sim {

class Transfers;
struct Connection;
struct Message;

/// What all ranks send in some steps of a workload.
struct StepTraffic {
  double bytes = 0;
  std::vector<double>* work = nullptr;  ///< see Fabric::Load
};

/// How the simulation charges and counts one call. A Call's `state` points to it.
struct CallModel {
  const topology::CostModel* costs = nullptr;
  double weight = 1;  ///< the number of calls that it stands for
  StepTraffic* traffic = nullptr;
  /// How many times its traffic is counted: the repeats of a lone call only take time.
  double repeats = 1;
};

/// The messages between two ranks that take the same route. They flow one after another.
struct SendQueue {
  topology::RouteOptions options;
  Fabric::MessagePath path;
  Message* first = nullptr;  ///< the one that is flowing
  Message* last = nullptr;
};

struct Message final : Activity {
  enum class Stage : std::uint8_t {
    requesting,  ///< the sender's overhead, and the handshake's request
    leaving,     ///< the sender's overhead, or the handshake's answer
    flowing,
    travelling,
    arriving,  ///< the receiver's overhead
    reducing
  };

  Transfers* transfers = nullptr;
  Connection* connection = nullptr;
  SendQueue* queue = nullptr;
  CallModel model;
  Message* next = nullptr;  ///< among the unmatched messages
  Message* next_in_queue = nullptr;
  detail::Operation* send = nullptr;     ///< null once done or detached
  detail::Operation* receive = nullptr;  ///< null until matched, and once detached
  Rank from = 0;
  Rank to = 0;
  detail::Tag tag = 0;
  detail::Signature signature;
  Bytes size;
  Seconds overhead;  ///< at the receiver, for all the steps that it stands for
  detail::Weight weight;
  double represented = 0;  ///< the number of messages that it counts as
  Word word = 0;
  std::unique_ptr<std::string> payload;  ///< only among actors
  Stage stage = Stage::leaving;
  bool in_switch = false;  ///< it is a leg of an operation that switches carry out
  bool matched = false;
  bool parked = false;  ///< its stage is over, but the next needs a receive

  /// How many times over its bytes, overheads and reduction count.
  double steps() const { return model.weight * weight.steps(); }
  Seconds handshake_latency() const {
    return (weight.concurrent != 0 ? model.weight : steps()) * queue->path.latency();
  }

  void happen() override;
  void prefetch(int depth) const override;
};

}  // namespace tutti::sim
