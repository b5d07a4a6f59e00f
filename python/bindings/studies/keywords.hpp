// Keyword arguments as the command's flags, so that the two cannot drift apart.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "scenarios/spec/flags.hpp"

namespace tutti::python {

/// By a flag's key: one value, or a list.
using Keywords = std::map<std::string, std::variant<std::string, std::vector<std::string>>>;

/// Throws InputError, with the nearest spelling for a keyword that is no flag's.
void read_keywords(const scenarios::Flags& flags, const Keywords& keywords);

}  // namespace tutti::python
