// The JSON of `tutti bench`, of `tutti validate`, and of nccl-tests with -J.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/nccl_run.hpp"
#include "scenarios/spec/logs/readers.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t max_flow_repeats = 1'000'000;

// The fields of an object. Each function throws InputError if its field is missing or of another
// type.
class JsonFields {
 public:
  explicit JsonFields(const Json& object) : object_(object) {
    if (!object.is_object()) throw InputError("expected an object");
  }

  bool has(const char* name) const { return object_.contains(name) && !object_[name].is_null(); }

  const Json& field(const char* name) const {
    if (!has(name)) throw InputError(fmt::format("the field '{}' is missing", name));
    return object_[name];
  }

  const Json& list(const char* name) const {
    if (!field(name).is_array()) throw InputError(fmt::format("'{}' must be a list", name));
    return field(name);
  }

  std::string required(const char* name) const {
    if (!field(name).is_string()) throw InputError(fmt::format("'{}' must be a string", name));
    return field(name).get<std::string>();
  }

  std::optional<std::string> text(const char* name) const {
    return has(name) ? std::optional{required(name)} : std::nullopt;
  }

  std::uint64_t count(const char* name, std::uint64_t least, std::uint64_t most,
                      std::optional<std::uint64_t> otherwise = {}) const {
    if (otherwise && !has(name)) return *otherwise;
    const Json& value = field(name);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() < least ||
        value.get<std::uint64_t>() > most) {
      throw InputError(fmt::format("'{}' must be a whole number from {} to {}", name, least, most));
    }
    return value.get<std::uint64_t>();
  }

  /// NaN if it is missing.
  double number(const char* name) const {
    if (!has(name) || field(name) == "nan") return std::nan("");
    if (!field(name).is_number()) throw InputError(fmt::format("'{}' must be a number", name));
    return field(name).get<double>();
  }

  double positive(const char* name) const {
    const Json& value = field(name);
    if (!value.is_number() || value.get<double>() < 1e-15 || value.get<double>() > 1e18)
      throw InputError(fmt::format("'{}' must be a number above 0", name));
    return value.get<double>();
  }

 private:
  const Json& object_;
};

class RowReader : JsonFields {
 public:
  using JsonFields::JsonFields;

  Measured read() const {
    if (count("wrong", 0, UINT64_MAX, 0) > 0) throw InputError("the run gave wrong results");
    Measured measured = has("pattern") ? read_bisection() : read_collective();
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
    const bool compared = has("measured_seconds");
    const std::string algorithm = required("algorithm");
    return {.key = key_of(call, algorithm, ranks(), {count("bytes", 0, max_measured_bytes)}),
            .seconds = {positive(compared ? "measured_seconds" : "seconds")},
            // What a row of `nccl` chose is a prediction, and not what ran.
            .chosen = algorithm == "auto" ? text("chosen").value_or("") : "",
            .back_to_back = count("iters", 0, UINT64_MAX, 1) > 1 &&
                            !(has("separate") && field("separate") == true)};
  }

  Measured read_bisection() const {
    const CaseKey key{.pattern = parse_traffic_pattern(required("pattern")),
                      .ranks = ranks(),
                      .size = {count("bytes", 1, max_measured_bytes / max_flow_repeats)},
                      .reps = count("reps", 1, max_flow_repeats, 1),
                      .rounds = count("rounds", 1, max_flow_repeats)};
    const Bandwidth ebb{positive(has("measured_ebb") ? "measured_ebb" : "ebb")};
    return {key, Bytes{key.size.value * key.reps} / ebb};
  }

  Rank ranks() const { return static_cast<Rank>(count("ranks", 1, topology::max_ranks)); }
};

std::string row_place(const std::string& file, std::size_t number) {
  return fmt::format("{}: row {}", file, number);
}

void read_tutti_rows(const Json& document, const std::string& file, Measurements& into) {
  if (!document.contains("rows") || !document["rows"].is_array())
    detail::fail_at(file, "the file has no list 'rows', which 'tutti bench --format json' writes");
  if (!document.contains("schema") || document["schema"] != 1)
    detail::fail_at(file, "the file's 'schema' is not 1, the only version that this tutti reads");
  std::size_t number = 0;
  for (const Json& row : document["rows"]) {
    detail::at_place(row_place(file, ++number), [&] {
      check_measurement_count(into.cases.size() + 1);
      if (!row.contains("skipped")) into.cases.push_back(RowReader{row}.read());
    });
  }
}

