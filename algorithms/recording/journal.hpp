// The files that a rank writes while it runs. The OTF2 library keeps megabytes of events in memory,
// which a crash would lose. A journal's buffer is a mapped part of its file, so it outlasts the
// process.
#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "algorithms/recording/record.hpp"

namespace tutti::recording {

/// The times at which a rank entered and left one of the barriers that compare the clocks.
struct ClockSample {
  Time start = 0;
  Time end = 0;
};

/// Writes one rank's journal. Its methods throw Error if a file cannot be written.
class Journal {
 public:
  Journal(const std::filesystem::path& folder, Rank rank, Rank ranks, std::string_view host);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  void add_clock_sample(ClockSample sample);
  /// Communicators are numbered as they are added. On all members, one communicator has the same
  /// `identity`, and no other with those members has it.
  void add_communicator(std::span<const Rank> members, std::uint64_t identity);
  void add_call(std::span<const Record> call);
  /// Tells the other ranks that nothing more will be added.
  void close();

 private:
  friend struct JournalReader;
  struct Head;

  void define(const std::string& line);
  void flush();

  std::filesystem::path stem_;
  std::ofstream definitions_;
  int file_ = -1;
  Head* head_ = nullptr;
};

/// Reads one rank's journal. Its methods throw InputError if the journal is damaged.
struct JournalReader {
  struct Communicator {
    std::vector<Rank> members;
    std::uint64_t identity = 0;
  };

  JournalReader(const std::filesystem::path& folder, Rank rank);
  void read_calls(const std::function<void(std::span<Record>)>& take) const;

  std::filesystem::path stem;
  Rank ranks = 0;
  std::string host;
  std::vector<ClockSample> clock_samples;
  std::vector<Communicator> communicators;
};

bool is_journal_closed(const std::filesystem::path& folder, Rank rank);
/// Whether another process is writing a journal in the folder, as far as its file system tells.
bool has_open_journal(const std::filesystem::path& folder);
/// The extensions of a journal's files, whose names are the rank's number.
inline constexpr auto journal_extensions =
    std::to_array<std::string_view>({".calls", ".definitions", ".closed"});

}  // namespace tutti::recording
