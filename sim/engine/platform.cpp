#include "sim/engine/platform.hpp"

#include <algorithm>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <unordered_map>

#include "algorithms/base/text.hpp"

namespace tutti::topology {
namespace {

namespace s4u = simgrid::s4u;

class Collector {
 public:
  Platform collect(const s4u::Engine& engine) {
    std::vector<s4u::Host*> hosts = engine.get_all_hosts();
    check_platform_hosts(hosts.size());
    const auto order_of = [](const s4u::Host* host) {
      const char* order = host->get_property("tutti/order");
      return order != nullptr ? detail::parse_count(order) : 0;
    };
    std::ranges::sort(hosts, [&](const s4u::Host* a, const s4u::Host* b) {
      return order_of(a) != order_of(b) ? order_of(a) < order_of(b)
                                        : detail::naturally_before(a->get_name(), b->get_name());
    });
    // Links that tutti did not write count only if a route uses them: nothing else places them.
    for (const s4u::Link* link : engine.get_all_links()) {
      if (link->get_sharing_policy() == s4u::Link::SharingPolicy::WIFI)
        throw InputError(
            fmt::format("the link {} is WIFI, which tutti cannot model", link->get_name()));
      if (!property_of(*link, "tutti/from").empty()) step_of(*link);
    }
    for (const s4u::Host* from : hosts) {
      platform_.hosts.push_back(from->get_name());
      for (const s4u::Host* to : hosts) add_route(*from, *to);
    }
    platform_.starts.push_back(static_cast<std::uint32_t>(platform_.steps.size()));
    return std::move(platform_);
  }

 private:
  // SimGrid lists a two-way link as NAME_UP and NAME_DOWN.
  static const s4u::Link* opposite_of(const s4u::Link& link) {
    const std::string& name = link.get_name();
    if (!name.ends_with("_UP") && !name.ends_with("_DOWN")) return nullptr;
    const s4u::Link* opposite = s4u::Link::by_name_or_null(
        name.substr(0, name.rfind('_')) + (name.ends_with("_UP") ? "_DOWN" : "_UP"));
    const bool alike = opposite != nullptr && opposite->get_bandwidth() == link.get_bandwidth() &&
                       opposite->get_latency() == link.get_latency() &&
                       opposite->get_sharing_policy() == link.get_sharing_policy();
    return alike ? opposite : nullptr;
  }

  static std::string name_of(const s4u::Link& link) {
    const std::string& name = link.get_name();
    return opposite_of(link) != nullptr ? name.substr(0, name.rfind('_')) : name;
  }

  static std::string property_of(const s4u::Link& link, const char* key) {
    try {
      const s4u::Link* whole =
          opposite_of(link) != nullptr ? s4u::SplitDuplexLink::by_name(name_of(link)) : &link;
      const char* value = whole->get_property(key);
      return value != nullptr ? value : "";
    } catch (const std::invalid_argument&) {
      return "";  // the zones that SimGrid generates make each direction by itself
    }
  }

  LinkId step_of(const s4u::Link& link) {
    if (const auto known = steps_.find(&link); known != steps_.end()) return known->second;
    const s4u::Link* opposite = opposite_of(link);
    const bool two_way = opposite != nullptr;
    const std::string name = name_of(link);
    if (!(link.get_bandwidth() > 0 && link.get_latency() >= 0)) {
      throw InputError(
          fmt::format("the link {} needs a bandwidth above 0 and a latency from 0 up", name));
    }
    auto sharing = two_way ? Cable::Sharing::each_way : Cable::Sharing::both_ways;
    if (link.get_sharing_policy() == s4u::Link::SharingPolicy::FATPIPE)
      sharing = Cable::Sharing::none;
    auto step = static_cast<LinkId>(2 * platform_.links.size());
    platform_.links.push_back({name, link.get_bandwidth(), link.get_latency(), sharing,
                               property_of(link, "tutti/from"), property_of(link, "tutti/to")});
    if (two_way && link.get_name().ends_with("_DOWN")) ++step;
    if (two_way) steps_[opposite] = step ^ 1U;
    return steps_[&link] = step;
  }

  // Without a route, some zones give no links, and others throw. Between two zones, SimGrid
  // reports the missing route as a failed assertion about "bad gateways".
  static void find_route(const s4u::Host& from, const s4u::Host& to, std::vector<s4u::Link*>& links,
                         double& latency) {
    try {
      return from.route_to(&to, links, &latency);
    } catch (const std::exception& error) {
      if (dynamic_cast<const std::invalid_argument*>(&error) == nullptr &&
          std::string_view{error.what()}.find("gateway") == std::string_view::npos)
        throw;
    }
    links.clear();
    latency = 0;
  }

  void add_loopback(const s4u::Host& host) {
    std::vector<s4u::Link*> links;
    double latency = 0;
    find_route(host, host, links, latency);
    // `__loopback__` is SimGrid's default, which says nothing of this platform.
    if (links.empty() || links.front()->get_name() == "__loopback__") return;
    const s4u::Link& slowest = **std::ranges::min_element(links, {}, &s4u::Link::get_bandwidth);
    const bool shared = slowest.get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE;
    platform_.loopbacks.push_back({slowest.get_name(), slowest.get_bandwidth(), latency,
                                   shared ? Cable::Sharing::both_ways : Cable::Sharing::none});
  }

  void add_route(const s4u::Host& from, const s4u::Host& to) {
    platform_.starts.push_back(static_cast<std::uint32_t>(platform_.steps.size()));
    if (&from == &to) return add_loopback(from);
    std::vector<s4u::Link*> links;
    double latency = 0;
    find_route(from, to, links, latency);
    double on_links = 0;
    for (const s4u::Link* link : links) {
      platform_.steps.push_back(step_of(*link));
      on_links += link->get_latency();
    }
    if (latency > on_links * (1 + 1e-9)) {
      throw InputError(
          fmt::format("the route from {} to {} has latency outside its links, as in a Vivaldi "
                      "zone, which tutti cannot model",
                      from.get_name(), to.get_name()));
    }
  }

  Platform platform_;
  std::unordered_map<const s4u::Link*, LinkId> steps_;
};

}  // namespace

void tutti_load_platform(const char* path, Platform* platform) {
  // The worker ends without destroying the engine, which would take longer than loading.
  static const auto* const engine = new s4u::Engine{"tutti"};
  engine->load_platform(path);
  engine->seal_platform();
  *platform = Collector{}.collect(*engine);
}

}  // namespace tutti::topology
