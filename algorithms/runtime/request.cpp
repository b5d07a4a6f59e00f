#include <tutti/error.hpp>
#include <tutti/request.hpp>
#include <vector>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti {
namespace {

using detail::Operation;

detail::Endpoint& endpoint_of(const Operation& operation) { return *operation.call->endpoint; }

void mark_awaited(Operation& operation) {
  operation.waiter = nullptr;
  operation.awaited = true;
  if (detail::Observer* observer = endpoint_of(operation).observer) observer->awaited(operation);
}

void wait_for(Operation& operation, detail::Waiter& waiter, std::coroutine_handle<> coroutine) {
  waiter.coroutine = coroutine;
  waiter.strand = endpoint_of(operation).strand;
  operation.waiter = &waiter;
}

[[gnu::cold, gnu::noinline]] void drop(Operation& operation) noexcept {
  detail::Endpoint& endpoint = endpoint_of(operation);
  if (endpoint.observer != nullptr) endpoint.observer->dropped(operation);
  operation.waiter = nullptr;
  if (!operation.done) endpoint.detach(operation);
  detail::give_block(&operation, sizeof(Operation));
}

}  // namespace

bool Request::active() const { return operation_ != nullptr && !operation_->awaited; }

bool Request::test() {
  if (!active()) return true;
  if (!endpoint_of(*operation_).test(*operation_)) return false;
  mark_awaited(*operation_);
  return true;
}

Word Request::word() const {
  if (operation_ == nullptr || !operation_->awaited) throw Error("await a word before reading it");
  return operation_->word;
}

void Request::release() noexcept {
  if (!operation_->awaited) [[unlikely]]
    return drop(*operation_);
  detail::give_block(operation_, sizeof(Operation));
}

bool Request::Awaiter::await_ready() const noexcept {
  return operation == nullptr || operation->done;
}

void Request::Awaiter::await_suspend(std::coroutine_handle<> coroutine) noexcept {
  wait_for(*operation, waiter, coroutine);
}

void Request::Awaiter::await_resume() const {
  if (operation != nullptr) mark_awaited(*operation);
}

bool Request::AnyAwaiter::await_ready() const {
  bool any_active = false;
  for (const Request& request : requests) {
    if (!request.active()) continue;
    if (request.operation_->done) return true;
    any_active = true;
  }
  if (!any_active) throw Error("wait_any has no active request to wait for");
  return false;
}

void Request::AnyAwaiter::await_suspend(std::coroutine_handle<> coroutine) noexcept {
  for (const Request& request : requests) {
    if (request.active()) wait_for(*request.operation_, waiter, coroutine);
  }
}

std::size_t Request::AnyAwaiter::await_resume() const {
  std::vector<Operation*> finished;
  for (const Request& request : requests) {
    if (!request.active()) continue;
    request.operation_->waiter = nullptr;
    if (request.operation_->done) finished.push_back(request.operation_);
  }
  detail::Observer* observer = endpoint_of(*finished.front()).observer;
  Operation* chosen = finished[observer == nullptr ? 0 : observer->choose(finished)];
  mark_awaited(*chosen);
  std::size_t index = 0;
  while (requests[index].operation_ != chosen) ++index;
  return index;
}

}  // namespace tutti
