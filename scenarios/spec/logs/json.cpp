#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t max_flow_repeats = 1'000'000;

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
    measured.ranks_per_host = static_cast<Rank>(count("ranks_per_host", 1, topology::max_ranks, 0));
    return measured;
  }

 private:
  Measured read_collective() const {
    const CollectiveStudy call{.collective = parse_collective(required("collective")),
                               .type = parse_type(text("type").value_or("float32")),
                               .op = parse_op(text("op").value_or("sum")),
                               .root = static_cast<Rank>(count("root", 0, ranks() - 1, 0))};
    const bool compared = row_.contains("measured_seconds");
    const std::string algorithm = required("algorithm");
    return {.key = key_of(call, algorithm, ranks(), {count("bytes", 0, max_measured_bytes)}),
            .seconds = {positive(compared ? "measured_seconds" : "seconds")},
            // What a row of `nccl` chose is a prediction, and not what ran.
            .chosen = algorithm == "auto" ? text("chosen").value_or("") : "",
            .back_to_back = count("iters", 0, UINT64_MAX, 1) > 1 &&
                            !(row_.contains("separate") && row_["separate"] == true)};
  }

  Measured read_bisection() const {
    const CaseKey key{.pattern = parse_traffic_pattern(required("pattern")),
                      .ranks = ranks(),
                      .size = {count("bytes", 1, max_measured_bytes / max_flow_repeats)},
                      .reps = count("reps", 1, max_flow_repeats, 1),
                      .rounds = count("rounds", 1, max_flow_repeats)};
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

}  // namespace

void read_json_rows(const topology::Source& source, Measurements& into) {
  const std::string name = source.path.string();
  const Json document = parse(source.text, name);
  if (!document.is_object() || !document.contains("rows") || !document["rows"].is_array()) {
    throw InputError(name + ": it has no list of 'rows', as 'tutti bench --format json' writes");
  }
  if (!document.contains("schema") || document["schema"] != 1) {
    throw InputError(name + ": its 'schema' is not 1, which is the version that this tutti reads");
  }

  std::size_t number = 0;
  for (const Json& row : document["rows"]) {
    ++number;
    try {
      if (!row.contains("skipped")) into.cases.push_back(RowReader{row}.read());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: row {}: {}", name, number, error.what()));
    }
  }
}

}  // namespace tutti::scenarios
