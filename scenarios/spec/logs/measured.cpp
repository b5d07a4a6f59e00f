#include "scenarios/spec/logs/measured.hpp"

#include <fmt/core.h>

#include <tutti/algorithm.hpp>
#include <utility>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::scenarios {
namespace {

// `Ring: Segment = 4KiB` and `ring:segment=4KiB` are one algorithm.
std::string usual_spelling(const Choice& choice) {
  std::string text = choice.algorithm().name;
  const std::string_view written = choice.text();
  const std::size_t colon = written.find(':');
  if (colon == std::string_view::npos) return text;
  char separator = ':';
  for (const std::string_view setting : detail::split(written.substr(colon + 1), ',')) {
    if (setting.empty()) continue;
    const std::size_t equals = setting.find('=');
    text += fmt::format("{}{}={}", std::exchange(separator, ','),
                        detail::to_lower(detail::trim(setting.substr(0, equals))),
                        detail::trim(setting.substr(equals + 1)));
  }
  return text;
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

Measured& Measurements::add(const CollectiveStudy& call, const std::string& algorithm, Rank ranks,
                            Bytes size, Seconds time) {
  if (size.value > max_measured_bytes)
    throw InputError(
        fmt::format("the size is above the limit of {}", to_string(Bytes{max_measured_bytes})));
  if (!(time.value >= 1e-15 && time.value <= 1e18)) throw InputError("the time must be above 0");
  check_measurement_count(cases.size() + 1);
  const sim::AlgorithmRequest request = sim::parse_algorithm(call.collective, algorithm);
  const auto* choice = std::get_if<Choice>(&request);
  const std::string name = choice != nullptr ? usual_spelling(*choice) : sim::text_of(request);
  const Bytes element{element_of(call.type, Op::none).size};
  const Bytes rounded{detail::count_for_size(call.collective, size, element, ranks) *
                      element.value};
  return cases.emplace_back(Measured{key_of(call, name, ranks, rounded), time});
}

Measured& Measurements::add(const CollectiveStudy& call, const LogFacts& facts, Rank ranks,
                            Bytes size, Seconds time) {
  if (facts.algorithm.empty())
    detail::add_once(
        notes, "Where a file names no algorithm, auto is assumed; --algorithm names another.");
  return add(call, facts.algorithm.empty() ? "auto" : facts.algorithm, ranks, size, time);
}

void Measurements::leave_out(std::string_view place, std::string_view why) {
  const std::string start = fmt::format("Rows were left out because {}; the first is at ", why);
  if (std::ranges::none_of(notes, [&](const std::string& note) { return note.starts_with(start); }))
    notes.push_back(fmt::format("{}{}.", start, place));
}

void Measurements::leave_out_benchmark(std::string_view name) {
  detail::add_once(
      notes, fmt::format("'{:.80}' is not one of tutti's collectives, and was left out.", name));
}

void check_measurement_count(std::size_t count) {
  if (count <= max_measurements) return;
  throw InputError(fmt::format("there are more measurements than the limit of {}",
                               detail::with_commas(max_measurements)));
}

CollectiveStudy mpi_call(Collective collective) {
  return {.collective = collective, .type = reduces(collective) ? Type::float32 : Type::uint8};
}

Bytes whole_vector(std::string_view block, Rank ranks) {
  return {std::min(detail::parse_count(block), (max_measured_bytes / ranks) + 1) * ranks};
}

}  // namespace tutti::scenarios
