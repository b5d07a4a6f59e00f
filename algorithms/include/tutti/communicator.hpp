// Collectives and messages on containers. Counts and types come from the arguments.
#pragma once

#include <tutti/basic_communicator.hpp>
#include <tutti/buffers.hpp>
#include <tutti/detail/typed_call.hpp>
#include <tutti/detail/typed_message.hpp>
#include <tutti/error.hpp>
#include <tutti/operators.hpp>
#include <vector>

namespace tutti {

template <class T>
concept Operator = !std::is_arithmetic_v<T> && !std::same_as<T, Options>;

/// An argument is a single value or a contiguous range. Trivially copyable elements are sent
/// without a copy; anything else, such as a string or a map, goes through cereal and may differ in
/// size between ranks. Ranges are never resized.
///
/// A call that starts with `i` does not block. Several may be in flight, and all of them advance
/// whenever the rank is inside tutti or, with background progress, all the time.
class Communicator : public BasicCommunicator {
 public:
  using BasicCommunicator::BasicCommunicator;

  /// Every rank gets the combination of all ranks' data. Maps and sets are split by the hash of
  /// their keys, so that no rank does all the merging.
  template <class Data, Operator F>
  void allreduce(Data&& data, F op, const Options& options = {}) const {
    detail::issue<void, Collective::allreduce>(*this, in_place, std::forward<Data>(data), options,
                                               0, op);
  }
  template <class In, class Out, Operator F>
  void allreduce(In&& input, Out&& output, F op, const Options& options = {}) const {
    detail::issue<void, Collective::allreduce>(*this, std::forward<In>(input),
                                               std::forward<Out>(output), options, 0, op);
  }
  template <class Data, Operator F>
  Pending iallreduce(Data&& data, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::allreduce>(*this, in_place, std::forward<Data>(data),
                                                         options, 0, op);
  }
  template <class In, class Out, Operator F>
  Pending iallreduce(In&& input, Out&& output, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::allreduce>(*this, std::forward<In>(input),
                                                         std::forward<Out>(output), options, 0, op);
  }

  /// The root gets the combination; the others' data stays as it was.
  template <class Data, Operator F>
  void reduce(Data&& data, F op, Rank root, const Options& options = {}) const {
    detail::issue<void, Collective::reduce>(*this, in_place, std::forward<Data>(data), options,
                                            root, op);
  }
  template <class In, class Out, Operator F>
  void reduce(In&& input, Out&& output, F op, Rank root, const Options& options = {}) const {
    detail::issue<void, Collective::reduce>(*this, std::forward<In>(input),
                                            std::forward<Out>(output), options, root, op);
  }
  template <class Data, Operator F>
  Pending ireduce(Data&& data, F op, Rank root, const Options& options = {}) const {
    return detail::issue<Pending, Collective::reduce>(*this, in_place, std::forward<Data>(data),
                                                      options, root, op);
  }
  template <class In, class Out, Operator F>
  Pending ireduce(In&& input, Out&& output, F op, Rank root, const Options& options = {}) const {
    return detail::issue<Pending, Collective::reduce>(*this, std::forward<In>(input),
                                                      std::forward<Out>(output), options, root, op);
  }

  /// Rank r gets the combination of ranks 0 to r.
  template <class Data, Operator F>
  void scan(Data&& data, F op, const Options& options = {}) const {
    detail::issue<void, Collective::scan>(*this, in_place, std::forward<Data>(data), options, 0,
                                          op);
  }
  template <class In, class Out, Operator F>
  void scan(In&& input, Out&& output, F op, const Options& options = {}) const {
    detail::issue<void, Collective::scan>(*this, std::forward<In>(input), std::forward<Out>(output),
                                          options, 0, op);
  }
  template <class Data, Operator F>
  Pending iscan(Data&& data, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::scan>(*this, in_place, std::forward<Data>(data),
                                                    options, 0, op);
  }
  template <class In, class Out, Operator F>
  Pending iscan(In&& input, Out&& output, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::scan>(*this, std::forward<In>(input),
                                                    std::forward<Out>(output), options, 0, op);
  }

