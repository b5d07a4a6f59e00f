// A background thread for sockets and timers. It keeps Asio out of every other file.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tutti/units.hpp>

#include "real/net/address.hpp"
#include "real/net/tls.hpp"

namespace tutti::real {

using SharedBytes = std::shared_ptr<const std::string>;

/// An encrypted connection. It lives while someone holds it or a read or write is under way, and is
/// used on its loop's thread only.
class Stream {
 public:
  using Received = std::function<void(std::optional<std::string>)>;

  virtual ~Stream() = default;

  /// Makes the TLS handshake, which comes before any read or write. `then` runs once it is over.
  virtual void secure(Tls::Role role, std::string_view token, std::string_view purpose,
                      std::function<void()> then) = 0;
  /// Why the connection has ended, if it has.
  virtual Problem problem() const = 0;

  /// Gives exactly `size` bytes, or nothing if the connection ends first.
  virtual void read(std::size_t size, Received then) = 0;
  /// Queues bytes. `then` runs once they were written, or never can be.
  virtual void write(SharedBytes bytes, std::function<void()> then = {}) = 0;
  void write(std::string bytes, std::function<void()> then = {}) {
    write(std::make_shared<const std::string>(std::move(bytes)), std::move(then));
  }
  /// Closes the connection after that time. Each call replaces the last, and nullopt cancels it.
  virtual void close_after(std::optional<Seconds> time) = 0;
  virtual void close() = 0;

  virtual int socket() = 0;
  /// Removes the socket from the loop, and returns it with its TLS session.
  virtual ProvedSocket release() = 0;
};

using StreamPtr = std::shared_ptr<Stream>;
/// Gets a new connection, or the problem that prevented it.
using Connected = std::function<void(const StreamPtr&, Problem)>;

class Loop {
 public:
  /// Starts the thread, with all signals blocked.
  Loop();
  ~Loop();

  /// Ends the thread. Owners call it before they destroy what its callbacks use, and at exit, which
  /// destroys what Asio uses.
  void stop();

  /// Both do `work` on the loop's thread. `post` returns at once, and `run` waits for it.
  void post(std::function<void()> work);
  void run(const std::function<void()>& work);

  /// Calls `tick` ten times a second with the time that has passed. Time for which the whole
  /// process was suspended does not count, so that a resumed job does not find everybody silent.
  void on_tick(std::function<void(Seconds)> tick);
  /// The longest time for which the loop has stood still, as when the process was suspended.
  Seconds longest_pause() const;

  void accept(Descriptor listener, std::function<void(StreamPtr)> accepted);
  /// Closes the listeners, so that new connections are refused.
  void stop_accepting();
  /// Why a connection that waits cannot be accepted; empty if none does.
  std::string accept_error();

  /// Connects, and closes the connection `limit` from now. `from` chooses the adapter.
  void dial(const Address& address, const std::optional<Address>& from, Seconds limit,
            Connected then);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti::real
