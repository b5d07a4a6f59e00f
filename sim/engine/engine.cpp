
#include "sim/engine/engine.hpp"

#include <deque>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Semaphore.hpp>
#include <tutti/error.hpp>
#include <unordered_map>

#include "algorithms/base/sanitizer.hpp"
#include "sim/engine/simgrid_versions.hpp"

namespace tutti::sim {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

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
  for (const char* setting :
       {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:1e30",
        "surf/precision:1e-12", "contexts/guard-size:0"}) {
    s4u::Engine::set_config(setting);
  }
  return engine;
}

class SimGridEngine final : public Engine {
 public:
  SimGridEngine() {
    links_->set_network_model(hosts_->get_network_model());
    hosts_->seal();
    compat::on_flow_end([this](const s4u::Comm& comm) {
      Event& event = *comm.get_data<Event>();
      last_finished_.reset(static_cast<s4u::Comm*>(event.flow), false);
      dispatch(event);
    });
  }

  Seconds now() const override { return {s4u::Engine::get_clock()}; }

  void after(Seconds delay, Event& event) override {
    ++pending_events_;
    const double date = s4u::Engine::get_clock() + delay.value;
    Batch& batch = timers_[date];
    event.next_due = nullptr;
    if (Event* previous = std::exchange(batch.last, &event)) {
      previous->next_due = &event;
      return;
    }
    batch.first = &event;
    simgrid::kernel::timer::Timer::set(date, [this, date] {
      Event* due = timers_.extract(date).mapped().first;
      while (due != nullptr) dispatch(*std::exchange(due, due->next_due));
    });
  }

  Resource* resource(std::size_t key, Bandwidth rate, bool shared) override {
    if (key >= resource_of_key_.size()) resource_of_key_.resize(key + 1);
    Resource*& known = resource_of_key_[key];
    if (known == nullptr || known->rate != rate || known->shared != shared) {
      // Links get no latency, because SimGrid would weight their sharing by it. Timers charge it.
      s4u::Link* link = compat::add_link(*links_, std::to_string(resources_.size()), rate.value);
      if (!shared) link->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE);
      known = &resources_.emplace_back(Resource{link->seal()->get_impl(), rate, shared});
    }
    return known;
  }

  void start_flow(std::span<Resource* const> path, Bytes size, Event& event) override {
    ++pending_events_;
    hosts_->next_path = path;
    s4u::CommPtr comm = s4u::Comm::sendto_async(source_, sink_, size.value);
    comm->set_data(&event);
    if (unlist_flows) compat::unlist_flow(*comm);
    event.flow = comm.detach();
  }

  void run() override {
    if (std::exchange(running_, true)) {
      throw Error("a simulation failed or is still running in this process; use a new worker");
    }
    engine_->run();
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
  struct Batch {
    Event* first = nullptr;
    Event* last = nullptr;
  };

  void dispatch(Event& event) {
    --pending_events_;
    event.happen();
    check_for_deadlock();
  }

  // SimGrid's own check would print its actors and carry on as if all were well.
  void check_for_deadlock() const {
    if (blocked_actors_ > 0 && running_actors_ == 0 && pending_events_ == 0) on_deadlock();
  }

  s4u::Engine* engine_ = start_simgrid();
  Zone* hosts_ = new Zone("hosts", compat::root_zone(*engine_));
  // It has no parent, so SimGrid never seals it and links can be added as they are needed.
  Zone* links_ = new Zone("links", nullptr);
  s4u::Host* source_ = compat::add_host(*hosts_, "source");
  s4u::Host* sink_ = compat::add_host(*hosts_, "sink");

  std::deque<Resource> resources_;
  std::vector<Resource*> resource_of_key_;
  std::unordered_map<double, Batch> timers_;  // events of one date share a SimGrid timer
  s4u::CommPtr last_finished_;                // SimGrid still uses it after telling us
  std::deque<Actor> actors_;
  std::size_t pending_events_ = 0;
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
