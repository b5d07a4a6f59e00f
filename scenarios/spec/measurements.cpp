#include "scenarios/spec/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/checks.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t max_bytes = std::uint64_t{1} << 59;

// Under a launcher every line starts like `[0] `.
std::string without_labels(std::string_view text) {
  std::string plain;
  for (std::string_view line : detail::split(text, '\n')) {
    if (line.starts_with("[0]") && text.starts_with("[0]")) line.remove_prefix(3);
    plain.append(line) += '\n';
  }
  return plain;
}

class RowReader {
 public:
  explicit RowReader(const Json& row) : row_(row) {
    if (!row.is_object()) throw InputError("it is not an object");
  }

  Measured read() const {
    if (count("wrong", 0, UINT64_MAX, 0) > 0) throw InputError("the run gave wrong results");
    Measured measured = row_.contains("pattern") ? read_bisection() : read_collective();
    measured.placement = text("placement");
    measured.variant = text("variant");
    return measured;
  }

 private:
  Measured read_collective() const {
    const CollectiveStudy call{.collective = parse_collective(required("collective")),
                               .type = parse_type(text("type").value_or("float32")),
                               .op = parse_op(text("op").value_or("sum")),
                               .root = static_cast<Rank>(count("root", 0, ranks() - 1, 0))};
    const bool compared = row_.contains("measured_seconds");
    return {.key = key_of(call, required("algorithm"), ranks(), {count("bytes", 0, max_bytes)}),
            .seconds = {positive(compared ? "measured_seconds" : "seconds")},
            .chosen = text("chosen").value_or(""),
            .back_to_back = count("iters", 0, UINT64_MAX, 1) > 1 &&
                            !(row_.contains("separate") && row_["separate"] == true)};
  }

  Measured read_bisection() const {
    const CaseKey key{.pattern = parse_traffic_pattern(required("pattern")),
                      .ranks = ranks(),
                      .size = {count("bytes", 1, max_bytes / max_repeats)},
                      .reps = count("reps", 1, max_repeats, 1),
                      .rounds = count("rounds", 1, max_repeats)};
    const Bandwidth ebb{positive(row_.contains("measured_ebb") ? "measured_ebb" : "ebb")};
    return {key, Bytes{key.size.value * key.reps} / ebb};
  }

  Rank ranks() const { return static_cast<Rank>(count("ranks", 1, topology::max_ranks)); }

  const Json& field(const char* name) const {
    if (!row_.contains(name)) throw InputError(fmt::format("the field '{}' is missing", name));
    return row_[name];
  }

  std::string required(const char* name) const {
    if (!field(name).is_string()) throw InputError(fmt::format("'{}' must be a string", name));
    return field(name).get<std::string>();
  }

  std::optional<std::string> text(const char* name) const {
    return row_.contains(name) ? std::optional{required(name)} : std::nullopt;
  }

  std::uint64_t count(const char* name, std::uint64_t least, std::uint64_t most,
                      std::optional<std::uint64_t> otherwise = {}) const {
    if (otherwise && !row_.contains(name)) return *otherwise;
    const Json& value = field(name);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() < least ||
        value.get<std::uint64_t>() > most) {
      throw InputError(fmt::format("'{}' must be a whole number from {} to {}", name, least, most));
    }
    return value.get<std::uint64_t>();
  }

  double positive(const char* name) const {
    const Json& value = field(name);
    if (!value.is_number() || value.get<double>() < 1e-15 || value.get<double>() > 1e18) {
      throw InputError(fmt::format("'{}' must be a number above 0", name));
    }
    return value.get<double>();
  }

  const Json& row_;
};

Json parse(std::string_view text, const std::string& name) {
  try {
    return Json::parse(without_labels(text));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError(
        fmt::format("{}: this is not the JSON that 'tutti bench --format json' writes: {}", name,
                    what.substr(what.find(']') + 2, 200)));
  }
}

std::variant<CollectiveStudy, BisectionStudy> subject_for(const std::vector<const CaseKey*>& keys) {
  const CaseKey& first = *keys.front();
  std::vector<std::string> algorithms;
  std::vector<Bytes> sizes;
  for (const CaseKey* key : keys) {
    detail::add_once(algorithms, key->algorithm);
    detail::add_once(sizes, key->size);
  }
  if (first.collective)
    return CollectiveStudy{*first.collective, algorithms, sizes, first.type, first.op, first.root};
  return BisectionStudy{
      .patterns = {first.pattern}, .sizes = sizes, .rounds = first.rounds, .reps = first.reps};
}

}  // namespace

CaseKey key_of(const CollectiveStudy& study, std::string algorithm, Rank ranks, Bytes size) {
  return {.collective = study.collective,
          .algorithm = std::move(algorithm),
          .ranks = ranks,
          .size = size,
          .type = study.type,
          .op = reduces(study.collective) ? study.op : Op::sum,
          .root = has_root(study.collective) ? study.root : 0};
}

std::vector<Measured> read_measurements(std::string_view text, const std::string& name) {
  const Json document = parse(text, name);
  if (!document.is_object() || !document.contains("rows") || !document["rows"].is_array()) {
    throw InputError(name + ": it has no list of 'rows', as 'tutti bench --format json' writes");
  }
  if (!document.contains("schema") || document["schema"] != 1) {
    throw InputError(name + ": its 'schema' is not 1, which is the version that this tutti reads");
  }
  std::vector<Measured> measurements;
  std::size_t number = 0;
  for (const Json& row : document["rows"]) {
    ++number;
    try {
      if (!row.contains("skipped")) measurements.push_back(RowReader{row}.read());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: row {}: {}", name, number, error.what()));
    }
  }
  if (measurements.empty()) throw InputError(name + ": it holds no measurement");
  return measurements;
}

Scenario scenario_for(const std::vector<Measured>& measurements, const Cluster& cluster,
                      const JobOptions& job) {
  // Within a study, only the algorithm and the size vary.
  std::map<CaseKey, std::vector<const CaseKey*>> groups;
  for (const Measured& measured : measurements) {
    CaseKey group = measured.key;
    group.size = {};
    group.algorithm.clear();
    groups[group].push_back(&measured.key);
  }
  Scenario scenario;
  for (const auto& [group, keys] : groups) {
    JobOptions sized = job;
    if (sized.job.ranks == 0) sized.job.ranks = group.ranks;
    scenario.studies.push_back(study_of(subject_for(keys), cluster, sized));
  }
  return scenario;
}

}  // namespace tutti::scenarios
