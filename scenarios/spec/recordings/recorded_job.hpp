// A recording in which sends are matched with receives, and each collective across its ranks.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <tutti/units.hpp>

#include "scenarios/spec/recordings/event_file.hpp"

namespace tutti::scenarios {

inline Seconds seconds_of(recording::Time time) { return {1e-9 * static_cast<double>(time)}; }

/// All that the choice of a recorded collective's algorithm depends on.
struct RecordedShape {
  std::uint32_t group = 0;
  Collective collective = Collective::barrier;
  std::uint64_t bytes = 0;
  Rank root = 0;
  bool is_uneven = false;

  friend auto operator<=>(const RecordedShape&, const RecordedShape&) = default;
};

class RecordedJob {
 public:
  struct RankEvents {
    EventIndex first = 0;
    EventIndex last = 0;  ///< one past it
    recording::Time begin = 0;
    recording::Time end = 0;
    bool has_end = false;
  };

  /// From the folder of a recording, or its anchor file. Throws InputError if it cannot be read.
  explicit RecordedJob(const std::filesystem::path& path);

  Rank size() const { return static_cast<Rank>(ranks.size()); }
  /// Of the rank that ran longest.
  Seconds seconds() const;
  RecordedShape shape_of(const Event& collective) const;
  /// The function that an event's time is attributed to. For tutti's `wait` it is the awaited call.
  recording::Function owner_of(const Event& event) const;
  /// Only the first defect is kept.
  void note_defect(std::string text);

  recording::Definitions definitions;
  std::vector<RankEvents> ranks;
  EventFile events;
  std::string defect;        ///< why it cannot be replayed, or nothing
  std::uint64_t digest = 0;  ///< of all that a replay reads

  std::set<recording::Function> communicating;  ///< those that start traffic
  /// The first few shapes of each function's collectives.
  std::map<recording::Function, std::set<RecordedShape>> shapes;
  std::uint64_t messages = 0;      ///< between two ranks
  double collective_messages = 0;  ///< roughly, for the progress bar
  bool has_objects = false;
};

/// True for an OTF2 recording; any other path is taken for a PyTorch profiler trace.
bool names_recorded_job(const std::filesystem::path& path);

/// Fills in what each event learns from other ranks, and notes what does not match.
void match_events(RecordedJob& job);

}  // namespace tutti::scenarios
