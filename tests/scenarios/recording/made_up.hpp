// Recordings with chosen times, written as the ranks of a job would write them.
#pragma once

#include <deque>
#include <numeric>

#include "algorithms/recording/folder.hpp"
#include "algorithms/recording/journal.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {

using recording::Record;

inline Record sending(Rank to, std::uint64_t bytes, std::uint32_t request = 0) {
  return {.sent = bytes, .peer = to, .request = request, .kind = Record::Kind::send};
}

inline Record receiving(Rank from, std::uint64_t bytes, std::uint32_t request = 0) {
  return {.received = bytes, .peer = from, .request = request, .kind = Record::Kind::recv};
}

inline Record reducing(std::uint64_t bytes) {
  return recording::collective_record(Collective::allreduce, bytes, 0, 0, 0);
}

/// Times are milliseconds from the start of the job. Each rank has a host of its own.
class MadeUpJob {
 public:
  /// What a rank's clock shows at a time.
  using Clock = std::function<double(Rank, double)>;

  explicit MadeUpJob(
      Rank ranks, Clock clock = [](Rank, double time) { return time; })
      : clock_(std::move(clock)), ends_(ranks) {
    const std::filesystem::path journals = recording::journals_in(folder_.path());
    create_directories(journals);
    std::vector<Rank> all(ranks);
    std::iota(all.begin(), all.end(), 0);
    for (const Rank rank : all) {
      auto& journal = journals_.emplace_back(journals, rank, ranks, "node" + std::to_string(rank));
      journal.add_communicator(all, 1);
      journal.add_clock_sample({time_of(rank, -0.002), time_of(rank, -0.001)});
      add(rank, "wait", 0, 0, {{.kind = Record::Kind::begin}});
    }
  }

  void add(Rank rank, std::string_view function, double start, double end,
           std::vector<Record> call) {
    for (Record& record : call) {
      record.start = time_of(rank, start);
      record.end = time_of(rank, end);
      record.function = recording::find_function(function).value();
      record.continues = &record != call.data();
    }
    journals_[rank].add_call(call);
    ends_[rank] = end;
  }

  /// Ends every rank but `crashed` with its last call, and gives the folder.
  std::string finish(Rank crashed = -1) {
    for (Rank rank = 0; rank < std::ssize(ends_); ++rank) {
      if (rank != crashed)
        add(rank, "wait", ends_[rank], ends_[rank], {{.kind = Record::Kind::end}});
    }
    journals_.clear();
    recording::archive_what_is_left(folder_.path());
    return folder_.path();
  }

 private:
  recording::Time time_of(Rank rank, double time) const {
    return 1'000'000'000'000 + std::llround(1e6 * clock_(rank, time));
  }

  TemporaryFolder folder_;
  Clock clock_;
  std::vector<double> ends_;
  std::deque<recording::Journal> journals_;
};

inline Json row_of_call(const Json& rows, const std::string& call) {
  for (const Json& row : rows) {
    if (row.at("call") == call) return row;
  }
  ADD_FAILURE() << "no row for " << call << " in " << rows;
  return {};
}

}  // namespace tutti::test
