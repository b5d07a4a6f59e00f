// Every difference between the versions of SimGrid, from 3.32 to 4.x.
#pragma once

#include <functional>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <string>

// After the others, because it lacks includes of its own.
#include <simgrid/version.h>

#define TUTTI_SIMGRID_FROM(major, minor) \
  ((SIMGRID_VERSION_MAJOR * 100) + SIMGRID_VERSION_MINOR >= ((major) * 100) + (minor))

#if !TUTTI_SIMGRID_FROM(3, 32) || TUTTI_SIMGRID_FROM(5, 0)
#error "tutti needs SimGrid 3.32 to 4.x; -DTUTTI_WITH_SIMGRID=OFF builds it without the simulator"
#endif

// EngineImpl::now_, SimGrid's clock, which every version exports but none declares in a header that
// it installs.
extern "C" double simgrid_clock asm("_ZN7simgrid6kernel10EngineImpl4now_E");

#if !TUTTI_SIMGRID_FROM(3, 34)
// CommImpl::finish(), which SimGrid exports but whose header it does not install.
extern "C" void simgrid_comm_finish(void* comm) asm(
    "_ZN7simgrid6kernel8activity8CommImpl6finishEv");
#endif

namespace tutti::sim::compat {

namespace s4u = simgrid::s4u;
using simgrid::kernel::routing::NetZoneImpl;

/// The zone that ours must be a child of. Before 4.0 the first zone is itself the root. Asking for
/// it ends SimGrid's configuration.
inline NetZoneImpl* root_zone([[maybe_unused]] const s4u::Engine& engine) {
#if TUTTI_SIMGRID_FROM(4, 0)
  return engine.get_netzone_root()->get_impl();
#else
  return nullptr;
#endif
}

inline s4u::Host* add_host(NetZoneImpl& zone, const std::string& name) {
#if TUTTI_SIMGRID_FROM(4, 0)
  return zone.add_host(name, {1});
#else
  return zone.create_host(name, {1});
#endif
}

inline s4u::Link* add_link(NetZoneImpl& zone, const std::string& name, double bandwidth) {
#if TUTTI_SIMGRID_FROM(4, 0)
  return zone.add_link(name, {bandwidth});
#else
  return zone.create_link(name, {bandwidth});
#endif
}

inline void add_actor(s4u::Host& host, const std::function<void()>& body) {
#if TUTTI_SIMGRID_FROM(4, 1)
  host.add_actor("rank", body);
#elif TUTTI_SIMGRID_FROM(4, 0)
  s4u::Engine::add_actor("rank", &host, body);
#else
  s4u::Actor::create("rank", &host, body);
#endif
}

/// Sets the clock back to 0. SimGrid must have nothing left to do.
inline void rewind_clock() { simgrid_clock = 0; }

/// Has `handle(comm)` called for every flow that ends.
template <class Handle>
void on_flow_end(Handle handle) {
#if TUTTI_SIMGRID_FROM(3, 34)
  s4u::Comm::on_completion_cb(handle);
#else
  s4u::Activity::on_completion_cb(
      [handle](const s4u::Activity& activity) { handle(static_cast<const s4u::Comm&>(activity)); });
#endif
}

/// Before 3.34, SimGrid searches a list of all flows whenever one ends, and finish() on a running
/// flow only takes it off that list. Later versions have no search, and the call would end the
/// flow.
inline void unlist_flow([[maybe_unused]] const s4u::Comm& comm) {
#if !TUTTI_SIMGRID_FROM(3, 34)
  simgrid_comm_finish(comm.get_impl());
#endif
}

}  // namespace tutti::sim::compat
