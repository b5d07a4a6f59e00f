// Pieces of sentences.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::scenarios {

/// `1 rank`, `1,024 ranks`
std::string counted(std::uint64_t count, std::string_view noun);
/// `a, b and c`
std::string listed(const std::vector<std::string>& items);
/// `1.25×`, `12.5×`, `125×`
std::string times(double ratio);
/// `63%`
std::string percent(double fraction);
/// Quoted only if a shell needs it: after `$(...)`, needless quotes would stay in the word.
std::string as_shell_word(const std::string& word);

/// Appends `item` unless the list has it.
void add_once(std::vector<std::string>& list, std::string_view item);

}  // namespace tutti::scenarios
