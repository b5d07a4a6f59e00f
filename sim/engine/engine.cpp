#include "sim/engine/engine.hpp"

#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <limits>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Semaphore.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/sanitizer.hpp"
#include "sim/engine/recycler.hpp"
#include "sim/engine/simgrid_versions.hpp"

namespace tutti::sim {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
using simgrid::kernel::resource::Action;
using simgrid::kernel::timer::Timer;

struct Engine::Resource {
  simgrid::kernel::resource::StandardLinkImpl* link;
  Bandwidth rate;
  bool shared;
};

struct Engine::Actor {
  s4u::SemaphorePtr wakeup = s4u::Semaphore::create(0);
  bool blocked = false;
};

namespace {

// SimGrid asks for a flow's route while the flow starts. So two hosts serve every cluster: the
// route between them is whichever was set last.
class Zone final : public routing::NetZoneImpl {
 public:
  Zone(const std::string& name, NetZoneImpl* parent) : NetZoneImpl(name) {
    if (parent != nullptr) set_parent(parent);
  }

  std::span<Engine::Resource* const> next_path;

 private:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* route, double* /*latency*/) override {
    route->link_list_.reserve(next_path.size());
    for (const Engine::Resource* resource : next_path) route->link_list_.push_back(resource->link);
  }

  void get_graph(const s_xbt_graph_t* /*graph*/,
                 std::map<std::string, xbt_node_t, std::less<>>* /*nodes*/,
                 std::map<std::string, xbt_edge_t, std::less<>>* /*edges*/) override {}
};

s4u::Engine* start_simgrid() {
  // The engine picks its kind of context as it starts, so that must come as an argument.
  std::vector<std::string> words{"tutti", "--log=root.thresh:critical"};
  // AddressSanitizer cannot follow the other kinds' stacks.
  if (detail::under_address_sanitizer) words.emplace_back("--cfg=contexts/factory:thread");
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  auto* engine = new s4u::Engine(&count, arguments.data());
  // Plain max-min sharing. The defaults scale latency by 13 and add traffic in the other direction.
  for (const char* setting : {"network/model:CM02", "network/crosstraffic:0",
                              "network/TCP-gamma:1e30", "contexts/guard-size:0"}) {
    s4u::Engine::set_config(setting);
  }
  s4u::Engine::set_config(fmt::format("surf/precision:{}", Engine::precision.value));
  return engine;
}

class SimGridEngine final : public Engine {
 public:
  SimGridEngine() {
    links_->set_network_model(hosts_->get_network_model());
    hosts_->seal();
    compat::on_flow_end([this](const s4u::Comm& comm) { end_flow(*comm.get_data<Flow>()); });
  }

  Resource* resource(std::size_t key, Bandwidth rate, bool shared) override {
    if (key >= resource_of_key_.size()) resource_of_key_.resize(key + 1);
    Resource*& known = resource_of_key_[key];
    if (known == nullptr || known->rate != rate || known->shared != shared) {
      // Links get no latency, because SimGrid would weight their sharing by it. Timers charge it.
      s4u::Link* link =
          compat::add_link(*links_, std::to_string(resources_.size()), units_per_byte * rate.value);
      if (!shared) link->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE);
      known = &resources_.emplace_back(Resource{link->seal()->get_impl(), rate, shared});
    }
    return known;
  }

  void start_flow(std::span<Resource* const> path, double bytes, Seconds likely_duration,
                  Event& event) override {
    ++flows_in_flight_;
    flows_changed_ = true;
    if (grid_ != nullptr) grid_->count_flow(likely_duration.value, flows_in_flight_);
    const double units = std::max(1.0, std::round(units_per_byte * bytes));
    if (units >= 0x1p64) throw InputError("a message of 64 PiB or more cannot be simulated");
    Flow& flow = flows_.take();
    hosts_->next_path = path;
    flow.comm = s4u::Comm::sendto_async(source_, sink_, static_cast<std::uint64_t>(units));
    flow.event = &event;
    flow.share = grid_ != nullptr ? hold_newest_action() : nullptr;
    flow.comm->set_data(&flow);
    if (unlist_flows) compat::unlist_flow(*flow.comm);
  }

  void run(TimeGrid* grid) override {
    if (std::exchange(running_, true)) {
      throw Error("a simulation failed or is still running in this process; use a new worker");
    }
    grid_ = grid;
    spacing_ = 0;
    if (grid_ != nullptr) grid_->restart();
    engine_->run();
    // Sums of times round differently on a later clock, and rounding can decide a tie.
    compat::rewind_clock();
    now_ = tick_ = 0;
    running_ = false;
  }

