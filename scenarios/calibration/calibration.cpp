#include "scenarios/calibration/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "algorithms/support/text.hpp"
#include "scenarios/output/words.hpp"
#include "scenarios/report/page.hpp"
#include "scenarios/study/answer.hpp"
#include "sim/topology/load.hpp"
#include "sim/topology/topology.hpp"

namespace tutti::scenarios {
namespace {

// A goodput this far above the line rate may still be the error of measuring.
constexpr double measuring_error = 0.03;

std::string text_of(Seconds time) { return fmt::format("{:.1f}ns", time.value * 1e9); }
std::string text_of(Bandwidth rate) { return fmt::format("{:.6g}MB/s", rate.value / 1e6); }

// A cluster's keys while they are being filled in.
class Description {
 public:
  Description(const Probes& probes, const std::optional<Cluster>& base) : probes_(probes) {
    if (base) {
      keys_ = base->topology().description;
      // The new file may lie in another folder.
      for (const char* key : {"path", "routes"}) {
        if (const yaml::Node* node = keys_.find(key))
          set(key, std::filesystem::absolute(node->path()).string());
      }
    } else {
      set("kind", "switch");
      set("hosts", std::to_string(probes.host_count));
    }
    if (!probes.between_hosts) {
      without_network(base.has_value());
    } else if (base) {
      fit_network(*base);
    } else {
      one_switch();
    }
    fit_host();
  }

