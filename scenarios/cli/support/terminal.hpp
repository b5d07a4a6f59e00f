#pragma once

#include <string>

namespace tutti::scenarios {

/// Text for people, in the character set of the locale if the file is a terminal.
std::string for_terminal(int file, std::string text);

}  // namespace tutti::scenarios
