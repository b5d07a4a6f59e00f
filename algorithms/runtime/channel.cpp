#include <fmt/core.h>

#include <new>
#include <tutti/channel.hpp>
#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti {
namespace {

using detail::Buffer;
using detail::Call;
using detail::Operation;
using Kind = Operation::Kind;
using Site = Channel::Site;

[[noreturn]] void throw_misuse(const Call* call, Site site, const std::string& what) {
  throw Error(fmt::format("{}: {}", place_of(call->origin, site), what));
}

// Each message has a function of its own, so that building it costs a good call nothing.
[[noreturn, gnu::cold, gnu::noinline]] void throw_out_of_bounds(const Call* call,
                                                                const Slice& slice, Site site) {
  throw_misuse(
      call, site,
      fmt::format("elements [{},{}) lie outside a buffer of {}", slice.offset,
                  slice.offset + slice.count, slice.buffer == nullptr ? 0 : slice.buffer->count));
}

[[noreturn, gnu::cold, gnu::noinline]] void throw_unequal(const Call* call, std::size_t from,
                                                          std::size_t to, Site site) {
  throw_misuse(call, site, fmt::format("{} elements cannot fill a slice of {}", from, to));
}

[[noreturn, gnu::cold, gnu::noinline]] void throw_no_peer(const Call* call, Rank rank, Rank size,
                                                          Rank peer, Site site) {
  throw_misuse(
      call, site,
      fmt::format("rank {} of {} cannot exchange messages with rank {}", rank, size, peer));
}

[[gnu::always_inline]] inline void check(const Call* call, const Slice& slice, Site site) {
  if (slice.count != 0 && (slice.buffer == nullptr || slice.count > slice.buffer->count ||
                           slice.offset > slice.buffer->count - slice.count)) {
    throw_out_of_bounds(call, slice, site);
  }
}

[[gnu::always_inline]] inline void check_source(const Call* call, const Slice& from,
                                                const Slice& to, Site site) {
  if (from.count != to.count) throw_unequal(call, from.count, to.count, site);
  check(call, from, site);
}

void* room_for_operation() { return detail::take_block(sizeof(Operation)); }

// Field by field: a wide load of what was just stored in pieces would stall.
Slice fresh(const Slice& slice) { return {slice.buffer, slice.offset, slice.count}; }

[[gnu::always_inline]] inline Request post_message(const Call* call, Kind kind, Rank peer,
                                                   unsigned lane, detail::Weight weight,
                                                   const Slice& data, Site site,
                                                   Order order = Order::incoming_first,
                                                   Word word = 0, std::uint16_t adapter = 0) {
  check(call, data, site);
  auto* operation = new (room_for_operation()) Operation{.call = call,
                                                         .kind = kind,
                                                         .order = order,
                                                         .peer = peer,
                                                         .tag = tag_of(*call, lane),
                                                         .weight = weight,
                                                         .adapter = adapter,
                                                         .data = fresh(data),
                                                         .word = word,
                                                         .site = site};
  Request request{operation};
  call->endpoint->post(*operation);
  return request;
}

Request post_slices(const Call* call, Kind kind, Rank peer, unsigned lane, detail::Weight weight,
                    const Slices& data, Site site, Order order = Order::incoming_first,
                    std::uint16_t adapter = 0) {
  for (const Slice& extent : data.extents()) check(call, extent, site);
  const bool is_single = data.size() == 1;
  auto* operation = new (room_for_operation())
      Operation{.call = call,
                .kind = kind,
                .order = order,
                .peer = peer,
                .tag = tag_of(*call, lane),
                .weight = weight,
                .adapter = adapter,
                .data = is_single ? data[0] : Slice{.count = data.count()},
                .slices = is_single || data.count() == 0 ? nullptr : &data,
                .site = site};
  Request request{operation};
  call->endpoint->post(*operation);
  return request;
}

[[gnu::always_inline]] inline Request post_local(const Call* call, Kind kind, detail::Weight weight,
                                                 const Slice& to, const Slice& left,
                                                 const Slice& right, Site site) {
  auto* operation = new (room_for_operation()) Operation{.call = call,
                                                         .kind = kind,
                                                         .weight = weight,
                                                         .data = fresh(to),
                                                         .left = fresh(left),
                                                         .right = fresh(right),
                                                         .site = site};
  Request request{operation};
  call->endpoint->post_local(*operation);
  return request;
}

}  // namespace

