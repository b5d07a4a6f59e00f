// The only file that drives SimGrid, so the only one that depends on its version.
#include "sim/engine.hpp"

#include <deque>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/Semaphore.hpp>
#include <tutti/error.hpp>
#include <unordered_map>

#include "algorithms/support/sanitizer.hpp"

// After the others, because it lacks includes of its own.
#include <simgrid/version.h>

static_assert(SIMGRID_VERSION_MAJOR == 3 && SIMGRID_VERSION_MINOR == 32,
              "tutti needs SimGrid 3.32, as in Debian 12; port sim/engine.cpp for another version");

// CommImpl::finish(), which SimGrid exports but whose header it does not install.
extern "C" void simgrid_comm_finish(void* comm) asm(
    "_ZN7simgrid6kernel8activity8CommImpl6finishEv");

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
  explicit Zone(const std::string& name) : NetZoneImpl(name) {}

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

}  // namespace

struct Engine::State {
  struct Batch {
    Event* first = nullptr;
    Event* last = nullptr;
  };

  s4u::Engine* engine = start_simgrid();
  Zone* root = new Zone("root");
  // It has no parent, so SimGrid never seals it and links can be added as they are needed.
  Zone* links = new Zone("links");
  s4u::Host* source = root->create_host("source", {1});
  s4u::Host* sink = root->create_host("sink", {1});

  std::deque<Resource> resources;
  std::vector<Resource*> resource_of_key;
  std::unordered_map<double, Batch> timers;  // events of one date share a SimGrid timer
  s4u::CommPtr last_finished;                // SimGrid still uses it after telling us
  std::deque<Actor> actors;
  std::size_t pending_events = 0;
  std::size_t running_actors = 0;
  std::size_t blocked_actors = 0;
  bool running = false;
};

Engine& Engine::instance() {
  static auto* const engine = new Engine;
  return *engine;
}

Engine::Engine() : state_(new State) {
  state_->links->set_network_model(state_->root->get_network_model());
  state_->root->seal();
  s4u::Activity::on_completion_cb([this](const s4u::Activity& activity) {
    Event& event = *static_cast<const s4u::Comm&>(activity).get_data<Event>();
    state_->last_finished.reset(static_cast<s4u::Comm*>(event.flow_), false);
    dispatch(event);
  });
}

Seconds Engine::now() const { return {s4u::Engine::get_clock()}; }

void Engine::after(Seconds delay, Event& event) {
  ++state_->pending_events;
  const double date = s4u::Engine::get_clock() + delay.value;
  State::Batch& batch = state_->timers[date];
  event.next_ = nullptr;
  if (Event* previous = std::exchange(batch.last, &event)) {
    previous->next_ = &event;
    return;
  }
  batch.first = &event;
  simgrid::kernel::timer::Timer::set(date, [this, date] {
    Event* due = state_->timers.extract(date).mapped().first;
    while (due != nullptr) dispatch(*std::exchange(due, due->next_));
  });
}

Engine::Resource* Engine::resource(std::size_t key, Bandwidth rate, bool shared) {
  if (key >= state_->resource_of_key.size()) state_->resource_of_key.resize(key + 1);
  Resource*& known = state_->resource_of_key[key];
  if (known == nullptr || known->rate != rate || known->shared != shared) {
    // Links get no latency, because SimGrid would weight their sharing by it. Timers charge it.
    s4u::Link* link =
        state_->links->create_link(std::to_string(state_->resources.size()), {rate.value});
    if (!shared) link->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE);
    known = &state_->resources.emplace_back(Resource{link->seal()->get_impl(), rate, shared});
  }
  return known;
}

void Engine::start_flow(std::span<Resource* const> path, Bytes size, Event& event) {
  ++state_->pending_events;
  state_->root->next_path = path;
  s4u::CommPtr comm = s4u::Comm::sendto_async(state_->source, state_->sink, size.value);
  comm->set_data(&event);
  // SimGrid 3.32 searches a list of all flows whenever one ends. On a running flow, finish() does
  // nothing but take it off that list.
  if (unlist_flows) simgrid_comm_finish(comm->get_impl());
  event.flow_ = comm.detach();
}

void Engine::run() {
  if (std::exchange(state_->running, true)) {
    throw Error("a simulation failed or is still running in this process; use a new worker");
  }
  state_->engine->run();
  state_->running = false;
}

void Engine::dispatch(Event& event) {
  --state_->pending_events;
  event.happen();
  check_for_deadlock();
}

Engine::Actor& Engine::spawn(std::function<void()> body) {
  ++state_->running_actors;
  s4u::Actor::create("rank", state_->source, [this, body = std::move(body)] {
    body();
    --state_->running_actors;
    check_for_deadlock();
  });
  return state_->actors.emplace_back();
}

void Engine::block(Actor& actor) {
  actor.blocked = true;
  --state_->running_actors;
  ++state_->blocked_actors;
  check_for_deadlock();
  actor.wakeup->acquire();
}

void Engine::wake(Actor& actor) {
  if (!std::exchange(actor.blocked, false)) return;
  ++state_->running_actors;
  --state_->blocked_actors;
  actor.wakeup->release();
}

// SimGrid's own check would print its actors and carry on as if all were well.
void Engine::check_for_deadlock() const {
  if (state_->blocked_actors > 0 && state_->running_actors == 0 && state_->pending_events == 0) {
    on_deadlock();
  }
}

}  // namespace tutti::sim
