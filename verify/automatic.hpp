#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::verify {

/// `auto` as an algorithm: it runs what selection picks for each call.
const Algorithm& automatic(Collective collective);

}  // namespace tutti::verify
