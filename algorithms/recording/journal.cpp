#include "algorithms/recording/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <numeric>
#include <sstream>
#include <tutti/error.hpp>

#include "algorithms/recording/archive.hpp"

namespace tutti::recording {
namespace {

namespace fs = std::filesystem;

// Raise it when Record or the list of functions changes.
constexpr int journal_version = 1;

fs::path with_extension(fs::path stem, std::string_view extension) { return stem += extension; }

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  throw Error(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(error)));
}

struct flock whole_file_lock() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

bool is_counting_up(std::span<const Rank> members) {
  Rank next = 0;
  return std::ranges::all_of(members, [&](Rank member) { return member == next++; });
}

}  // namespace

// The start of the file. The first `flushed` records follow it, and the others are in `buffer`.
struct Journal::Head {
  std::uint64_t count;  // of the records of whole calls
  std::uint64_t flushed;
  std::array<Record, 4096> buffer;
};

Journal::Journal(const fs::path& folder, Rank rank, Rank ranks, std::string_view host)
    : stem_(folder / std::to_string(rank)), definitions_(with_extension(stem_, ".definitions")) {
  define(fmt::format("journal {} {} {}", journal_version, ranks, host.substr(0, host.find('\n'))));
  const fs::path path = with_extension(stem_, ".calls");
  file_ = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file_ < 0) fail_to_write(path, errno);
  // Reserve the disk blocks, or a write to the mapping would raise SIGBUS on a full disk.
  const int error = posix_fallocate(file_, 0, sizeof(Head));
  void* memory = error != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Head), PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (memory == MAP_FAILED) {
    const int cause = error != 0 ? error : errno;
    ::close(file_);
    fail_to_write(path, cause);
  }
  head_ = static_cast<Head*>(memory);
  // Some file systems have no locks, and the journal works without one.
  const struct flock lock = whole_file_lock();
  fcntl(file_, F_SETLK, &lock);
}

Journal::~Journal() {
  if (head_ != nullptr) munmap(head_, sizeof(Head));
  if (file_ >= 0) ::close(file_);
}

void Journal::define(const std::string& line) {
  definitions_ << line << '\n' << std::flush;
  if (!definitions_) fail_to_write(with_extension(stem_, ".definitions"), errno);
}

void Journal::add_clock_sample(ClockSample sample) {
  define(fmt::format("clock {} {}", sample.start, sample.end));
}

void Journal::add_communicator(std::span<const Rank> members, std::uint64_t identity) {
  define(is_counting_up(members) ? fmt::format("first {} {}", identity, members.size())
                                 : fmt::format("members {} {}", identity, fmt::join(members, " ")));
}

void Journal::add_call(std::span<const Record> call) {
  std::uint64_t count = head_->count;
  for (const Record& record : call) {
    if (count - head_->flushed == head_->buffer.size()) flush();
    head_->buffer[count++ - head_->flushed] = record;
  }
  std::atomic_signal_fence(std::memory_order_release);
  head_->count = count;
}

void Journal::flush() {
  auto place = static_cast<off_t>(sizeof(Head) + (head_->flushed * sizeof(Record)));
  for (auto bytes = std::as_bytes(std::span<const Record>{head_->buffer}); !bytes.empty();) {
    const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), place);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_write(with_extension(stem_, ".calls"), errno);
    bytes = bytes.subspan(written);
    place += written;
  }
  head_->flushed += head_->buffer.size();
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// The mark comes last: a network file system shows other hosts the data only after the close.
void Journal::close() {
  munmap(std::exchange(head_, nullptr), sizeof(Head));
  if (::close(std::exchange(file_, -1)) != 0) fail_to_write(with_extension(stem_, ".calls"), errno);
  definitions_.close();
  const std::ofstream mark{with_extension(stem_, ".closed")};
}

JournalReader::JournalReader(const fs::path& folder, Rank rank)
    : stem(folder / std::to_string(rank)) {
  const fs::path path = with_extension(stem, ".definitions");
  std::ifstream file{path};
  if (!file) {
    throw InputError(fmt::format(
        "the recording lacks rank {}: there is no {}. If the hosts do not share the folder, copy "
        "their files into one",
        rank, path.string()));
  }
  const auto require = [&](bool condition) {
    if (condition) return;
    throw InputError(fmt::format("{} is damaged, or from another version of tutti", path.string()));
  };
  std::string word;
  int version = 0;
  file >> word >> version >> ranks;
  require(word == "journal" && version == journal_version && rank < ranks &&
          ranks <= max_recorded_ranks);
  file.ignore();
  std::getline(file, host);
  // A last line without a newline was being written at a crash, and no call refers to it.
  for (std::string text; std::getline(file, text) && !file.eof();) {
    std::istringstream line{text};
    line >> word;
    if (word == "clock") {
      ClockSample& sample = clock_samples.emplace_back();
      require(static_cast<bool>(line >> sample.start >> sample.end));
      continue;
    }
    auto& [members, identity] = communicators.emplace_back();
    line >> identity;
    for (Rank member = 0; line >> member;) {
      require(member >= 0 && member < ranks + (word == "first" ? 1 : 0));
      members.push_back(member);
    }
    require(!members.empty());
    if (word != "first") continue;
    members.resize(members.front());
    std::iota(members.begin(), members.end(), 0);
  }
}

void JournalReader::read_calls(const std::function<void(std::span<Record>)>& take) const {
  const fs::path path = with_extension(stem, ".calls");
  std::ifstream file{path, std::ios::binary};
  const auto require = [&](bool condition) {
    if (!condition) throw InputError(fmt::format("{} is cut short or damaged", path.string()));
  };
  const auto read = [&](auto& into) {
    require(static_cast<bool>(file.read(reinterpret_cast<char*>(&into), sizeof into)));
  };
  const auto head = std::make_unique<Journal::Head>();
  read(*head);
  require(head->count <= head->flushed + head->buffer.size());
  std::vector<Record> call;
  for (std::uint64_t i = 0; i < head->count; ++i) {
    Record record;
    if (i < head->flushed) {
      read(record);
    } else {
      record = head->buffer[i - head->flushed];
    }
    require(index_of(record.function) < function_names.size() &&
            record.collective <= all_collectives.back() &&
            record.communicator < communicators.size());
    if (!record.continues && !call.empty()) {
      take(call);
      call.clear();
    }
    call.push_back(record);
  }
  if (!call.empty()) take(call);
}

bool is_journal_closed(const fs::path& folder, Rank rank) {
  std::error_code ignored;
  return exists(with_extension(folder / std::to_string(rank), ".closed"), ignored);
}

bool has_open_journal(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
    if (entry.path().extension() != ".calls") continue;
    const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) continue;
    struct flock lock = whole_file_lock();
    const bool is_locked = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(file);
    if (is_locked) return true;
  }
  return false;
}

}  // namespace tutti::recording
