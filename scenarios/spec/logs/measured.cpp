#include "scenarios/spec/logs/measured.hpp"

#include <fmt/core.h>

#include <tutti/algorithm.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "sim/model/nccl.hpp"

namespace tutti::scenarios {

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
  std::string name = "auto";
  if (const auto nccl = topology::NcclRequest::parse(algorithm)) {
    name = nccl->text();
  } else if (detail::to_lower(algorithm) != name) {
    name = Choice{call.collective, algorithm}.text();
  }
  const Bytes element{element_of(call.type, Op::none).size};
  const Bytes rounded{detail::count_for_size(call.collective, size, element, ranks) *
                      element.value};
  return cases.emplace_back(Measured{key_of(call, name, ranks, rounded), time});
}

Measured& Measurements::add(const CollectiveStudy& call, const LogFacts& facts, Rank ranks,
                            Bytes size, Seconds time) {
  if (facts.algorithm.empty())
    detail::add_once(
        notes,
        "Where a file names no algorithm, it is taken to be auto's; --algorithm names another.");
  return add(call, facts.algorithm.empty() ? "auto" : facts.algorithm, ranks, size, time);
}

}  // namespace tutti::scenarios