  Actor& spawn(std::function<void()> body) override {
    ++running_actors_;
    compat::add_actor(*source_, [this, body = std::move(body)] {
      body();
      --running_actors_;
      check_for_deadlock();
    });
    return actors_.emplace_back();
  }

  void block(Actor& actor) override {
    actor.blocked = true;
    --running_actors_;
    ++blocked_actors_;
    check_for_deadlock();
    actor.wakeup->acquire();
  }

  void wake(Actor& actor) override {
    if (!std::exchange(actor.blocked, false)) return;
    ++running_actors_;
    --blocked_actors_;
    actor.wakeup->release();
  }

 private:
  // SimGrid takes whole numbers, and a flow that began alone has a fraction of a byte left.
  static constexpr double units_per_byte = 256;

  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Flow {
    s4u::CommPtr comm;
    Event* event = nullptr;
    Action* share = nullptr;  // while it is held, the flow keeps its share of its links
  };

  void set_alarm() override {
    double time = timers_.empty() ? never : timers_.earliest();
    if (spacing_ > 0) time = std::max(tick_ + spacing_, std::nextafter(tick_, never));
    if (std::exchange(alarm_time_, time) == time) return;
    if (alarm_ != nullptr) std::exchange(alarm_, nullptr)->remove();
    if (time == never) return;
    alarm_ = Timer::set(time, [this] {
      alarm_ = nullptr;
      alarm_time_ = never;
      dispatch();
    });
  }

  // Flows are SimGrid's only actions here.
  Action* hold_newest_action() const {
    for (simgrid::kernel::resource::Model* model : engine_->get_all_models()) {
      if (model->get_started_action_set()->empty()) continue;
      Action& action = model->get_started_action_set()->back();
      action.ref();
      return &action;
    }
    return nullptr;
  }

  void end_flow(Flow& flow) {
    const double clock = s4u::Engine::get_clock();
    --flows_in_flight_;
    flows_changed_ = true;
    timers_.add(clock, *flow.event);
    if (flow.share != nullptr) spent_shares_.push_back(flow.share);
    last_finished_ = std::move(flow.comm);
    flows_.give_back(flow);
    if (spacing_ == 0 || clock == tick_) dispatch();
  }

  // Runs the events that are due. On a grid that happens only at ticks, so that SimGrid sees no
  // change in between. Each event keeps its own time, and a chain of timers gathers no error.
  void dispatch() {
    const double clock = s4u::Engine::get_clock();
    for (Action* share : spent_shares_) share->unref();
    spent_shares_.clear();
    const bool first_at_this_time = std::exchange(tick_, clock) != clock;
    dispatching_ = true;
    while (!timers_.empty() && timers_.earliest() <= clock) {
      now_ = spacing_ > 0 ? timers_.earliest() : clock;
      timers_.run_earliest();
    }
    now_ = clock;
    dispatching_ = false;
    if (grid_ != nullptr && first_at_this_time) {
      if (std::exchange(flows_changed_, false)) grid_->count_solution(flows_in_flight_);
      spacing_ = grid_->spacing(flows_in_flight_);
    }
    set_alarm();
    check_for_deadlock();
  }

  // SimGrid's own check would print its actors and carry on as if all were well.
  void check_for_deadlock() const {
    if (blocked_actors_ > 0 && running_actors_ == 0 && flows_in_flight_ == 0 && timers_.empty())
      on_deadlock();
  }

  s4u::Engine* engine_ = start_simgrid();
  Zone* hosts_ = new Zone("hosts", compat::root_zone(*engine_));
  // It has no parent, so SimGrid never seals it and links can be added as they are needed.
  Zone* links_ = new Zone("links", nullptr);
  s4u::Host* source_ = compat::add_host(*hosts_, "source");
  s4u::Host* sink_ = compat::add_host(*hosts_, "sink");

  std::deque<Resource> resources_;
  std::vector<Resource*> resource_of_key_;
  Recycler<Flow> flows_;
  Timer* alarm_ = nullptr;
  double alarm_time_ = never;
  s4u::CommPtr last_finished_;  // SimGrid still uses it after telling us
  std::deque<Actor> actors_;
  TimeGrid* grid_ = nullptr;
  double spacing_ = 0;
  std::vector<Action*> spent_shares_;
  std::size_t flows_in_flight_ = 0;
  bool flows_changed_ = false;
  std::size_t running_actors_ = 0;
  std::size_t blocked_actors_ = 0;
  bool running_ = false;
};

}  // namespace

Engine& Engine::instance() {
  static auto* const engine = new SimGridEngine;
  return *engine;
}

}  // namespace tutti::sim
