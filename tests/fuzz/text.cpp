// Every reader of text that people write. The first byte picks one; anything but a result or an
// InputError is a fault.
#include "algorithms/base/text.hpp"

#include <tutti/registry.hpp>

#include "algorithms/selection/tuning.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/spec/msccl.hpp"
#include "sim/formats/importers/hostfile.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/network.hpp"
#include "tests/support/paths.hpp"

namespace {

using namespace tutti;

// Text that could make a reader open another file, or that SimGrid's own parser would get.
bool reaches_outside(std::string_view text) {
  const std::string lower = detail::to_lower(text);
  for (const std::string_view word :
       {"path", "routes", "file", "<platform", "<?xml", "/dev", "/proc"}) {
    if (lower.find(word) != std::string::npos) return true;
  }
  return false;
}

std::string saved(std::string_view text) {
  static const test::TemporaryFolder folder;
  return folder.write("input", text);
}

void use(const Cluster& cluster) {
  const topology::Placement placement = topology::place(cluster, {.placement = "scattered"});
  std::vector<topology::LinkId> links;
  if (placement.ranks() > 1)
    topology::route(cluster, placement.locations.front(), placement.locations.back(), links);
}

void read(char reader, std::string_view text) {
  switch (reader) {
    case 'c': use(Cluster{saved(text), {"bandwidth=10Gbps"}}); break;
    case 'i': use(Cluster{saved(text)}); break;
    case 'k': use(Cluster{text}); break;
    case 's': scenarios::load_scenario(saved(text)); break;
    case 't': std::ignore = selection::Tuning{text, "input"}; break;
    case 'x': msccl::algorithm_of("input", scenarios::read_schedule(text, "input")); break;
    case 'h': topology::read_hostfile({text, "input"}, [](const auto&) {}); break;
    case 'l': topology::expand_hostlist(text); break;
    case 'a': std::ignore = Choice{Collective::allreduce, text}; break;
    case 'B': parse_bandwidth(text); break;
    case 'N': parse_bytes(text); break;
    case 'T': parse_seconds(text); break;
    default: break;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  if (input.empty() || reaches_outside(input)) return -1;
  try {
    read(input.front(), input.substr(1));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
