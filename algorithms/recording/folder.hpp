// The folder of a recording. It has the ranks' journals while the job runs, and then the archive.
#pragma once

#include <filesystem>
#include <tutti/slice.hpp>

namespace tutti::recording {

inline std::filesystem::path journals_in(const std::filesystem::path& folder) {
  return folder / "journals";
}

/// Makes the folder, and removes any earlier recording from it, but no other file. Throws
/// InputError if that cannot be done, or if a job is recording there.
void prepare_folder(const std::filesystem::path& folder);

/// For a rank that has closed its journal. The last one to call it writes the archive.
void archive_if_all_closed(const std::filesystem::path& folder, Rank ranks);

/// Writes the archive of a job that ended without doing so, if the folder has its journals. Throws
/// InputError if the job still runs, or if a journal is missing or damaged.
void archive_what_is_left(const std::filesystem::path& folder);

}  // namespace tutti::recording
