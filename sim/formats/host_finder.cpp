#include "sim/formats/host_finder.hpp"

#include <algorithm>
#include <tutti/error.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::topology {
namespace {

constexpr HostId ambiguous_host = UINT32_MAX;

std::string short_name(std::string_view name) {
  return detail::to_lower(name.substr(0, name.find('.')));
}

}  // namespace

HostFinder::HostFinder(const Topology& topology)
    : names_(topology.names.begin(),
             topology.names.begin() + static_cast<std::ptrdiff_t>(topology.hosts)) {
  for (HostId host = 0; host < names_.size(); ++host) {
    exact_[topology.names[host]] = host;
    // A location has no dots within a name.
    std::string in_location = topology.names[host];
    std::ranges::replace(in_location, '.', '_');
    exact_.emplace(std::move(in_location), host);
    const auto [entry, fresh] = short_.emplace(short_name(names_[host]), host);
    if (!fresh) entry->second = ambiguous_host;
  }
}

std::optional<HostId> HostFinder::look_up(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto found = short_.find(short_name(name));
  if (found == short_.end() || found->second == ambiguous_host) return std::nullopt;
  const std::string_view known = names_[found->second];
  const bool fits = name.find('.') == std::string::npos || known.find('.') == std::string::npos ||
                    detail::to_lower(name) == detail::to_lower(known);
  return fits ? std::optional{found->second} : std::nullopt;
}

HostId HostFinder::find(const std::string& name) const {
  if (const std::optional<HostId> host = look_up(name)) return *host;
  throw InputError(detail::unknown_name("host", name, names_));
}

}  // namespace tutti::topology