  const yaml::Node& keys() const { return keys_; }
  const Row& fitted() const { return fitted_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void set(std::string_view key, std::string text) {
    keys_.set(key, {yaml::Node::Kind::scalar, std::move(text), "calibration"});
  }

  template <class Quantity>
  void fit(std::string key, Quantity value) {
    set(key, text_of(value));
    fitted_.push_back({std::move(key), value});
  }

  // The model has one overhead, and the network's matters more.
  Seconds overhead() const {
    return (probes_.between_hosts ? probes_.between_hosts : probes_.within_host)->overhead;
  }

  Seconds latency_of(const PathProbe& path) const {
    return std::max(Seconds{}, path.one_way.start - (2 * overhead()));
  }

  void without_network(bool has_base) {
    if (!has_base) set("bandwidth", text_of(probes_.within_host->one_way.rate));
    notes_.push_back(
        fmt::format("All ranks were on one host, so no link was measured. To predict such a job, "
                    "add --ranks-per-host {}.",
                    probes_.hosts.size()));
  }

  void one_switch() {
    fit("bandwidth", probes_.between_hosts->one_way.rate);
    fit("latency", 0.5 * latency_of(*probes_.between_hosts));
    if (probes_.host_count > 2) {
      notes_.emplace_back(
          "Switches and uplinks are not discovered, so all hosts hang on one switch; --cluster "
          "calibrates a description of them.");
    }
  }

  std::vector<topology::LinkId> measured_route(const Cluster& base) {
    const topology::Topology& topology = base.topology();
    const auto host_of = [&](Rank rank) {
      return static_cast<topology::HostId>(std::ranges::find(topology.names, probes_.hosts[rank]) -
                                           topology.names.begin());
    };
    topology::HostId from = host_of(probes_.between_hosts->from);
    topology::HostId to = host_of(probes_.between_hosts->to);
    if (from >= topology.hosts || to >= topology.hosts || from == to) {
      if (topology.hosts < 2)
        throw InputError("--cluster: it has one host, but the job has several");
      from = 0;
      to = 1;
      notes_.push_back(fmt::format(
          "The cluster does not name the measured hosts, so they were taken to lie like {} and {}.",
          topology.names[from], topology.names[to]));
    }
    std::vector<topology::LinkId> links;
    topology::route(base, {from}, {to}, links);
    return links;
  }

  void fit_network(const Cluster& base) {
    const std::vector<topology::LinkId> links = measured_route(base);
    Bandwidth line_rate{std::numeric_limits<double>::infinity()};
    for (const topology::LinkId link : links) {
      line_rate = std::min(line_rate, base.topology().cables[link / 2].bandwidth);
    }
    const Bandwidth goodput = probes_.between_hosts->one_way.rate;
    const double efficiency = std::min(1.0, goodput / line_rate);
    set("efficiency", fmt::format("{:.4g}", efficiency));
    fitted_.push_back({"efficiency", Fraction{efficiency}});
    fit("latency", (1.0 / static_cast<double>(links.size())) * latency_of(*probes_.between_hosts));
    if (goodput > (1 + measuring_error) * line_rate) {
      notes_.push_back(
          fmt::format("The job reached {}, but the cluster gives that path only {}. Correct its "
                      "bandwidth, and calibrate again.",
                      to_string_in_bits(goodput), to_string_in_bits(line_rate)));
    }
  }

  void fit_host() {
    fit("host.overhead", overhead());
    fit("host.reduce_rate", probes_.reduction.rate);
    if (!probes_.within_host) {
      fit("host.copy_rate", probes_.copy.rate);
      notes_.emplace_back("No two ranks shared a host, so messages within one were not measured.");
      return;
    }
    // In the model this rate also carries a rank's messages within its host.
    const Bandwidth one_message = probes_.within_host->one_way.rate;
    fit("host.copy_rate", one_message);
    fit("host.memory_bandwidth", std::max(one_message, probes_.whole_host->rate));
    fit("host.memory_latency", latency_of(*probes_.within_host));
  }

  const Probes& probes_;
  yaml::Node keys_;
  Row fitted_;
  std::vector<std::string> notes_;
};

Row row_of(std::string_view name, const Fit& fit, const PathProbe* path = nullptr) {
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

std::vector<Row> rows_of(const Probes& probes) {
  std::vector<Row> rows;
  if (const auto& path = probes.between_hosts)
    rows.push_back(row_of("between-hosts", path->one_way, &*path));
  if (const auto& path = probes.within_host)
    rows.push_back(row_of("within-host", path->one_way, &*path));
  if (probes.whole_host) rows.push_back(row_of("whole-host", *probes.whole_host));
  rows.push_back(row_of("reduction", probes.reduction));
  rows.push_back(row_of("copy", probes.copy));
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

Calibration calibrate(const Probes& probes, const std::optional<Cluster>& base,
                      const std::string& transport) {
  const Description description{probes, base};
  const Cluster cluster = topology::load_cluster(description.keys());
  Results results{
      .header = {{"cluster", fields_of(cluster)},
                 {"transport", transport},
                 {"fitted", description.fitted()},
                 {"notes", List(description.notes().begin(), description.notes().end())}},
      .rows = rows_of(probes)};

  Page page{.title = "", .notes = description.notes()};
  Section& section = page.sections.emplace_back();
  section.title =
      fmt::format("Calibration, {} on {}, transport {}", counted(probes.hosts.size(), "rank"),
                  counted(probes.host_count, "host"), transport);
  section.answer =
      table_of(results.rows, {"probe", "bandwidth", "latency", "overhead", "largest_bytes",
                              "mean_error", "worst_error", "bulk_error"});
  section.findings.emplace_back(
      "The errors are those of a straight line, latency + bytes / bandwidth, against the times "
      "measured at all sizes. The bulk error is the worst from 64 KiB up.");
  std::vector<std::string> assumed;
  for (const auto& [key, value] : cluster.topology().assumed) assumed.push_back(key + "=" + value);
  if (!assumed.empty()) page.notes.push_back("Not measured, and assumed: " + listed(assumed) + ".");

  results.text = std::string{detail::trim(to_text(page))} + "\n";
  return {as_comment(results.text) + "version: 1\ncluster:\n" + as_yaml(description.keys(), "  "),
          results};
}

}  // namespace tutti::scenarios
