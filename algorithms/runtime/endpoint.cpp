#include "algorithms/runtime/endpoint.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <tutti/error.hpp>

#include "algorithms/base/log.hpp"
#include "algorithms/runtime/call_report.hpp"
#include "algorithms/runtime/endpoint_lock.hpp"
#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti::detail {
namespace {

// Only large blocks are aligned for more than 16 bytes, which such an element may ask for.
std::size_t scratch_size(const Buffer& buffer, const Element& element) {
  const std::size_t bytes = buffer.count * element.size;
  return element.size % 32 == 0 ? std::max(bytes, pool::max_small_size + 1) : bytes;
}

}  // namespace

Endpoint::Endpoint() = default;
Endpoint::~Endpoint() = default;

bool Endpoint::is_due_or_wanted() {
  return (lock && lock->is_wanted()) || (terms.deadline != never && now() >= terms.deadline);
}

void Endpoint::run_alone(const std::function<void()>& work) const {
  if (!lock || lock->is_inherited() || lock->is_held_by_this_thread()) return work();
  lock->lock();
  work();
  lock->hand_over(true);
}

void Endpoint::follow_log_level() {
  const LogLevel level = log_level();
  if (level >= (has_own_summary ? LogLevel::debug : LogLevel::summary))
    report = std::make_unique<CallReport>(*this, level == LogLevel::debug);
}

void Endpoint::log_summary() const noexcept {
  if (report) report->log_summary();
}

void Endpoint::post_local(Operation& operation) {
  apply_local(operation);
  complete(operation);
}

bool Endpoint::test(Operation& operation) {
  if (!operation.done) progress(false);
  return operation.done;
}

bool Endpoint::has_unmatched(Rank /*from*/, Tag /*tag*/) {
  throw InputError("this transport cannot look for messages");
}

Survivors Endpoint::shrink() { throw Error("this endpoint has no job to shrink"); }

void Endpoint::allocate(Buffer& buffer, const Element& element) {
  buffer.data = static_cast<std::byte*>(scratch_allocate(scratch_size(buffer, element)));
  if (element.type == Type::object) {
    std::uninitialized_default_construct_n(objects_of(buffer.whole()), buffer.count);
  }
}

void Endpoint::release(Buffer& buffer, const Element& element) noexcept {
  if (element.type == Type::object) std::destroy_n(objects_of(buffer.whole()), buffer.count);
  scratch_release(buffer.data, scratch_size(buffer, element));
}

Seconds Endpoint::now() {
  const auto since_epoch = std::chrono::steady_clock::now().time_since_epoch();
  return {std::chrono::duration<double>(since_epoch).count()};
}

void Endpoint::log(std::string_view line) {
  std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data());
}

void Endpoint::abort(int status, std::string_view reason) {
  if (!reason.empty()) log(reason);
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace tutti::detail
