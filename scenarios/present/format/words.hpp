// Pieces of sentences.
#pragma once

#include <string>
#include <tutti/units.hpp>

namespace tutti::scenarios {

/// `1.25`, `12.5`, `125`
std::string ratio_text(double ratio);
/// `1.25×`, `12.5×`, `125×`
std::string times(double ratio);
/// `1 MiB`, or `8 B to 2 KiB`
std::string range_text(Bytes first, Bytes last);
/// `at 1 MiB`, or `from 8 B to 2 KiB`
std::string at_sizes(Bytes first, Bytes last);
/// `63%`
std::string percent(double fraction);
/// `1,250,000`, or `12.5`
std::string cost_text(double cost);
/// `±0.4%`
std::string error_text(double fraction);
/// What a ± means, and how far the model itself has been from measurements.
std::string sampling_error_note(double largest);
/// Quoted only if a shell needs it: after `$(...)`, needless quotes would stay in the word.
std::string as_shell_word(const std::string& word);

}  // namespace tutti::scenarios
