// The simulation's record of a message. message.cpp takes it through its stages.
#pragma once

#include <string>
#include <vector>

#include "algorithms/runtime/operation.hpp"
#include "sim/model/nccl.hpp"
#include "sim/run/fabric.hpp"

namespace tutti::sim {

class Simulation;
struct Connection;
struct Message;

/// What a message is doing. The last two are a rank's own work and its alarm clock.
enum class Stage : std::uint8_t {
  asking,
  leaving,
  flowing,
  travelling,
  arriving,
  reducing,
  working,
  alarm
};

/// What all ranks send in the steps of one label.
struct StepTraffic {
  double bytes = 0;
  std::vector<double> work;  ///< see Fabric::Load
};

/// How a call differs from a plain one under the host model.
struct CallModel {
  const topology::NcclTiming* nccl = nullptr;
  double weight = 1;  ///< the calls that it stands for
  StepTraffic* traffic = nullptr;
};

/// Messages of a connection that take one route, and so go one after another.
struct Wire {
  topology::Way way;
  Fabric::Route route;
  Message* first_outgoing = nullptr;  ///< it is flowing
  Message* last_outgoing = nullptr;
};

struct Message final : Event {
  Simulation* simulation = nullptr;
  Connection* connection = nullptr;
  Wire* wire = nullptr;
  CallModel model;
  Message* next = nullptr;  ///< among the unmatched
  Message* next_outgoing = nullptr;
  detail::Operation* send = nullptr;     ///< null once done or detached
  detail::Operation* receive = nullptr;  ///< null until matched, and once detached
  Rank from = 0;
  Rank to = 0;
  detail::Tag tag = 0;
  detail::Signature signature;
  Bytes size;
  Seconds overhead;  ///< at each end, for all its steps
  detail::Weight weight;
  double represented = 0;  ///< the messages that it counts as
  Word word = 0;
  std::string payload;
  Stage stage = Stage::leaving;
  bool matched = false;
  bool parked = false;  ///< its stage is over, but it needs a receive to go on

  CriticalPath path;  ///< up to `since`
  Seconds since;
  Seconds CriticalPath::* spent_on = nullptr;

  /// How many times over its bytes, overheads and reduction count.
  double steps() const { return model.weight * weight.steps(); }
  Seconds handshake_latency() const {
    return (weight.concurrent != 0 ? model.weight : steps()) * wire->route.latency();
  }

  void begin_wait(Seconds now, const CriticalPath& cause, Seconds CriticalPath::* kind) {
    path = cause;
    since = now;
    spent_on = kind;
  }
  void happen() override;
};

}  // namespace tutti::sim
