#pragma once

#include <string>
#include <string_view>

namespace tutti::scenarios {

/// BLAKE2b, as 64 hexadecimal digits.
std::string strong_digest(std::string_view bytes);

/// Identifies the build of the program or library that holds this address. It uses the linker's
/// build id, which stays that of the running code if the file is replaced, or else a digest of
/// the file. Throws InputError if there is neither.
std::string build_of(const void* address);

/// The same for all the libraries that compute a prediction or a proof.
const std::string& build_of_tutti();

}  // namespace tutti::scenarios
