// Lets SimGrid load a platform file in a worker, and hands its links and routes to tutti::topology.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cmath>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <sstream>

#include "algorithms/support/files.hpp"
#include "algorithms/support/text.hpp"
#include "sim/topology/formats/hostlist.hpp"
#include "sim/topology/formats/simgrid.hpp"
#include "sim/workers.hpp"

namespace tutti::topology {

template <class Archive>
void serialize(Archive& archive, Platform::Link& link) {
  archive(link.name, link.bandwidth, link.latency, link.sharing, link.from, link.to);
}

template <class Archive>
void serialize(Archive& archive, Platform& platform) {
  archive(platform.hosts, platform.links, platform.starts, platform.steps);
}

namespace {

namespace s4u = simgrid::s4u;

// A file with no name, which a forked worker shares.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("tutti", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error("cannot create a file in memory");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  void write(std::string_view text) const {
    if (::write(descriptor_, text.data(), text.size()) != std::ssize(text)) {
      throw Error("cannot write a file in memory");
    }
  }

 private:
  int descriptor_;
};

void check_hosts(std::size_t hosts) {
  if (hosts > most_platform_hosts) {
    throw InputError(fmt::format(
        "the platform has more hosts than the limit of {}, since a route is kept for each pair; "
        "describe it as a fat-tree, torus or graph",
        most_platform_hosts));
  }
}

// SimGrid would create every host of `radical="0-999999999"` before anything could be counted.
std::size_t hosts_in_radicals(std::string_view text) {
  constexpr std::string_view key = "radical=";
  std::size_t hosts = 0;
  for (std::size_t at = 0; at + key.size() < text.size(); ++at) {
    if (text.substr(at).starts_with("<!--")) at = std::min(text.find("-->", at), text.size() - 1);
    if (!text.substr(at).starts_with(key)) continue;
    at += key.size();
    const std::string_view ranges = text.substr(at + 1, text.find(text[at], at + 1) - at - 1);
    hosts += expand_hostlist(fmt::format("[{}]", ranges)).size();
    check_hosts(hosts);
  }
  return hosts;
}

// A few bytes of parameters can ask SimGrid for any number of switches.
void limit_worker() {
  constexpr rlim_t more_memory = rlim_t{2} << 30;
  const std::string usage = detail::read_text_file("/proc/self/statm");
  const rlim_t memory =
      detail::parse_count(first_word(usage)) * static_cast<rlim_t>(getpagesize()) + more_memory;
  for (const auto& [resource, most] :
       {std::pair{RLIMIT_AS, memory}, {RLIMIT_CPU, 300}, {RLIMIT_CORE, 0}}) {
    // The soft limit on time has a signal that names the cause.
    const rlimit limit{most, resource == RLIMIT_CPU ? most + 1 : most};
    setrlimit(resource, &limit);  // fails if the limit is lower already
  }
}

