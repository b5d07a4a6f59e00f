#include "scenarios/present/common/audit.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/runs.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/format/table.hpp"
#include "scenarios/present/format/words.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::Finding;
using FindingKind = Finding::Kind;

constexpr std::size_t max_details_listed = 12;
constexpr std::size_t max_names_listed = 40;

struct KindNames {
  std::string_view field;
  std::string_view one;
  std::string_view many;
};

const KindNames& names_of(FindingKind kind) {
  static constexpr std::array<KindNames, 5> names{
      {{"slow-cable", "slow cable", "slow cables"},
       {"missing-cable", "missing cable", "missing cables"},
       {"missing-adapter", "missing adapter", "missing adapters"},
       {"oversubscribed", "oversubscribed switch", "oversubscribed switches"},
       {"single-point-of-failure", "single point of failure", "single points of failure"}}};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_missing(const Finding& finding) {
  return finding.kind == FindingKind::missing_cable || finding.kind == FindingKind::missing_adapter;
}

std::uint64_t count_in(const Finding& finding) {
  return is_missing(finding) && !finding.cable
             ? static_cast<std::uint64_t>(finding.expected - finding.actual)
             : 1;
}

/// The cable's name, if it is about one, and then those of the hosts and switches.
std::vector<std::string> places_of(const topology::Topology& fabric, const Finding& finding) {
  const std::vector<std::string>& names = fabric.names;
  if (finding.cable) {
    const topology::Cable& cable = fabric.cable(*finding.cable);
    const std::string name = cable_name(fabric, *finding.cable);
    if (!finding.node) return {name, names[cable.a / fabric.host.gpus.count]};
    return {name, names[cable.a], names[cable.b]};
  }
  const std::string& own = names[finding.node.value_or(0)];
  if (!finding.other) return {own};
  return {own + "--" + names[*finding.other], own, names[*finding.other]};
}

std::string detail_of(const topology::Topology& fabric, const Finding& finding) {
  const std::string actual = to_string_in_bits(Bandwidth{finding.actual});
  const std::string expected = to_string_in_bits(Bandwidth{finding.expected});
  const std::string_view capacity = !finding.node ? "that link's capacity"
                                    : fabric.is_host(*finding.node)
                                        ? "the host's capacity"
                                        : "the switch's capacity to other switches";
  const std::string loss = fmt::format("{} of {}", percent(finding.cost), capacity);
  if (finding.kind == FindingKind::slow_cable)
    return fmt::format("Runs at {} instead of {}, which costs {}", actual, expected, loss);
  if (is_missing(finding) && finding.cable) return "Has failed, which costs " + loss;
  if (is_missing(finding)) {
    return fmt::format(
        "Has {} of the usual {}, which costs {}", finding.actual,
        detail::counted(static_cast<std::uint64_t>(finding.expected),
                        finding.kind == FindingKind::missing_adapter ? "adapter" : "cable"),
        loss);
  }
  if (finding.kind == FindingKind::oversubscribed)
    return fmt::format("{}:1, with {} down and {} up",
                       ratio_text(finding.expected / finding.actual), expected, actual);
  return fmt::format("Losing it would cut {} of {} hosts off from the rest",
                     finding.expected - finding.actual, finding.expected);
}

/// Findings of one kind. Places with the same detail share a paragraph.
std::string text_of_kind(const topology::Topology& fabric, std::span<const Finding> findings) {
  std::vector<std::pair<std::string, std::vector<std::string>>> paragraphs;
  std::size_t left_out = 0;
  for (const Finding& finding : findings) {
    const std::string detail = detail_of(fabric, finding);
    auto same =
        std::ranges::find_if(paragraphs, [&](const auto& each) { return each.first == detail; });
    if (same == paragraphs.end() && paragraphs.size() < max_details_listed)
      same = paragraphs.insert(same, {detail, {}});
    if (same == paragraphs.end() || same->second.size() == max_names_listed) {
      ++left_out;
    } else {
      same->second.push_back(places_of(fabric, finding).front());
    }
  }
  std::string text;
  for (const auto& [sentence, places] : paragraphs)
    text += wrapped(sentence + ":", "  ") + wrapped(detail::joined(places), "    ");
  if (left_out > 0)
    text +=
        fmt::format("  And {} more, which --format csv lists.\n", detail::with_commas(left_out));
  return text;
}

std::string heading_of(std::span<const Finding> findings) {
  std::uint64_t count = 0;
  for (const Finding& finding : findings) count += count_in(finding);
  const KindNames& names = names_of(findings.front().kind);
  return detail::counted(count, names.one, names.many);
}

std::vector<Finding> faults_met_by(const Setting& setting, const std::vector<Finding>& faults) {
  std::vector<Finding> met;
  for (std::size_t i = 0; met.empty() && i < std::max<std::size_t>(setting.jobs.size(), 1); ++i) {
    std::vector<topology::HostId> hosts;
    for (const auto [host, slot] : (i == 0 ? setting : setting.jobs[i].job).placement().locations) {
      if (slot == 0) hosts.push_back(host);
    }
    met = faults_among(setting.cluster().topology(), faults, hosts);
  }
  return met;
}

std::string faults_text(const topology::Topology& fabric, const std::vector<Finding>& faults) {
  constexpr std::size_t max_named = 3;
  std::vector<std::string> kinds;
  for (const std::span<const Finding> kind : runs_of(faults, &Finding::kind)) {
    std::vector<std::string> names;
    for (const Finding& fault : kind.first(std::min(kind.size(), max_named)))
      names.push_back(places_of(fabric, fault).front());
    kinds.push_back(fmt::format("{} ({}{})", heading_of(kind), detail::joined(names),
                                kind.size() > max_named ? ", ..." : ""));
  }
  return detail::listed(kinds);
}

}  // namespace

