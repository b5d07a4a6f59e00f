#include "real/net/loop.hpp"

#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <asio/executor_work_guard.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <deque>
#include <future>
#include <thread>

#include "algorithms/base/threads.hpp"
#include "real/net/fork_guard.hpp"

namespace tutti::real {
namespace {

// Asio makes these on first use, and destroys them at exit. They must be older than the exit
// handler in which a rank leaves its jobs and stops their loops.
[[maybe_unused]] const std::array categories{&asio::error::get_system_category(),
                                             &asio::error::get_misc_category()};

using Clock = std::chrono::steady_clock;
using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;
using Timer =
    asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, asio::io_context::executor_type>;

constexpr std::chrono::milliseconds tick_interval{100};
constexpr Seconds max_tick{0.5};

Socket adopt(asio::io_context& io, Descriptor descriptor) {
  const int yes = 1;
  setsockopt(descriptor.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  Socket socket{io};
  if (!descriptor) return socket;
  keep_from_children(descriptor.get());
  asio::error_code error;
  error = socket.assign(Protocol{Address::near_end(descriptor.get()).family(), 0}, descriptor.get(),
                        error);
  if (!error) descriptor.release();
  return socket;
}

class Connection final : public Stream, public std::enable_shared_from_this<Connection> {
 public:
  Connection(asio::io_context& io, Descriptor socket)
      : socket_(adopt(io, std::move(socket))), timer_(io) {}

  void connect(const Address& address, Connected then) {
    socket_.async_connect(
        Protocol::endpoint{address.data(), address.size()},
        [self = shared_from_this(), then = std::move(then)](const asio::error_code& error) {
          const int number = error == asio::error::operation_aborted ? ETIMEDOUT : error.value();
          then(self, error ? Problem::from_errno(number) : Problem{});
        });
  }

  void secure(Tls::Role role, std::string_view token, std::string_view purpose,
              std::function<void()> then) override {
    tls_ = std::make_unique<Tls>(socket(), role, token, purpose);
    shake(std::move(then));
  }

  Problem problem() const override {
    return tls_ ? tls_->problem() : Problem::from_errno(ETIMEDOUT);
  }

  void read(std::size_t size, Received then) override {
    incoming_.resize(size);
    read_from(0, std::move(then));
  }

  void write(SharedBytes bytes, std::function<void()> then) override {
    outgoing_.emplace_back(std::move(bytes), std::move(then));
    if (outgoing_.size() == 1) write_all();
  }

  void close_after(std::optional<Seconds> time) override {
    const std::chrono::duration<double> delay{time.value_or(Seconds{}).value};
    timer_.expires_at(time ? Clock::now() + std::chrono::duration_cast<Clock::duration>(delay)
                           : Clock::time_point::max());
    if (!time) return;
    timer_.async_wait([weak = weak_from_this()](const asio::error_code& /*cancelled*/) {
      const auto self = weak.lock();
      if (self && self->timer_.expiry() <= Clock::now()) self->close();
    });
  }

  void close() override { release(); }
  int socket() override { return socket_.native_handle(); }

  ProvedSocket release() override {
    asio::error_code ignored;
    return {Descriptor{socket_.release(ignored)}, std::move(tls_)};
  }

 private:
  // Callbacks never run inside the call that asks for them.
  void later(std::function<void()> work) {
    if (work) asio::post(socket_.get_executor(), std::move(work));
  }

  // `again` also runs if the connection is closed meanwhile.
  void when_ready(Socket::wait_type event, std::function<void()> again) {
    socket_.async_wait(event, [self = shared_from_this(), again = std::move(again)](
                                  const asio::error_code& /*closed*/) { again(); });
  }

  void shake(std::function<void()> then) {
    if (!tls_ || tls_->shake()) return later(std::move(then));
    when_ready(Socket::wait_read, [this, then = std::move(then)] { shake(then); });
  }

  void read_from(std::size_t offset, Received then) {
    const std::span<std::byte> room = std::as_writable_bytes(std::span{incoming_});
    for (std::size_t size = 1; tls_ && size != 0 && offset < room.size(); offset += size)
      size = tls_->read(room.subspan(offset));
    const bool is_whole = offset == room.size();
    if (!is_whole && !problem()) {
      return when_ready(Socket::wait_read,
                        [this, offset, then = std::move(then)] { read_from(offset, then); });
    }
    later([self = shared_from_this(), is_whole, then = std::move(then)] {
      then(is_whole ? std::optional{std::move(self->incoming_)} : std::nullopt);
    });
  }

  // A long message is encrypted piece by piece, because many connections may share its bytes.
  void write_all() {
    while (!outgoing_.empty()) {
      const Tls::Flush outcome = tls_ ? tls_->flush() : Tls::Flush::failed;
      if (outcome == Tls::Flush::waiting)
        return when_ready(Socket::wait_write, [this] { write_all(); });
      auto& [bytes, then] = outgoing_.front();
      const std::string_view piece = std::string_view{*bytes}.substr(sealed_, Tls::record_size);
      if (outcome == Tls::Flush::done && !piece.empty()) {
        tls_->seal(std::as_bytes(std::span{piece}));
        sealed_ += piece.size();
      } else {
        later(std::move(then));
        outgoing_.pop_front();
        sealed_ = 0;
      }
    }
  }

  Socket socket_;
  std::unique_ptr<Tls> tls_;  // null once this end has closed the connection
  Timer timer_;
  std::string incoming_;
  std::deque<std::pair<SharedBytes, std::function<void()>>> outgoing_;
  std::size_t sealed_ = 0;  // of the first of those
};

struct Acceptor : std::enable_shared_from_this<Acceptor> {
  Acceptor(asio::io_context& context, Descriptor socket, std::function<void(StreamPtr)> handler)
      : io(context),
        listener(adopt(io, std::move(socket))),
        pause(io),
        accepted(std::move(handler)) {}

  // Asio's own accept would leave the sockets open in programs that this process starts.
  void accept_all() {
    if (!listener.is_open()) return;
    while (Descriptor socket{
        accept4(listener.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
      accepted(std::make_shared<Connection>(io, std::move(socket)));
    }
    const auto again = [self = shared_from_this()](const asio::error_code&) { self->accept_all(); };
    const bool failed = errno != EAGAIN;
    error = failed ? last_system_error() : "";
    // A process with no file to spare gets that error also when nobody waits.
    if (pollfd waiting{listener.native_handle(), POLLIN, 0}; failed && poll(&waiting, 1, 0) == 0)
      error.clear();
    if (!failed) {
      listener.async_wait(Socket::wait_read, again);
    } else {
      pause.expires_after(tick_interval);
      pause.async_wait(again);
    }
  }

  asio::io_context& io;
  Socket listener;
  Timer pause;
  std::function<void(StreamPtr)> accepted;
  std::string error;
};

}  // namespace

struct Loop::State {
  void await_tick() {
    last_tick = Clock::now();
    ticker.expires_after(tick_interval);
    ticker.async_wait([this](const asio::error_code&) {
      const Seconds passed = since_tick();
      longest_pause = std::max(longest_pause, passed);
      await_tick();
      for (const auto& tick : ticks) tick(std::min(passed, max_tick));
    });
  }

  Seconds since_tick() const {
    return {std::chrono::duration<double>(Clock::now() - last_tick).count()};
  }

  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{io.get_executor()};
  Timer ticker{io};
  std::vector<std::function<void(Seconds)>> ticks;
  Clock::time_point last_tick;
  Seconds longest_pause{};
  std::vector<std::weak_ptr<Acceptor>> acceptors;
  std::thread thread;
};

Loop::Loop() : state_(std::make_unique<State>()) {
  Tls::prepare();
  state_->thread = detail::start_helper_thread([this] { state_->io.run(); });
}

Loop::~Loop() { stop(); }

void Loop::stop() {
  if (!state_->thread.joinable()) return;
  post([this] { state_->io.stop(); });
  state_->thread.join();
}

void Loop::post(std::function<void()> work) { asio::post(state_->io, std::move(work)); }

void Loop::run(const std::function<void()>& work) {
  if (!state_->thread.joinable() || std::this_thread::get_id() == state_->thread.get_id())
    return work();
  const auto task = std::make_shared<std::packaged_task<void()>>(work);
  std::future<void> done = task->get_future();
  post([task] { (*task)(); });
  done.get();
}

void Loop::on_tick(std::function<void(Seconds)> tick) {
  run([&] {
    if (state_->ticks.empty()) state_->await_tick();
    state_->ticks.push_back(std::move(tick));
  });
}

Seconds Loop::longest_pause() const {
  return std::max(state_->longest_pause, state_->since_tick());
}

void Loop::accept(Descriptor listener, std::function<void(StreamPtr)> accepted) {
  run([&] {
    const auto acceptor =
        std::make_shared<Acceptor>(state_->io, std::move(listener), std::move(accepted));
    state_->acceptors.push_back(acceptor);
    acceptor->accept_all();
  });
}

void Loop::stop_accepting() {
  run([&] {
    for (const std::weak_ptr<Acceptor>& each : std::exchange(state_->acceptors, {})) {
      asio::error_code error;
      if (const auto acceptor = each.lock()) error = acceptor->listener.close(error);
    }
  });
}

std::string Loop::accept_error() {
  std::string error;
  run([&] {
    for (const std::weak_ptr<Acceptor>& each : state_->acceptors) {
      if (const auto acceptor = each.lock(); acceptor && error.empty()) error = acceptor->error;
    }
  });
  return error;
}

void Loop::dial(const Address& address, const std::optional<Address>& from, Seconds limit,
                Connected then) {
  post([this, address, from, limit, then = std::move(then)] {
    Descriptor socket{::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!socket) return then(nullptr, Problem::from_errno(errno));
    if (from && from->family() == address.family()) {
      // The port is chosen at the connection, so that many connections can share one.
      const int yes = 1;
      setsockopt(socket.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &yes, sizeof yes);
      if (bind(socket.get(), from->with_port(0).data(), from->size()) != 0)
        return then(nullptr, Problem::from_errno(errno));
    }
    const auto connection = std::make_shared<Connection>(state_->io, std::move(socket));
    connection->close_after(limit);
    connection->connect(address, then);
  });
}

}  // namespace tutti::real