  /// Rank r gets the combination of ranks 0 to r - 1. Rank 0 gets the identity of a built-in
  /// operator on numbers, and otherwise its own contribution.
  template <class Data, Operator F>
  void exscan(Data&& data, F op, const Options& options = {}) const {
    detail::issue<void, Collective::exscan>(*this, in_place, std::forward<Data>(data), options, 0,
                                            op);
  }
  template <class In, class Out, Operator F>
  void exscan(In&& input, Out&& output, F op, const Options& options = {}) const {
    detail::issue<void, Collective::exscan>(*this, std::forward<In>(input),
                                            std::forward<Out>(output), options, 0, op);
  }
  template <class Data, Operator F>
  Pending iexscan(Data&& data, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::exscan>(*this, in_place, std::forward<Data>(data),
                                                      options, 0, op);
  }
  template <class In, class Out, Operator F>
  Pending iexscan(In&& input, Out&& output, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::exscan>(*this, std::forward<In>(input),
                                                      std::forward<Out>(output), options, 0, op);
  }

  /// Rank r gets block r of the combination. In place, the other blocks are left undefined, and a
  /// map or a set is left with this rank's share of the keys.
  template <class Data, Operator F>
  void reduce_scatter(Data&& data, F op, const Options& options = {}) const {
    detail::issue<void, Collective::reduce_scatter>(*this, in_place, std::forward<Data>(data),
                                                    options, 0, op);
  }
  template <class In, class Out, Operator F>
  void reduce_scatter(In&& input, Out&& output, F op, const Options& options = {}) const {
    detail::issue<void, Collective::reduce_scatter>(*this, std::forward<In>(input),
                                                    std::forward<Out>(output), options, 0, op);
  }
  template <class Data, Operator F>
  Pending ireduce_scatter(Data&& data, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::reduce_scatter>(
        *this, in_place, std::forward<Data>(data), options, 0, op);
  }
  template <class In, class Out, Operator F>
  Pending ireduce_scatter(In&& input, Out&& output, F op, const Options& options = {}) const {
    return detail::issue<Pending, Collective::reduce_scatter>(
        *this, std::forward<In>(input), std::forward<Out>(output), options, 0, op);
  }

  /// Every rank gets the root's data.
  template <class Data>
  void broadcast(Data&& data, Rank root, const Options& options = {}) const {
    detail::issue<void, Collective::broadcast>(*this, in_place, std::forward<Data>(data), options,
                                               root);
  }
  template <class Data>
  Pending ibroadcast(Data&& data, Rank root, const Options& options = {}) const {
    return detail::issue<Pending, Collective::broadcast>(*this, in_place, std::forward<Data>(data),
                                                         options, root);
  }

  /// Block r of every rank's output is rank r's input.
  template <class In, class Out>
  void allgather(In&& input, Out&& output, const Options& options = {}) const {
    detail::issue<void, Collective::allgather>(*this, std::forward<In>(input),
                                               std::forward<Out>(output), options);
  }
  template <class In, class Out>
  Pending iallgather(In&& input, Out&& output, const Options& options = {}) const {
    return detail::issue<Pending, Collective::allgather>(*this, std::forward<In>(input),
                                                         std::forward<Out>(output), options);
  }

  /// As allgather, but only the root receives; the others' output may be empty.
  template <class In, class Out>
  void gather(In&& input, Out&& output, Rank root, const Options& options = {}) const {
    detail::issue<void, Collective::gather>(*this, std::forward<In>(input),
                                            std::forward<Out>(output), options, root);
  }
  template <class In, class Out>
  Pending igather(In&& input, Out&& output, Rank root, const Options& options = {}) const {
    return detail::issue<Pending, Collective::gather>(*this, std::forward<In>(input),
                                                      std::forward<Out>(output), options, root);
  }

  /// Rank r gets block r of the root's input; the others' input may be empty.
  template <class In, class Out>
  void scatter(In&& input, Out&& output, Rank root, const Options& options = {}) const {
    detail::issue<void, Collective::scatter>(*this, std::forward<In>(input),
                                             std::forward<Out>(output), options, root);
  }
  template <class In, class Out>
  Pending iscatter(In&& input, Out&& output, Rank root, const Options& options = {}) const {
    return detail::issue<Pending, Collective::scatter>(*this, std::forward<In>(input),
                                                       std::forward<Out>(output), options, root);
  }