std::string faults_note(const std::vector<Setting>& settings) {
  std::map<const topology::Topology*, std::vector<Finding>> by_cluster;
  std::string note;
  std::vector<std::string> others;
  for (const Setting& setting : settings) {
    const topology::Topology& fabric = setting.cluster().topology();
    const auto [faults, is_new] = by_cluster.try_emplace(&fabric);
    if (is_new) faults->second = find_faults(fabric);
    if (faults->second.empty()) continue;
    const std::vector<Finding> met = faults_met_by(setting, faults->second);
    if (met.empty()) continue;
    if (!note.empty()) {
      others.push_back(name_in_sentence(setting));
      continue;
    }
    note = fmt::format(
        "{} part of the fabric has {}, which 'tutti audit' flags.",
        settings.size() == 1 ? "The job's" : "With " + name_in_sentence(setting) + ", the job's",
        faults_text(fabric, met));
  }
  if (others.empty()) return note;
  return fmt::format("{} There are also faults with {}.", note, detail::first_few(others));
}

std::vector<std::string> summary_of(const std::vector<Finding>& findings) {
  std::vector<std::string> headings;
  for (const std::span<const Finding> kind : runs_of(findings, &Finding::kind))
    headings.push_back(heading_of(kind));
  return headings;
}

Results results_of(const Cluster& cluster, const std::vector<Finding>& findings) {
  const topology::Topology& fabric = cluster.topology();
  Results results{.text = wrapped(detail::joined(summary_of(cluster))),
                  .header = {{"cluster", fields_of(cluster)}}};
  if (findings.empty()) {
    results.text += fabric.wired
                        ? "\nNothing is slow, missing or oversubscribed, and there is no single "
                          "point of failure.\n"
                        : "\nThis platform's routes do not form a graph of cables, so there is "
                          "nothing to audit.\n";
  }
  for (const std::span<const Finding> kind : runs_of(findings, &Finding::kind))
    results.text += "\n" + heading_of(kind) + "\n" + text_of_kind(fabric, kind);
  for (const Finding& finding : findings) {
    const std::vector<std::string> places = places_of(fabric, finding);
    results.rows.push_back({{"finding", names_of(finding.kind).field},
                            {"where", List(places.begin(), places.end())},
                            {"detail", detail_of(fabric, finding)},
                            {"count", count_in(finding)},
                            {"cost", Fraction{finding.cost}}});
  }
  return results;
}

}  // namespace tutti::scenarios
