#include "scenarios/spec/recordings/recorded_job.hpp"

#include <fmt/core.h>

#include <bit>
#include <unordered_map>

#include "algorithms/base/files.hpp"
#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/recording/archive.hpp"
#include "algorithms/recording/folder.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"

namespace tutti::scenarios {
namespace {

using recording::Record;

std::filesystem::path anchor_of(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  std::filesystem::path anchor = is_folder ? path / recording::anchor_name : path;
  if (anchor.filename() == recording::anchor_name)
    recording::archive_what_is_left(anchor.has_parent_path() ? anchor.parent_path() : ".");
  if (is_regular_file(anchor, ignored)) return anchor;
  if (!is_folder) throw InputError("there is no such file or folder");
  // Other tools give their archives other names. The reader refuses those, with the reason.
  for (const auto& entry : std::filesystem::directory_iterator{path, ignored}) {
    if (entry.path().extension() == ".otf2" && entry.is_regular_file(ignored)) return entry;
  }
  throw InputError(
      fmt::format("the folder has no {}; TUTTI_RECORD or 'tutti launch --record' makes one",
                  recording::anchor_name));
}

// Turns records into events. The records must come rank by rank.
class EventMaker {
 public:
  explicit EventMaker(RecordedJob& job) : job_(job) {}

  void add(Rank rank, std::span<const Record> call) {
    const Record& first = call.front();
    if (rank >= job_.size()) {
      requests_.clear();
      job_.ranks.resize(rank + 1,
                        {job_.events.size(), job_.events.size(), first.start, first.start});
    }
    RecordedJob::RankEvents& own = job_.ranks.back();
    if (first.start < own.end || first.end < first.start)
      throw InputError(
          fmt::format("the archive is damaged: the time of rank {} goes backwards", rank));
    mix_in(rank, first.start, first.end);
    own.end = first.end;
    own.has_end = first.kind == Record::Kind::end;
    if (first.kind == Record::Kind::begin || own.has_end) return;
    if (lacks_traffic(first.function) && job_.defect.empty()) {
      job_.note_defect(fmt::format(
          "the recording lacks the sizes and the peers of '{}', of which only the time is recorded",
          name_of(first.function)));
    }
    for (const Record& record : call) add(record);
    own.last = job_.events.size();
  }

 private:
  void mix_in(auto... values) {
    ((job_.digest =
          (std::rotl(job_.digest, 23) ^ static_cast<std::uint64_t>(values)) * 0x9e3779b97f4a7c15),
     ...);
  }

  void add(const Record& record) {
    if (std::max(record.sent, record.received) > max_step_size.value)
      throw InputError(fmt::format("a call is above the limit of {}", to_string(max_step_size)));
    mix_in(record.function, record.kind, record.sent, record.received, record.peer, record.tag,
           record.communicator, record.request, record.collective, record.is_uneven,
           record.has_objects);
    const EventIndex index = job_.events.size();
    Event event{.start = record.start,
                .end = record.end,
                .function = record.function,
                .continues = record.continues};
    using enum Record::Kind;
    if (record.request == 0) {
      event.link = index;
      describe(event, record);
    } else if (record.kind == send || record.kind == recv_started ||
               record.kind == collective_started) {
      describe(event, record);
      requests_[record.request] = {index, event};
    } else if (auto request = requests_.extract(record.request)) {
      auto& [place, start] = request.mapped();
      describe(start, record);
      start.link = index;
      job_.events.replace(place, start);
      event.kind = Event::Kind::wait;
      event.link = place;
    }
    job_.events.append(event);
  }

  void describe(Event& event, const Record& record) const {
    switch (record.kind) {
      case Record::Kind::send: event.kind = Event::Kind::send; break;
      case Record::Kind::recv: event.kind = Event::Kind::recv; break;
      case Record::Kind::collective: event.kind = Event::Kind::collective; break;
      case Record::Kind::block: event.kind = Event::Kind::block; break;
      case Record::Kind::cancelled: event.kind = Event::Kind::nothing; return;
      default: return;
    }
    job_.communicating.insert(event.function);
    event.peer = record.peer;
    event.tag = record.tag;
    event.communicator = record.communicator;
    event.collective = record.collective;
    event.is_uneven = record.is_uneven;
    event.has_objects = record.has_objects;
    event.bytes = std::max(record.sent, record.received);
    using enum Collective;
    event.own_bytes = record.collective == allgather || record.collective == gather
                          ? record.sent
                          : record.received;
    if (record.kind == Record::Kind::block || (record.collective == alltoall && record.is_uneven)) {
      event.bytes = record.sent;
    } else if (has_blocks(record.collective) && record.collective != alltoall &&
               !record.has_objects) {
      event.bytes = event.own_bytes * job_.definitions.members_of(record.communicator).size();
    }
  }

  RecordedJob& job_;
  std::unordered_map<std::uint32_t, std::pair<EventIndex, Event>> requests_;  // still pending
};

void note_if_cut_short(RecordedJob& job) {
  std::vector<std::string> unfinished;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (!job.ranks[rank].has_end) unfinished.push_back(std::to_string(rank));
  }
  if (unfinished.empty()) return;
  job.note_defect(fmt::format(
      "the recording is cut short: it lacks the end of {} {}, as after a crash or a failed call",
      unfinished.size() == 1 ? "rank" : "ranks", detail::first_few(unfinished)));
}

}  // namespace

RecordedJob::RecordedJob(const std::filesystem::path& path) {
  detail::at_place(path.string(), [&] {
    const std::filesystem::path anchor = anchor_of(path);
    detail::guard_input(anchor);
    EventMaker maker{*this};
    recording::otf2().read(anchor, definitions,
                           [&](Rank rank, std::span<const Record> call) { maker.add(rank, call); });
  });
  ranks.resize(definitions.hosts.size());
  events.map(ranks.size());
  note_if_cut_short(*this);
  match_events(*this);
}

Seconds RecordedJob::seconds() const {
  recording::Time longest = 0;
  for (const RankEvents& rank : ranks) longest = std::max(longest, rank.end - rank.begin);
  return seconds_of(longest);
}

RecordedShape RecordedJob::shape_of(const Event& collective) const {
  const bool differs_by_rank =
      collective.is_uneven && collective.collective == Collective::alltoall;
  return {definitions.communicators[collective.communicator], collective.collective,
          differs_by_rank ? 0 : collective.bytes, collective.peer, collective.is_uneven};
}

recording::Function RecordedJob::owner_of(const Event& event) const {
  const bool awaits =
      event.kind == Event::Kind::wait && event.function == recording::function_named("wait");
  return awaits ? events[event.link].function : event.function;
}

void RecordedJob::note_defect(std::string text) {
  if (defect.empty()) defect = std::move(text);
}

bool names_recorded_job(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored) || path.extension() == ".otf2";
}

}  // namespace tutti::scenarios