class Collector {
 public:
  Platform collect(const s4u::Engine& engine) {
    std::vector<s4u::Host*> hosts = engine.get_all_hosts();
    check_hosts(hosts.size());
    const auto order_of = [](const s4u::Host* host) {
      const char* order = host->get_property("tutti/order");
      return order != nullptr ? detail::parse_count(order) : 0;
    };
    std::ranges::sort(hosts, [&](const s4u::Host* a, const s4u::Host* b) {
      return order_of(a) != order_of(b) ? order_of(a) < order_of(b)
                                        : naturally_before(a->get_name(), b->get_name());
    });
    // Links that tutti did not write count only if a route uses them: nothing else places them.
    for (const s4u::Link* link : engine.get_all_links()) {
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
  static const s4u::Link* twin_of(const s4u::Link& link) {
    const std::string& name = link.get_name();
    if (!name.ends_with("_UP") && !name.ends_with("_DOWN")) return nullptr;
    const s4u::Link* twin = s4u::Link::by_name_or_null(name.substr(0, name.rfind('_')) +
                                                       (name.ends_with("_UP") ? "_DOWN" : "_UP"));
    const bool alike = twin != nullptr && twin->get_bandwidth() == link.get_bandwidth() &&
                       twin->get_latency() == link.get_latency() &&
                       twin->get_sharing_policy() == link.get_sharing_policy();
    return alike ? twin : nullptr;
  }

  static std::string name_of(const s4u::Link& link) {
    const std::string& name = link.get_name();
    return twin_of(link) != nullptr ? name.substr(0, name.rfind('_')) : name;
  }

  static std::string property_of(const s4u::Link& link, const char* key) {
    try {
      const s4u::Link* whole =
          twin_of(link) != nullptr ? s4u::SplitDuplexLink::by_name(name_of(link)) : &link;
      const char* value = whole->get_property(key);
      return value != nullptr ? value : "";
    } catch (const std::invalid_argument&) {
      return "";  // the zones that SimGrid generates make each direction by itself
    }
  }

  LinkId step_of(const s4u::Link& link) {
    if (const auto known = steps_.find(&link); known != steps_.end()) return known->second;
    const s4u::Link* twin = twin_of(link);
    const bool two_way = twin != nullptr;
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
    if (two_way) steps_[twin] = step ^ 1U;
    return steps_[&link] = step;
  }

  void add_route(const s4u::Host& from, const s4u::Host& to) {
    platform_.starts.push_back(static_cast<std::uint32_t>(platform_.steps.size()));
    if (&from == &to) return;
    std::vector<s4u::Link*> links;
    double latency = 0;
    from.route_to(&to, links, &latency);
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

std::string load_in_worker(const Source& source, const MemoryFile& xml, const MemoryFile& log) {
  dup2(log.descriptor(), STDERR_FILENO);
  limit_worker();
  std::error_code ignored;
  std::filesystem::current_path(source.path.parent_path(), ignored);  // for the files that it names
  try {
    // The worker ends without destroying it, which would take longer than loading.
    static const auto* const engine = new s4u::Engine{"tutti"};
    engine->load_platform(xml.path());
    engine->seal_platform();
    std::ostringstream bytes;
    cereal::BinaryOutputArchive{bytes}(Collector{}.collect(*engine));
    return std::move(bytes).str();
  } catch (const InputError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw InputError("loading it takes more memory than the limit of 2 GiB");
  } catch (const std::exception& error) {
    throw InputError(fmt::format("SimGrid cannot load it: {}", error.what()));
  }
}

// SimGrid's last words, without `[0.000000] file.cpp:12: [root/CRITICAL] `.
std::string cause_in(const std::string& log) {
  for (const std::string_view line : detail::split(log, '\n')) {
    for (const std::string_view mark : {"CRITICAL] ", "ERROR] "}) {
      const std::size_t at = line.find(mark);
      if (at != std::string_view::npos) return std::string{line.substr(at + mark.size(), 300)};
    }
  }
  return std::string{detail::split(log, '\n')[0].substr(0, 300)};
}

std::string_view without_prompts(std::string_view text) {
  constexpr std::string_view last_tag = "</platform>";
  text.remove_prefix(text.find('<'));
  const std::size_t end = text.rfind(last_tag);
  return end == std::string_view::npos ? text : text.substr(0, end + last_tag.size());
}

Platform read_platform(const Source& source) {
  const MemoryFile xml;
  const MemoryFile log;
  xml.write(without_prompts(source.text));
  std::string problem;
  try {
    const std::size_t declared = hosts_in_radicals(source.text);
    std::istringstream bytes{sim::run_in_worker([&] { return load_in_worker(source, xml, log); })};
    Platform platform;
    cereal::BinaryInputArchive{bytes}(platform);
    if (platform.hosts.size() >= declared) return platform;
    problem = fmt::format("its radicals name {} hosts, but its topo_parameters make {}", declared,
                          platform.hosts.size());
  } catch (const InputError& error) {
    problem = error.what();
  } catch (const Error& death) {
    const std::string cause = cause_in(detail::read_text_file(log.path()));
    problem = "SimGrid cannot load it: " + (cause.empty() ? death.what() : cause);
  }
  if (const std::size_t at = problem.find(xml.path()); at != std::string::npos) {
    problem.replace(at, xml.path().size(), source.path.filename().string());
  }
  source.fail(0, detail::trim(problem));
}

[[maybe_unused]] const bool registered = (set_platform_reader(read_platform), true);

}  // namespace
}  // namespace tutti::topology
