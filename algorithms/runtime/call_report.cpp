#include "algorithms/runtime/call_report.hpp"

#include <fmt/core.h>

#include "algorithms/runtime/endpoint.hpp"

namespace tutti::detail {

void CallReport::add(const Signature& signature, std::string_view detail) {
  ++counts_[signature.is_message() ? "messages" : name_of(signature.collective)];
  if (logs_each_call_) endpoint_.log(fmt::format("{} {}", describe(signature), detail));
}

void CallReport::log_summary() noexcept {
  if (counts_.empty()) return;
  std::string line = "calls:";
  for (const auto& [name, count] : std::exchange(counts_, {}))
    line += fmt::format(" {}={}", name, count);
  endpoint_.log(line);
}

}  // namespace tutti::detail