NcclRow nccl_row_in(const JsonFields& fields, const std::string& place) {
  const std::optional<Type> type = nccl_type(fields.required("type"));
  if (!type) throw InputError(fmt::format("unknown type '{:.40}'", fields.required("type")));
  NcclRow row{place, fields.count("size", 0, UINT64_MAX), fields.count("count", 0, UINT64_MAX),
              *type, fields.required("redop")};
  if (const std::string root = fields.required("root"); detail::trim(root) != "-1")
    row.root = static_cast<double>(detail::parse_count(root));
  for (const char* name : {"out_of_place", "in_place"}) {
    if (!fields.has(name)) continue;
    const JsonFields timing{fields.field(name)};
    if (timing.has("cpu_time")) refuse_launch_times();
    row.timings.push_back({timing.positive("time"), timing.number("alg_bw"),
                           timing.number("bus_bw"), timing.number("nwrong")});
  }
  if (row.timings.empty()) throw InputError("the field 'in_place' is missing");
  return row;
}

// nccl-tests lists only the first of the GPUs that a process drives.
NcclRun nccl_run_in(const JsonFields& document) {
  NcclRun run;
  const Json& args = document.list("args");
  if (!args.empty() && args[0].is_string() &&
      args[0].get<std::string>().find("_perf") != std::string::npos)
    run.program = args[0].get<std::string>();
  const JsonFields config{document.field("config")};
  const std::uint64_t per_process =
      config.count("nthreads", 1, 64, 1) * config.count("ngpus", 1, 64, 1);
  for (const Json& entry : config.list("devices")) {
    const JsonFields device{entry};
    const std::uint64_t first = device.count("rank", 0, topology::max_ranks);
    for (std::uint64_t i = 0; i < per_process && first % per_process == 0; ++i)
      run.add_rank(first + i, device.count("group", 0, UINT64_MAX, 0), device.required("hostname"));
  }
  return run;
}

void read_nccl_results(const Json& document, const std::string& file, const LogFacts& facts,
                       Measurements& into) {
  NcclRun run = detail::at_place(file, [&] { return nccl_run_in(JsonFields{document}); });
  for (const Json& row : document["results"]) {
    const std::string place = row_place(file, run.rows.size() + 1);
    run.rows.push_back(
        detail::at_place(place, [&] { return nccl_row_in(JsonFields{row}, place); }));
  }
  add_nccl_run(run, facts, into);
}

// The text from its first object on, without the prefixes of its lines. Blank lines stand for what
// comes before, so that errors have the file's line numbers. Empty if there is no object.
std::string json_in(const topology::Source& source) {
  std::optional<LinePrefix> prefix;
  std::string json;
  std::size_t lines = 1;
  source.for_each_numbered_line([&](std::string_view written, std::size_t number) {
    const std::string line = without_escapes(written);
    if (!prefix) {
      const std::size_t brace = line.find('{');
      if (brace == std::string::npos) return true;
      const std::string_view rest = detail::trim(std::string_view{line}.substr(brace + 1));
      if (!rest.empty() && !rest.starts_with('"') && brace > 0) return true;
      prefix.emplace(std::string_view{line}.substr(0, brace));
    }
    json.append(number - std::exchange(lines, number), '\n') += prefix->removed_from(line);
    return true;
  });
  return json;
}

}  // namespace

bool read_json(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  const std::string file = source.path.string();
  const std::string json = json_in(source);
  std::istringstream stream{json};
  // Runs that were appended to one file are one object each, and messages may follow each.
  while (!(stream >> std::ws).eof()) {
    if (stream.peek() != '{') {
      stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      continue;
    }
    Json document;
    try {
      stream >> document;
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      detail::fail_at(file, fmt::format("this is not the JSON that 'tutti bench --format json' or "
                                        "nccl-tests writes: {}",
                                        what.substr(what.find(']') + 2, 200)));
    }
    if (document.contains("results") && document["results"].is_array()) {
      read_nccl_results(document, file, facts, into);
    } else {
      read_tutti_rows(document, file, into);
    }
  }
  return !json.empty();
}

}  // namespace tutti::scenarios
