// What TUTTI_LOG shows of a rank's calls, over any endpoint.
#pragma once

#include <map>

#include "algorithms/runtime/operation.hpp"

namespace tutti::detail {

class CallReport {
 public:
  CallReport(Endpoint& endpoint, bool logs_each_call)
      : endpoint_(endpoint), logs_each_call_(logs_each_call) {}

  /// `detail` follows the call's description in the log, as in `by ring`.
  void add(const Signature& signature, std::string_view detail);

  /// Logs how many calls of each kind there were since the last summary, if there were any.
  void log_summary() noexcept;

 private:
  Endpoint& endpoint_;
  bool logs_each_call_;
  std::map<std::string_view, std::uint64_t> counts_;
};

}  // namespace tutti::detail