  /// Block r of the input goes to rank r, and block r of the output comes from it.
  template <class In, class Out>
  void alltoall(In&& input, Out&& output, const Options& options = {}) const {
    detail::issue<void, Collective::alltoall>(*this, std::forward<In>(input),
                                              std::forward<Out>(output), options);
  }
  template <class In, class Out>
  Pending ialltoall(In&& input, Out&& output, const Options& options = {}) const {
    return detail::issue<Pending, Collective::alltoall>(*this, std::forward<In>(input),
                                                        std::forward<Out>(output), options);
  }

  /// Returns once every rank has called it.
  void barrier(const Options& options = {}) const { run({}, options); }
  Pending ibarrier(const Options& options = {}) const { return start({}, options); }

  /// One value per rank, of any size. gather gives the other ranks an empty list.
  template <class T>
  [[nodiscard]] std::vector<T> allgather(const T& value, const Options& options = {}) const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    allgather(whole(value), values, options);
    return values;
  }
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& value, Rank root,
                                      const Options& options = {}) const {
    std::vector<T> values(rank() == root ? static_cast<std::size_t>(size()) : 0);
    gather(whole(value), values, root, options);
    return values;
  }
  template <class T>
  [[nodiscard]] T scatter(const std::vector<T>& values, Rank root,
                          const Options& options = {}) const {
    T value{};
    scatter(values, whole(value), root, options);
    return value;
  }

  /// Messages from one rank to another with one tag arrive in order, and never match a
  /// collective's. Both sides have the same type and count. A send may wait until its receive has
  /// begun.
  template <class Data>
  void send(Data&& data, Rank to, int tag = 0) const {
    transfer(detail::outgoing(std::forward<Data>(data), to, tag).raw());
  }
  template <class Data>
  Pending isend(Data&& data, Rank to, int tag = 0) const {
    static_assert(detail::Lasting<Data>, "a temporary input would not outlive the call");
    return detail::outgoing(std::forward<Data>(data), to, tag).start(*this);
  }
  template <class Data>
  void recv(Data&& data, Rank from, int tag = 0) const {
    auto message = detail::incoming(std::forward<Data>(data), from, tag);
    transfer(message.raw());
    message.finish();
  }
  template <class Data>
  Pending irecv(Data&& data, Rank from, int tag = 0) const {
    return detail::incoming(std::forward<Data>(data), from, tag).start(*this);
  }
  /// A send and a receive at once, so that a ring of ranks cannot deadlock. They may share a
  /// buffer.
  template <class In, class Out>
  void sendrecv(In&& input, Rank to, Out&& output, Rank from, int tag = 0) const {
    auto sent = detail::outgoing(std::forward<In>(input), to, tag);
    auto received = detail::incoming(std::forward<Out>(output), from, tag);
    transfer(sent.raw(), received.raw());
    received.finish();
  }

  /// The ranks that pass the same colour, ordered by key and then by rank. All ranks call it.
  Communicator split(int colour, int key = 0) const;
  /// The ranks of this host.
  Communicator split_by_host() const;
  /// The first rank of every host, or the second of every host, and so on.
  Communicator split_across_hosts() const;

  /// Returns a communicator of the ranks that are still in the job, in their present order. All of
  /// them call it, usually after a CommunicationError, on what connect() or the last shrink()
  /// returned. The job's older communicators are unusable afterwards.
  ///
  /// Throws CommunicationError if this rank is out of the job, and InputError over MPI.
  [[nodiscard]] Communicator shrink() const;

  TUTTI_NAME_MISTAKES_IN(allreduce)
  TUTTI_NAME_MISTAKES_IN(reduce)
  TUTTI_NAME_MISTAKES_IN(scan)
  TUTTI_NAME_MISTAKES_IN(exscan)
  TUTTI_NAME_MISTAKES_IN(reduce_scatter)
  TUTTI_NAME_MISTAKES_IN(broadcast)
  TUTTI_NAME_MISTAKES_IN(allgather)
  TUTTI_NAME_MISTAKES_IN(gather)
  TUTTI_NAME_MISTAKES_IN(scatter)
  TUTTI_NAME_MISTAKES_IN(alltoall)
};

#undef TUTTI_NAME_MISTAKES_IN

}  // namespace tutti
