#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tutti::topology {

inline constexpr std::size_t max_name_length = 255;

/// Slurm's lists of names: `a,n[01-03,7]r[1-2]`, with commas or blanks between them. A backslash
/// takes the next character as it is. Throws InputError, also if there are more names than a
/// cluster may have hosts.
std::vector<std::string> expand_hostlist(std::string_view list);
/// The same for names that may have blanks in them.
std::vector<std::string> expand_comma_list(std::string_view list);

/// A short list that expands to these names, in their order.
std::string compress_hostlist(const std::vector<std::string>& names);

/// The list that expands to this one name.
std::string escape_for_hostlist(std::string_view name);

}  // namespace tutti::topology