Rank Channel::job_rank_of_peer(Rank peer, const Site& site) const {
  if (peer < 0 || peer >= size_ || peer == rank_) throw_no_peer(call_, rank_, size_, peer, site);
  return group_->job_rank(peer);
}

Request Channel::send(Rank to, Slice data, Site site) const {
  return post_message(call_, Kind::send, job_rank_of_peer(to, site), first_lane_, weight_, data,
                      site, {}, 0, adapter_);
}

Request Channel::recv(Rank from, Slice data, Site site) const {
  return post_message(call_, Kind::recv, job_rank_of_peer(from, site), first_lane_, weight_, data,
                      site);
}

Request Channel::recv_combine(Rank from, Slice data, Order order, Site site) const {
  return post_message(call_, Kind::recv_combine, job_rank_of_peer(from, site), first_lane_, weight_,
                      data, site, order);
}

Request Channel::send(Rank to, const Slices& data, Site site) const {
  return post_slices(call_, Kind::send, job_rank_of_peer(to, site), first_lane_, weight_, data,
                     site, {}, adapter_);
}

Request Channel::recv(Rank from, const Slices& data, Site site) const {
  return post_slices(call_, Kind::recv, job_rank_of_peer(from, site), first_lane_, weight_, data,
                     site);
}

Request Channel::recv_combine(Rank from, const Slices& data, Order order, Site site) const {
  return post_slices(call_, Kind::recv_combine, job_rank_of_peer(from, site), first_lane_, weight_,
                     data, site, order);
}

Request Channel::send_word(Rank to, Word word, Site site) const {
  return post_message(call_, Kind::send_word, job_rank_of_peer(to, site), first_lane_, weight_, {},
                      site, {}, word, adapter_);
}

Request Channel::recv_word(Rank from, Site site) const {
  return post_message(call_, Kind::recv_word, job_rank_of_peer(from, site), first_lane_, weight_,
                      {}, site);
}

Request Channel::copy(Slice to, Slice from, Site site) const {
  check(call_, to, site);
  check_source(call_, from, to, site);
  return post_local(call_, Kind::copy, weight_, to, from, {}, site);
}

Request Channel::combine(Slice to, Slice left, Slice right, Site site) const {
  check(call_, to, site);
  check_source(call_, left, to, site);
  check_source(call_, right, to, site);
  return post_local(call_, Kind::combine, weight_, to, left, right, site);
}

Scratch Channel::scratch(std::size_t count) const {
  auto* buffer = new (detail::take_block(sizeof(Buffer))) Buffer{.count = count};
  try {
    call_->endpoint->allocate(*buffer, call_->element);
  } catch (...) {
    detail::give_block(buffer, sizeof(Buffer));
    throw;
  }
  return {call_, buffer->whole()};
}

Scratch::~Scratch() {
  if (call_ == nullptr) return;
  call_->endpoint->release(*slice_.buffer, call_->element);
  detail::give_block(slice_.buffer, sizeof(Buffer));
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
  narrowed.lanes_ = static_cast<std::uint16_t>(lanes_ / of);
  narrowed.first_lane_ = static_cast<std::uint16_t>(first_lane_ + (i * narrowed.lanes_));
  return narrowed;
}

Channel Channel::via(int adapter, int queue) const {
  if (adapter < 0 || queue < 0 || queue >= max_queues)
    throw Error(fmt::format("there is no queue {} of adapter {}", queue, adapter));
  Channel directed = *this;
  directed.adapter_ =
      static_cast<std::uint16_t>(1 + (adapter % max_adapters) + (queue * max_adapters));
  return directed;
}

Channel Channel::called_from(Site site) const {
  Channel nested = *this;
  detail::Observer* observer = call_->endpoint->observer;
  if (observer != nullptr && !detail::is_in_tutti(site)) [[unlikely]]
    nested.call_ = observer->with_origin(call_, {.caller = site});
  return nested;
}

Channel labelled(Channel channel, const char* label) {
  if (detail::Observer* observer = channel.call_->endpoint->observer)
    channel.call_ = observer->with_origin(channel.call_, {.label = label});
  return channel;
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
