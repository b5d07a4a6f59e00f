// Fitted values as a cluster file, a table and fields.
#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "algorithms/base/text.hpp"
#include "scenarios/present/calibration/calibration.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/runs.hpp"
#include "scenarios/present/format/words.hpp"
#include "sim/formats/load.hpp"

namespace tutti::scenarios {
namespace {

using Unit = Unknown::Unit;
using Curve = std::span<const FittedValue>;

std::string text_in_file(const FittedValue& fitted) {
  if (fitted.unit == Unit::time) return fmt::format("{:.5g}us", fitted.value * 1e6);
  if (fitted.unit == Unit::rate) return fmt::format("{:.6g}MB/s", fitted.value / 1e6);
  return fmt::format("{:.4g}", fitted.value);
}

Value quantity_of(const FittedValue& fitted) {
  if (fitted.unit == Unit::time) return Seconds{fitted.value};
  if (fitted.unit == Unit::rate) return Bandwidth{fitted.value};
  return Fraction{fitted.value};
}

void set_curve(yaml::Node& keys, Curve curve) {
  if (curve.size() == 1) return set_key(keys, curve.front().key, text_in_file(curve.front()));
  yaml::Node knots;
  for (const FittedValue& knot : curve) {
    set_key(knots, detail::exactly(knot.knot.value_or(Bytes{})), text_in_file(knot));
  }
  keys.set(curve.front().key, knots);
}

// `host.overhead`, or `host.overhead at 8 B and 1 MiB`; nothing if all of it is determined.
std::string undetermined_part(Curve curve) {
  std::vector<std::string> sizes;
  for (const FittedValue& knot : curve) {
    if (!knot.determined) sizes.push_back(to_string(knot.knot.value_or(Bytes{})));
  }
  if (sizes.empty()) return "";
  return curve.front().key + (sizes.size() == curve.size() ? "" : " at " + detail::listed(sizes));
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

void set_key(yaml::Node& keys, std::string_view key, std::string text) {
  keys.set(key, {yaml::Node::Kind::scalar, std::move(text), "calibration"});
}

CalibrationAnswer answer_with_values(yaml::Node keys, const std::vector<FittedValue>& values,
                                     Page page, Results results) {
  // The new file may lie in another folder.
  for (const char* key : {"path", "routes"}) {
    if (const yaml::Node* node = keys.find(key))
      set_key(keys, key, std::filesystem::absolute(node->path()).string());
  }
  Row fitted;
  std::vector<std::string> undetermined;
  for (const Curve curve : runs_of(values, &FittedValue::key)) {
    set_curve(keys, curve);
    // One figure stands for a curve: the time of a short message, or the rate of a long one.
    fitted.push_back(
        {curve.front().key,
         quantity_of(curve.front().unit == Unit::time ? curve.front() : curve.back())});
    if (std::string part = undetermined_part(curve); !part.empty())
      undetermined.push_back(std::move(part));
  }
  List details;
  Table table{{"key", "at", "value", "within", ""}};
  for (const FittedValue& each : values) {
    details.emplace_back(Row{{"key", each.key},
                             {"bytes", value_or_null(each.knot)},
                             {"value", quantity_of(each)},
                             {"within", each.uncertainty},
                             {"determined", each.determined}});
    table.lines.push_back({each.key, each.knot ? to_string(*each.knot) : "",
                           to_text(quantity_of(each)), times(each.uncertainty),
                           each.determined ? "" : "not determined"});
  }

  const Cluster cluster = topology::load_cluster(keys).cluster;
  results.header.insert(results.header.begin(), {"cluster", fields_of(cluster)});
  append(results.header, {{"fitted", fitted},
                          {"notes", List(page.notes.begin(), page.notes.end())},
                          {"values", details},
                          {"undetermined", List(undetermined.begin(), undetermined.end())}});
  if (!undetermined.empty()) {
    page.notes.push_back(
        "Not determined by the data, since other values would fit about as well: " +
        detail::joined(undetermined, "; ") + ".");
  }
  std::vector<std::string> assumed;
  for (const auto& [key, value] : cluster.topology().assumed)
    assumed.push_back(fmt::format("{}={}", key, value));
  if (!assumed.empty())
    page.notes.push_back("Not measured, and assumed: " + detail::listed(assumed) + ".");

  const std::string comment = as_comment(std::string{detail::trim(to_text(page))} + "\n");
  page.sections.front().exhibits.push_back(
      {"Fitted values; 'within' is one standard deviation, as a factor", table});
  results.text = std::string{detail::trim(to_text(page))} + "\n";
  return {comment + yaml::to_document("cluster", std::move(keys)), std::move(results)};
}

}  // namespace tutti::scenarios
