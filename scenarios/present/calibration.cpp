#include "scenarios/present/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/format/page.hpp"
#include "sim/formats/load.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

std::string text_of(Seconds time) { return fmt::format("{:.1f}ns", time.value * 1e9); }
std::string text_of(Bandwidth rate) { return fmt::format("{:.6g}MB/s", rate.value / 1e6); }
std::string text_of(Fraction part) { return fmt::format("{:.4g}", part.value); }

// A cluster's keys, with the fitted values in them.
struct FittedKeys {
  yaml::Node keys;
  Row fitted;

  void set(std::string_view key, std::string text) {
    keys.set(key, {yaml::Node::Kind::scalar, std::move(text), "calibration"});
  }
  template <class Quantity>
  void fit(const char* key, const std::optional<Quantity>& value) {
    if (!value) return;
    set(key, text_of(*value));
    fitted.push_back({key, *value});
  }
};

FittedKeys fitted_keys(const Probes& probes, const Calibration& calibration,
                       const yaml::Node* base) {
  FittedKeys description;
  if (base != nullptr) {
    description.keys = *base;
    // The new file may lie in another folder.
    for (const char* key : {"path", "routes"}) {
      if (const yaml::Node* node = base->find(key))
        description.set(key, std::filesystem::absolute(node->path()).string());
    }
  } else {
    description.set("kind", "switch");
    description.set("hosts", std::to_string(probes.host_count));
    // A cluster needs the key, although no job on one host uses it.
    if (!calibration.bandwidth) description.set("bandwidth", text_of(calibration.copy_rate));
  }
  description.fit("bandwidth", calibration.bandwidth);
  if (calibration.efficiency)
    description.fit<Fraction>("efficiency", Fraction{*calibration.efficiency});
  description.fit("latency", calibration.latency);
  description.fit<Seconds>("host.overhead", calibration.overhead);
  description.fit<Bandwidth>("host.reduce_rate", calibration.reduce_rate);
  description.fit<Bandwidth>("host.copy_rate", calibration.copy_rate);
  description.fit("host.memory_bandwidth", calibration.memory_bandwidth);
  description.fit("host.memory_latency", calibration.memory_latency);
  return description;
}

std::vector<std::string> calibration_notes(const Probes& probes, const Calibration& calibration) {
  std::vector<std::string> notes;
  if (!probes.between_hosts) {
    notes.push_back(
        fmt::format("All ranks were on one host, so no link was measured. To predict such a job, "
                    "add --ranks-per-host {}.",
                    probes.hosts.size()));
  }
  if (calibration.bandwidth && probes.host_count > 2) {
    notes.emplace_back(
        "Switches and uplinks are not discovered, so all hosts hang on one switch; --cluster "
        "calibrates a description of them.");
  }
  if (const auto& hosts = calibration.stand_ins) {
    notes.push_back(fmt::format(
        "The cluster does not name the measured hosts, so they were taken to lie like {} and {}.",
        hosts->first, hosts->second));
  }
  if (calibration.exceeded_line_rate) {
    notes.push_back(
        fmt::format("The job reached {}, but the cluster gives that path only {}. Correct its "
                    "bandwidth, and calibrate again.",
                    to_string_in_bits(probes.between_hosts->one_way.rate),
                    to_string_in_bits(*calibration.exceeded_line_rate)));
  }
  if (!probes.within_host)
    notes.emplace_back("No two ranks shared a host, so messages within one were not measured.");
  return notes;
}

Row probe_row(std::string_view name, const Fit& fit, const PathProbe* path = nullptr) {
  Row row{{"probe", name}, {"bandwidth", fit.rate}};
  if (path != nullptr) {
    append(row, {{"latency", fit.start},
                 {"overhead", path->overhead},
                 {"between", List{path->from, path->to}}});
  }
  List samples;
  for (const Sample& sample : fit.samples) {
    samples.emplace_back(Row{{"bytes", sample.size},
                             {"seconds", sample.seconds},
                             {"fitted_seconds", fit.at(sample.size)}});
  }
  append(row,
         {{"largest_bytes", fit.samples.back().size},
          {"mean_error", Fraction{fit.mean_error()}},
          {"worst_error", Fraction{fit.worst_error()}},
          {"bulk_error", Fraction{fit.worst_error(std::min(bulk_size, fit.samples.back().size))}},
          {"samples", samples}});
  return row;
}

std::vector<Row> probe_rows(const Probes& probes) {
  std::vector<Row> rows;
  if (const auto& path = probes.between_hosts)
    rows.push_back(probe_row("between-hosts", path->one_way, &*path));
  if (const auto& path = probes.within_host)
    rows.push_back(probe_row("within-host", path->one_way, &*path));
  if (probes.whole_host) rows.push_back(probe_row("whole-host", *probes.whole_host));
  rows.push_back(probe_row("reduction", probes.reduction));
  rows.push_back(probe_row("copy", probes.copy));
  return rows;
}

std::string as_yaml(const yaml::Node& map, const std::string& indent) {
  std::string text;
  for (const yaml::Node& entry : map.entries()) {
    text += indent + yaml::scalar(entry.key());
    text += entry.is_map() && !entry.entries().empty() ? ":\n" + as_yaml(entry, indent + "  ")
                                                       : ": " + entry.to_string() + "\n";
  }
  return text;
}

std::string as_comment(std::string_view text) {
  std::string comment;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    comment += fmt::format("#{}{}\n", end == 0 ? "" : " ", text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return comment;
}

}  // namespace

CalibrationAnswer answer_of(const Probes& probes, const Calibration& calibration,
                            const yaml::Node* base, const std::string& transport) {
  const FittedKeys description = fitted_keys(probes, calibration, base);
  const std::vector<std::string> notes = calibration_notes(probes, calibration);
  const Cluster cluster = topology::load_cluster(description.keys).cluster;
  Results results{.header = {{"cluster", fields_of(cluster)},
                             {"transport", transport},
                             {"fitted", description.fitted},
                             {"notes", List(notes.begin(), notes.end())}},
                  .rows = probe_rows(probes)};

  Page page{.title = "", .notes = notes};
  Section& section = page.sections.emplace_back();
  section.title = fmt::format("Calibration, {} on {}, transport {}",
                              detail::counted(probes.hosts.size(), "rank"),
                              detail::counted(probes.host_count, "host"), transport);
  section.answer =
      table_of(results.rows, {"probe", "bandwidth", "latency", "overhead", "largest_bytes",
                              "mean_error", "worst_error", "bulk_error"});
  section.findings.emplace_back(
      "The errors are those of a straight line, latency + bytes / bandwidth, against the times "
      "measured at all sizes. The bulk error is the worst from 64 KiB up.");
  std::vector<std::string> assumed;
  for (const auto& [key, value] : cluster.topology().assumed) assumed.push_back(key + "=" + value);
  if (!assumed.empty())
    page.notes.push_back("Not measured, and assumed: " + detail::listed(assumed) + ".");

  results.text = std::string{detail::trim(to_text(page))} + "\n";
  return {as_comment(results.text) + "version: 1\ncluster:\n" + as_yaml(description.keys, "  "),
          results};
}

}  // namespace tutti::scenarios
