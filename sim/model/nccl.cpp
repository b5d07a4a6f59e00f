#include "sim/model/nccl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "sim/model/nccl_timing.hpp"
#include "sim/model/nccl_tuning.hpp"

namespace tutti::topology {
namespace {

std::vector<std::string> channel_settings(const nccl::Team& team, const nccl::Call& call,
                                          nccl::Method method, bool on_mesh) {
  // Within a domain, and on a mesh, the algorithm knows how many channels fill the links.
  if (!team.spans_domains()) return {};
  // A channel is dropped unless it has work for all its threads.
  constexpr std::array<double, 3> least_bytes{4096, 5120, 32768};
  const bool is_ring = method.scheme == nccl::ring;
  const double each =
      least_bytes[method.protocol] * (is_ring && method.protocol == nccl::ll ? team.ranks : 1);
  const double channels = std::clamp(std::floor(call.bytes() / each), 1.0, team.rings);
  std::vector<std::string> settings;
  if (!(on_mesh && channels == team.rings && team.shares_domains()))
    settings.push_back(fmt::format("channels={}", channels));
  // On a mesh, crossing the host back to a ring's first rail would load some links twice. So where
  // every rank has an adapter, a ring leaves by that of its last rank.
  const bool leaves_at_once = on_mesh && team.adapters * team.domains >= team.ranks;
  if (is_ring && !leaves_at_once) settings.emplace_back("adapters=same");
  return settings;
}

std::vector<std::string> switch_settings(const nccl::Team& team, const nccl::Call& call,
                                         nccl::Scheme scheme) {
  if (scheme == nccl::nvls_tree && team.has_sharp) return {"across=trees"};
  if (team.spans_domains()) return {};
  const double kibibytes = std::ceil(call.bytes() / nccl::nvls_segments(call.size) / 1024);
  const Bytes segment{std::max<std::uint64_t>(static_cast<std::uint64_t>(kibibytes), 1) << 10U};
  return {"segment=" + detail::exactly(segment)};
}

Choice stand_in_for(const nccl::Team& team, const nccl::Call& call, nccl::Method method,
                    const Topology& topology, bool is_uneven) {
  if (call.is_transfer())
    return {call.collective, call.collective == Collective::alltoall ? "rail-aligned" : "linear"};
  std::vector<std::string> settings;
  if (method.scheme == nccl::ring || method.scheme == nccl::tree) {
    settings = channel_settings(team, call, method, topology.host.gpus.mesh);
    // NCCL does not know of a slow link.
    if (is_uneven) settings.emplace_back("shares=equal");
  } else if (method.scheme != nccl::pat) {
    settings = switch_settings(team, call, method.scheme);
  }
  return {call.collective, fmt::format("{}{}{}", nccl::stand_ins[method.scheme],
                                       settings.empty() ? "" : ":", detail::joined(settings, ","))};
}

template <std::size_t Count>
Parameter parameter_among(const char* name, const std::array<std::string_view, Count>& words) {
  Parameter parameter{.name = name,
                      .kind = Parameter::Kind::word,
                      .default_value = "auto",
                      .words = {words.begin(), words.end()}};
  parameter.words.emplace_back("auto");
  return parameter;
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::optional<NcclRequest> NcclRequest::parse(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  if (detail::to_lower(detail::trim(text.substr(0, colon))) != "nccl") return std::nullopt;
  static const Algorithm entry{.name = "nccl",
                               .parameters = {parameter_among("algorithm", nccl::scheme_names),
                                              parameter_among("protocol", nccl::protocol_names)}};
  const Choice choice{entry, text.substr(std::min(colon + 1, text.size()))};
  return NcclRequest{enum_named<nccl::Scheme>(choice.word("algorithm"), nccl::scheme_names),
                     enum_named<nccl::Protocol>(choice.word("protocol"), nccl::protocol_names)};
}

std::string NcclRequest::text() const {
  std::string text = "nccl";
  if (scheme) text += fmt::format(":algorithm={}", nccl::scheme_names[*scheme]);
  if (protocol)
    text += fmt::format("{}protocol={}", scheme ? ',' : ':', nccl::protocol_names[*protocol]);
  return text;
}

std::string nccl_refusal(const Cluster& cluster, std::span<const RankLocation> locations,
                         const nccl::Call& call, const NcclRequest& request) {
  using enum Collective;
  if (host_model(cluster).gpus.count == 0)
    return "the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100";
  if (call.collective == scan || call.collective == exscan || call.collective == barrier)
    return fmt::format("NCCL has no {}", name_of(call.collective));
  if (call.is_transfer() &&
      (request.scheme || request.protocol.value_or(nccl::simple) != nccl::simple))
    return fmt::format(
        "NCCL's {} is plain sends and receives, with no algorithm or protocol to choose",
        name_of(call.collective));
  if (!request.scheme) return {};
  return obstacle(nccl::Team{cluster.topology(), locations}, call, *request.scheme,
                  request.protocol);
}

NcclPlan plan_nccl(const Cluster& cluster, bool is_uneven, std::span<const RankLocation> locations,
                   const nccl::Call& call, const NcclRequest& request) {
  const HostModel& host = host_model(cluster);
  const nccl::Team team{cluster.topology(), locations};
  const nccl::Method method =
      call.is_transfer() ? nccl::Method{} : choose(team, call, request.scheme, request.protocol);
  return {stand_in_for(team, call, method, cluster.topology(), is_uneven), method,
          timing_of(host.nccl, team, call, method).kernels};
}

}  // namespace tutti::topology
