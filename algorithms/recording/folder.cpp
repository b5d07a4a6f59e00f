#include "algorithms/recording/folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <limits>
#include <map>
#include <tutti/error.hpp>

#include "algorithms/recording/archive.hpp"
#include "algorithms/recording/journal.hpp"

namespace tutti::recording {
namespace {

namespace fs = std::filesystem;

// The rank that writes the archive first moves the journals here, which only one rank can do.
fs::path claimed_journals_in(const fs::path& folder) { return folder / "journals.closed"; }

// The archive is written here, and then moved into place.
fs::path draft_in(const fs::path& journals) { return journals / "draft"; }

// Also removes the folder, unless it has other files.
void remove_files_of_ranks(const fs::path& folder, std::span<const std::string_view> extensions) {
  std::error_code ignored;
  std::vector<fs::path> own;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
    const fs::path& path = entry.path();
    if (path.stem().string().find_first_not_of("0123456789") == std::string::npos &&
        std::ranges::count(extensions, path.extension().string()) > 0)
      own.push_back(path);
  }
  for (const fs::path& path : own) fs::remove(path);
  rmdir(folder.c_str());
}

void remove_archive(const fs::path& folder) {
  fs::remove(folder / anchor_name);
  fs::remove(folder / "traces.def");
  remove_files_of_ranks(folder / "traces", std::to_array<std::string_view>({".evt", ".def"}));
}

void remove_journals(const fs::path& journals) {
  remove_archive(draft_in(journals));
  fs::remove(draft_in(journals));
  remove_files_of_ranks(journals, journal_extensions);
}

// No rank leaves a barrier before every rank has entered it, which bounds the offset of two clocks.
// Returns the middle of those bounds, or 0 if they include it: the ranks may then share a clock.
Time offset_to(std::span<const ClockSample> reference, std::span<const ClockSample> own) {
  Time least = std::numeric_limits<Time>::min();
  Time most = std::numeric_limits<Time>::max();
  for (std::size_t i = 0; i < std::min(reference.size(), own.size()); ++i) {
    least = std::max(least, reference[i].start - own[i].end);
    most = std::min(most, reference[i].end - own[i].start);
  }
  return least <= 0 && most >= 0 ? 0 : (least / 2) + (most / 2);
}

class JobJournals {
 public:
  explicit JobJournals(const fs::path& folder) {
    std::map<std::vector<Rank>, std::uint32_t> groups;
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> communicators;
    for (Rank rank = 0; rank == 0 || rank < journals_.front().ranks; ++rank) {
      JournalReader& journal = journals_.emplace_back(folder, rank);
      definitions.hosts.push_back(journal.host);
      ids_.emplace_back();
      for (auto& [members, identity] : journal.communicators) {
        const auto [group, is_new_group] = groups.try_emplace(members, groups.size());
        if (is_new_group) definitions.groups.push_back(members);
        const auto [known, is_new] =
            communicators.try_emplace({group->second, identity}, communicators.size());
        if (is_new) definitions.communicators.push_back(group->second);
        ids_.back().push_back(known->second);
        members = std::vector<Rank>{};  // or memory would grow with the square of the ranks
      }
    }
  }

  // Renumbers the communicators for the whole job, and converts times to rank 0's clock.
  void read_calls(Rank rank, const CallSink& take) const {
    const Time offset = offset_to(journals_.front().clock_samples, journals_[rank].clock_samples);
    journals_[rank].read_calls([&](std::span<Record> call) {
      for (Record& record : call) {
        record.start += offset;
        record.end += offset;
        record.communicator = ids_[rank][record.communicator];
      }
      take(call);
    });
  }

  Definitions definitions;

 private:
  std::vector<JournalReader> journals_;
  std::vector<std::vector<std::uint32_t>> ids_;  // by rank, the job's number of each communicator
};

// The anchor file comes last, so that an archive that has one is whole.
void write_archive(const fs::path& journals, const fs::path& folder) {
  const JobJournals job{journals};
  const fs::path draft = draft_in(journals);
  remove_archive(draft);
  otf2().write(draft, job.definitions,
               [&](Rank rank, const CallSink& take) { job.read_calls(rank, take); });
  fs::create_directory(folder / "traces");
  const std::vector<fs::path> files{fs::directory_iterator{draft / "traces"}, {}};
  for (const fs::path& file : files) fs::rename(file, folder / "traces" / file.filename());
  fs::rename(draft / "traces.def", folder / "traces.def");
  fs::rename(draft / anchor_name, folder / anchor_name);
  remove_journals(journals);
}

template <class Work>
void in_folder(const fs::path& folder, const Work& work) {
  try {
    work();
  } catch (const fs::filesystem_error& error) {
    throw InputError(
        fmt::format("cannot write a recording to {}: {}", folder.string(), error.code().message()));
  }
}

void refuse_running_job(const fs::path& folder) {
  if (has_open_journal(journals_in(folder)))
    throw InputError(fmt::format("a job is still recording to {}", folder.string()));
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  refuse_running_job(folder);
  in_folder(folder, [&] {
    fs::create_directories(folder);
    remove_archive(folder);
    remove_journals(journals_in(folder));
    remove_journals(claimed_journals_in(folder));
  });
}

void archive_if_all_closed(const fs::path& folder, Rank ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) {
    if (!is_journal_closed(journals_in(folder), rank)) return;
  }
  std::error_code taken;
  fs::rename(journals_in(folder), claimed_journals_in(folder), taken);
  if (!taken) in_folder(folder, [&] { write_archive(claimed_journals_in(folder), folder); });
}

void archive_what_is_left(const fs::path& folder) {
  std::error_code ignored;
  if (exists(folder / anchor_name, ignored)) return;
  refuse_running_job(folder);
  for (const fs::path& journals : {claimed_journals_in(folder), journals_in(folder)}) {
    if (is_directory(journals, ignored))
      return in_folder(folder, [&] { write_archive(journals, folder); });
  }
}

}  // namespace tutti::recording
