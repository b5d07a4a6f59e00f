#include "scenarios/spec/workload/fault.hpp"

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {

FaultAt::FaultAt(Path where, std::string why)
    : InputError(detail::joined(where, ".") + ": " + why),
      path(std::move(where)),
      reason(std::move(why)) {}

}  // namespace tutti::scenarios
