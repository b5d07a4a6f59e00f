#include <fmt/core.h>

#include <memory>
#include <new>
#include <tutti/channel.hpp>
#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>

#include "algorithms/core/endpoint.hpp"

namespace tutti {
namespace {

using detail::Buffer;
using detail::Operation;
using Kind = Operation::Kind;
using Site = Channel::Site;

[[noreturn, gnu::cold]] void throw_misuse(const Site& site, const std::string& what) {
  throw Error(fmt::format("{}:{}: {}", site.file_name(), site.line(), what));
}

[[noreturn, gnu::cold]] void throw_out_of_bounds(Slice slice, const Site& site) {
  throw_misuse(site, fmt::format("elements [{},{}) lie outside a buffer of {}", slice.offset,
                                 slice.offset + slice.count,
                                 slice.buffer == nullptr ? 0 : slice.buffer->count));
}

Slice checked(Slice slice, const Site& site) {
  if (slice.count != 0 && (slice.buffer == nullptr || slice.count > slice.buffer->count ||
                           slice.offset > slice.buffer->count - slice.count)) {
    throw_out_of_bounds(slice, site);
  }
  return slice;
}

Slice checked_source(Slice from, Slice to, const Site& site) {
  if (from.count != to.count) {
    throw_misuse(site, fmt::format("{} elements cannot fill a slice of {}", from.count, to.count));
  }
  return checked(from, site);
}

// `describe` gives the operation, and so builds it in place: a copy would cost as much as all the
// rest of a tiny message's post.
template <class Describe>
Request post(const Describe& describe) {
  const auto release = [](void* memory) { detail::pool_release(memory, sizeof(Operation)); };
  std::unique_ptr<void, decltype(release)> memory{detail::pool_allocate(sizeof(Operation))};
  auto* operation = new (memory.get()) Operation(describe());
  Request request{static_cast<Operation*>(memory.release())};
  if (operation->is_local()) {
    operation->call->endpoint->post_local(*operation);
  } else {
    operation->call->endpoint->post(*operation);
  }
  return request;
}

}  // namespace

Rank Channel::job_rank_of_peer(Rank peer, const Site& site) const {
  if (peer < 0 || peer >= size_ || peer == rank_) {
    throw_misuse(site, fmt::format("rank {} of {} cannot exchange messages with rank {}", rank_,
                                   size_, peer));
  }
  return group_->job_rank(peer);
}

Request Channel::send(Rank to, Slice data, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::send,
                     .peer = job_rank_of_peer(to, site),
                     .tag = tag_of(*call_, first_lane_),
                     .data = checked(data, site),
                     .site = site};
  });
}

Request Channel::recv(Rank from, Slice data, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::recv,
                     .peer = job_rank_of_peer(from, site),
                     .tag = tag_of(*call_, first_lane_),
                     .data = checked(data, site),
                     .site = site};
  });
}

Request Channel::recv_combine(Rank from, Slice data, Order order, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::recv_combine,
                     .order = order,
                     .peer = job_rank_of_peer(from, site),
                     .tag = tag_of(*call_, first_lane_),
                     .data = checked(data, site),
                     .site = site};
  });
}

Request Channel::send_word(Rank to, Word word, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::send_word,
                     .peer = job_rank_of_peer(to, site),
                     .tag = tag_of(*call_, first_lane_),
                     .word = word,
                     .site = site};
  });
}

Request Channel::recv_word(Rank from, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::recv_word,
                     .peer = job_rank_of_peer(from, site),
                     .tag = tag_of(*call_, first_lane_),
                     .site = site};
  });
}

Request Channel::copy(Slice to, Slice from, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::copy,
                     .data = checked(to, site),
                     .left = checked_source(from, to, site),
                     .site = site};
  });
}

Request Channel::combine(Slice to, Slice left, Slice right, Site site) const {
  return post([&] {
    return Operation{.call = call_,
                     .kind = Kind::combine,
                     .data = checked(to, site),
                     .left = checked_source(left, to, site),
                     .right = checked_source(right, to, site),
                     .site = site};
  });
}

Scratch Channel::scratch(std::size_t count) const {
  auto* buffer = new (detail::pool_allocate(sizeof(Buffer))) Buffer{.count = count};
  try {
    call_->endpoint->allocate(*buffer, call_->element);
  } catch (...) {
    detail::pool_release(buffer, sizeof(Buffer));
    throw;
  }
  return {call_, buffer->whole()};
}

Scratch::~Scratch() {
  if (call_ == nullptr) return;
  call_->endpoint->release(*slice_.buffer, call_->element);
  detail::pool_release(slice_.buffer, sizeof(Buffer));
}

Channel Channel::subgroup(const Group& group) const {
  Channel narrowed = *this;
  narrowed.group_ = &group;
  narrowed.size_ = group.size();
  narrowed.rank_ = group.rank_of(group_->job_rank(rank_));
  if (narrowed.rank_ < 0) throw Error(fmt::format("rank {} is not in its subgroup", rank_));
  return narrowed;
}

Channel Channel::lane(unsigned i, unsigned of) const {
  if (i >= of || of > lanes_) {
    throw Error(fmt::format("there is no lane {} of {} in a channel of {} lanes", i, of, lanes_));
  }
  Channel narrowed = *this;
  narrowed.lanes_ = lanes_ / of;
  narrowed.first_lane_ += i * narrowed.lanes_;
  return narrowed;
}

Bytes Channel::element_size() const { return {call_->element.size}; }
bool Channel::commutative() const { return call_->element.commutative; }
Seconds Channel::now() const { return call_->endpoint->now(); }

detail::Strand::Strand(Channel channel, Task task)
    : call_(channel.call_), task_(std::move(task)), parent_(call_->endpoint->strand) {
  Endpoint& endpoint = *call_->endpoint;
  if (endpoint.observer != nullptr) id_ = endpoint.observer->fork();
  endpoint.strand = id_;
  task_.start();
  endpoint.strand = parent_;
}

void detail::Strand::join() const {
  Endpoint& endpoint = *call_->endpoint;
  endpoint.strand = parent_;
  if (endpoint.observer != nullptr) endpoint.observer->join(id_);
}

}  // namespace tutti
