#pragma once

#include <tutti/study.hpp>

namespace tutti::scenarios {

/// Why a case was skipped and what to do about it, with no full stop at the end.
std::string reason_of(const Skip& skip);

}  // namespace tutti::scenarios
