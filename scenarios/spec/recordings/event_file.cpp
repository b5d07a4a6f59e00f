#include "scenarios/spec/recordings/event_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

std::string temporary_folder() { return detail::variable("TMPDIR").value_or("/tmp"); }

[[noreturn]] void fail_to_keep_events() {
  throw Error(
      fmt::format("cannot store the recording's events in {}: {}; set TMPDIR to another folder",
                  temporary_folder(), real::last_system_error()));
}

}  // namespace

EventFile::EventFile() {
  std::string path = temporary_folder() + "/tutti-events-XXXXXX";
  file_ = real::Descriptor{mkostemp(path.data(), O_CLOEXEC)};
  if (!file_) fail_to_keep_events();
  unlink(path.c_str());
}

EventFile::~EventFile() {
  if (events_ != nullptr) munmap(events_, flushed_ * sizeof(Event));
}

void EventFile::write(EventIndex first, std::span<const Event> events) const {
  auto place = static_cast<off_t>(first * sizeof(Event));
  for (auto bytes = std::as_bytes(events); !bytes.empty();) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), place);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_keep_events();
    bytes = bytes.subspan(written);
    place += written;
  }
}

void EventFile::flush() {
  write(flushed_, buffer_);
  flushed_ += buffer_.size();
  buffer_.clear();
}

void EventFile::append(const Event& event) {
  constexpr std::size_t buffered_events = 4096;
  if (buffer_.size() == buffered_events) flush();
  buffer_.push_back(event);
}

void EventFile::replace(EventIndex index, const Event& event) {
  if (index < flushed_) return write(index, {&event, 1});
  buffer_[index - flushed_] = event;
}

void EventFile::map(std::size_t cursors) {
  flush();
  // After a release, each cursor costs a page fault.
  uses_between_releases_ = std::max<std::size_t>(32'768, 1024 * cursors);
  if (flushed_ == 0) return;
  void* memory =
      mmap(nullptr, flushed_ * sizeof(Event), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) fail_to_keep_events();
  events_ = static_cast<Event*>(memory);
}

// The pages stay in the file, and come back when they are used.
void EventFile::release() const {
  uses_ = 0;
  madvise(events_, flushed_ * sizeof(Event), MADV_DONTNEED);
}

}  // namespace tutti::scenarios
