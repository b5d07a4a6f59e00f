#include "algorithms/recording/recorder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/base/host_name.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/threads.hpp"
#include "algorithms/recording/archive.hpp"
#include "algorithms/recording/folder.hpp"

namespace tutti::recording {
namespace {

constexpr int clock_barriers = 10;

// Between polls that are closer than this, the program is taken to be spinning and not computing.
constexpr Time max_spin_gap = 2000;

struct Polls {
  Time length = 0;
  Time end = 0;

  Time length_at(Time start) const {
    return length + (length > 0 && start - end <= max_spin_gap ? start - end : 0);
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Polls polls;

std::atomic<Recorder*> current_recorder;

// A failure on one rank is thrown on all, or the others would wait for it.
template <class Work>
void on_all_ranks(const Meeting& meeting, const Work& work) {
  std::string failure;
  try {
    work();
  } catch (const std::exception& error) {
    failure = fmt::format("TUTTI_RECORD: rank {}: {}", meeting.rank, error.what());
  }
  for (const std::string& each : meeting.allgather(failure)) {
    if (!each.empty()) throw InputError(each);
  }
}

bool completes_something(const Record& record) {
  return record.kind == Record::Kind::recv || record.kind == Record::Kind::send_completed ||
         (record.kind == Record::Kind::collective && record.request != 0);
}

}  // namespace

// At exit, static objects may make calls after the thread's own objects are gone.
std::vector<Record>& draft_of_thread() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local std::vector<Record>* draft =
      nullptr;
  if (draft != nullptr) return *draft;
  struct Owner {
    ~Owner() { delete std::exchange(draft, nullptr); }
  };
  static thread_local const Owner owner;
  return *(draft = new std::vector<Record>);
}

Recorder::Recorder(std::filesystem::path folder, const Meeting& meeting)
    : folder_(std::move(folder)),
      rank_(meeting.rank),
      ranks_(meeting.ranks),
      fork_depth_(detail::fork_depth()) {
  on_all_ranks(meeting, [&] {
    if (ranks_ > max_recorded_ranks)
      throw InputError(fmt::format("a recording has a limit of {} ranks", max_recorded_ranks));
    otf2();
    if (rank_ == 0) prepare_folder(folder_);
  });
  on_all_ranks(meeting, [&] {
    std::error_code ignored;  // the journal reports the cause
    create_directories(journals_in(folder_), ignored);
    journal_ =
        std::make_unique<Journal>(journals_in(folder_), rank_, ranks_, detail::own_host_name());
  });
  // Records that have no communicator refer to this one.
  std::vector<Rank> all(ranks_);
  std::iota(all.begin(), all.end(), 0);
  add_communicator(all, 0);

  std::array<ClockSample, clock_barriers> samples;
  for (ClockSample& sample : samples) {
    sample.start = now();
    meeting.barrier();
    sample.end = now();
  }
  for (const ClockSample& sample : samples) write([&] { journal_->add_clock_sample(sample); });
  meeting.barrier();
  add_mark(Record::Kind::begin);
}

Recorder& Recorder::start(const std::filesystem::path& folder, const Meeting& meeting) {
  auto* recorder = new Recorder{absolute(folder), meeting};
  on_exit([](int /*status*/, void* own) { static_cast<Recorder*>(own)->close(); }, recorder);
  current_recorder = recorder;
  return *recorder;
}

Recorder* Recorder::current() {
  Recorder* recorder = current_recorder;
  return recorder != nullptr && recorder->fork_depth_ == detail::fork_depth() ? recorder : nullptr;
}

template <class Write>
void Recorder::write(const Write& action) {
  // A forked child shares the mapping, and may have inherited the mutex locked.
  if (fork_depth_ != detail::fork_depth()) return;
  const std::scoped_lock lock{mutex_};
  if (!journal_) return;
  try {
    action();
  } catch (const std::exception& error) {
    fmt::print(stderr, "tutti: rank {} stops recording: {}\n", rank_, error.what());
    journal_.reset();
  }
}

std::uint64_t Communicator::identity_of_child(std::uint64_t which) const {
  return detail::stable_hash(fmt::format("{} {}", identity, which));
}

Communicator Recorder::add_communicator(std::span<const Rank> members,
                                        std::optional<std::uint64_t> identity) {
  Communicator added;
  write([&] {
    if (!identity) {
      const std::uint32_t ordinal = ++ordinals_[{members.begin(), members.end()}];
      identity = detail::stable_hash(fmt::format("{}: {}", ordinal, fmt::join(members, " ")));
    }
    journal_->add_communicator(members, *identity);
    added = {communicators_++, *identity};
  });
  return added;
}

void Recorder::append(Function function, Time start, Time end, std::span<Record> records) {
  start = std::max(start, last_end_);
  last_end_ = std::max(start, end);
  for (Record& record : records) {
    record.start = start;
    record.end = last_end_;
    record.function = function;
    record.continues = &record != records.data();
  }
  journal_->add_call(records);
}

void Recorder::add_call(Function function, Time start, std::span<Record> records) {
  const Time end = now();
  const Time polled = std::exchange(polls, {}).length_at(start);
  write([&] {
    if (polled == 0 || completes_something(records.front()))
      return append(function, start - polled, end, records);
    // An earlier start would make it look as if this rank had sent sooner than it did.
    Record polling;
    append(function_named("polling"), start - polled, start, {&polling, 1});
    append(function, start, end, records);
  });
}

void Recorder::add_call_without_traffic(Function function, Time start) {
  Record record;
  add_call(function, start, {&record, 1});
}

void Recorder::add_poll(Time start) {
  const Time end = now();
  polls = {polls.length_at(start) + (end - start), end};
}

void Recorder::add_mark(Record::Kind kind) {
  Record mark{.kind = kind};
  add_call({}, now(), {&mark, 1});
}

void Recorder::join() { ++users_; }

void Recorder::leave() {
  if (--users_ == 0 && !failed_) add_mark(Record::Kind::end);
}

void Recorder::close() {
  if (users_.exchange(0) > 0 && !failed_) add_mark(Record::Kind::end);
  Recorder* self = this;
  current_recorder.compare_exchange_strong(self, nullptr);
  write([&] {
    std::exchange(journal_, nullptr)->close();
    archive_if_all_closed(folder_, ranks_);
  });
}

}  // namespace tutti::recording
