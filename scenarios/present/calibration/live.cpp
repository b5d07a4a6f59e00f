#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/calibration/calibration.hpp"

namespace tutti::scenarios {
namespace {

std::vector<std::string> calibration_notes(const Probes& probes,
                                           const LiveCalibration& calibration) {
  std::vector<std::string> notes;
  if (!probes.between_hosts) {
    notes.push_back(
        fmt::format("All ranks were on one host, so no link was measured. To predict such a job, "
                    "add --ranks-per-host {}.",
                    probes.hosts.size()));
  }
  if (calibration.bandwidth && probes.host_count > 2) {
    notes.emplace_back(
        "Calibration does not discover switches and uplinks, so the model has all hosts on one "
        "switch. To calibrate your real topology, describe it with --cluster.");
  }
  if (const auto& hosts = calibration.stand_ins) {
    notes.push_back(
        fmt::format("The cluster does not name the measured hosts, so they were assumed to be "
                    "placed like {} and {}.",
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
    notes.emplace_back("No two ranks shared a host, so messages inside a host were not measured.");
  return notes;
}

Row probe_row(std::string_view name, const TimeLine& line, const std::vector<Seconds>& predicted,
              const PathProbe* path) {
  Row row{{"probe", name}, {"bandwidth", line.rate}};
  if (path != nullptr)
    append(row, {{"latency", line.start},
                 {"overhead", path->overhead},
                 {"between", List{path->from, path->to}}});
  List samples;
  double sum = 0;
  double worst = 0;
  double worst_in_bulk = 0;
  for (std::size_t i = 0; i < line.samples.size(); ++i) {
    const Sample& sample = line.samples[i];
    samples.emplace_back(
        Row{{"bytes", sample.size}, {"seconds", sample.seconds}, {"fitted_seconds", predicted[i]}});
    const double error = std::abs((predicted[i] / sample.seconds) - 1);
    sum += error;
    worst = std::max(worst, error);
    if (sample.size >= std::min(bulk_size, line.samples.back().size))
      worst_in_bulk = std::max(worst_in_bulk, error);
  }
  append(row, {{"largest_bytes", line.samples.back().size},
               {"mean_error", Fraction{sum / static_cast<double>(samples.size())}},
               {"worst_error", Fraction{worst}},
               {"bulk_error", Fraction{worst_in_bulk}},
               {"samples", samples}});
  return row;
}

std::vector<Row> probe_rows(const Probes& probes, const LiveCalibration& calibration) {
  std::vector<Row> rows;
  const auto add = [&](std::string_view name, const TimeLine& line,
                       const PathProbe* path = nullptr) {
    rows.push_back(probe_row(name, line, calibration.predicted.at(&line), path));
  };
  if (const auto& path = probes.between_hosts) add("between-hosts", path->one_way, &*path);
  if (const auto& path = probes.within_host) add("within-host", path->one_way, &*path);
  if (probes.whole_host) add("whole-host", *probes.whole_host);
  add("reduction", probes.reduction);
  add("copy", probes.copy);
  return rows;
}

}  // namespace

CalibrationAnswer answer_of(const Probes& probes, const LiveCalibration& calibration,
                            const yaml::Node* base, const std::string& transport) {
  yaml::Node keys = base != nullptr ? *base : yaml::Node{};
  std::vector<FittedValue> values = calibration.fit.values;
  if (const auto& bandwidth = calibration.bandwidth) {
    set_key(keys, "kind", "switch");
    set_key(keys, "hosts", std::to_string(probes.host_count));
    set_key(keys, "bandwidth", fmt::format("{:.6g}MB/s", bandwidth->value / 1e6));
    for (FittedValue& each : values) {
      if (each.key == "efficiency")
        each = {"bandwidth",      Unknown::Unit::rate, {}, each.value * bandwidth->value,
                each.uncertainty, each.determined};
    }
  }
  Results results{.header = {{"transport", transport}}, .rows = probe_rows(probes, calibration)};
  Page page{.title = "", .notes = calibration_notes(probes, calibration)};
  page.sections.push_back(
      {.title = fmt::format("Calibration, {} on {}, transport {}",
                            detail::counted(probes.hosts.size(), "rank"),
                            detail::counted(probes.host_count, "host"), transport),
       .answer =
           table_of(results.rows, {"probe", "bandwidth", "latency", "overhead", "largest_bytes",
                                   "mean_error", "worst_error", "bulk_error"}),
       .findings = {"The errors compare the fitted cluster with the measured times at all sizes. "
                    "The bulk error is the worst from 64 KiB up."}});
  List calls;
  double errors = 0;
  for (const auto& [call, predicted] : calibration.calls) {
    errors += std::abs((predicted.value / call->seconds) - 1);
    calls.emplace_back(Row{{"collective", name_of(call->collective)},
                           {"algorithm", call->algorithm},
                           {"bytes", Bytes{call->bytes}},
                           {"seconds", Seconds{call->seconds}},
                           {"fitted_seconds", predicted}});
  }
  results.header.push_back({"calls", calls});
  if (!calls.empty()) {
    page.sections.back().findings.push_back(fmt::format(
        "On {} between two ranks, which have the most weight in the fit, the mean error is {}.",
        detail::counted(calls.size(), "collective"),
        to_text(Fraction{errors / static_cast<double>(calls.size())})));
  }
  return answer_with_values(std::move(keys), values, std::move(page), std::move(results));
}

}  // namespace tutti::scenarios
