#include "real/net/loop.hpp"

#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <asio/executor_work_guard.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/read.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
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

  void connect(const Address& address, Loop::Dialled then) {
    socket_.async_connect(
        Protocol::endpoint{address.data(), address.size()},
        [self = shared_from_this(), then = std::move(then)](const asio::error_code& error) {
          const bool late = error == asio::error::operation_aborted;
          then(error ? nullptr : self, late ? "no answer" : error.message());
        });
  }

  void read(std::size_t size, Received then) override {
    incoming_.resize(size);
    asio::async_read(socket_, asio::buffer(incoming_),
                     [self = shared_from_this(), then = std::move(then)](
                         const asio::error_code& error, std::size_t /*size*/) {
                       then(error ? std::nullopt : std::optional{std::move(self->incoming_)});
                     });
  }

  void write(SharedBytes bytes, std::function<void()> then) override {
    outgoing_.emplace_back(std::move(bytes), std::move(then));
    if (outgoing_.size() == 1) write_first();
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

  Descriptor release() override {
    asio::error_code ignored;
    return Descriptor{socket_.release(ignored)};
  }

 private:
  void write_first() {
    asio::async_write(socket_, asio::buffer(*outgoing_.front().first),
                      [self = shared_from_this()](const asio::error_code&, std::size_t) {
                        const auto then = std::move(self->outgoing_.front().second);
                        self->outgoing_.pop_front();
                        if (!self->outgoing_.empty()) self->write_first();
                        if (then) then();
                      });
  }

  Socket socket_;
  Timer timer_;
  std::string incoming_;
  std::deque<std::pair<SharedBytes, std::function<void()>>> outgoing_;
};

struct Acceptor : std::enable_shared_from_this<Acceptor> {
  Acceptor(asio::io_context& context, Descriptor socket, std::function<void(StreamPtr)> handler)
      : io(context),
        listener(adopt(io, std::move(socket))),
        pause(io),
        accepted(std::move(handler)) {}

  // Asio's own accept would leave the sockets open in programs that this process starts.
  void accept_all() {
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
  void await_tick(std::function<void(Seconds)> tick) {
    ticker.expires_after(tick_interval);
    ticker.async_wait(
        [this, tick = std::move(tick), since = Clock::now()](const asio::error_code&) {
          const Seconds passed{std::chrono::duration<double>(Clock::now() - since).count()};
          await_tick(tick);
          tick(std::min(passed, max_tick));
        });
  }

  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{io.get_executor()};
  Timer ticker{io};
  std::vector<std::weak_ptr<Acceptor>> acceptors;
  std::thread thread;
};

Loop::Loop() : state_(std::make_unique<State>()) {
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
  run([&] { state_->await_tick(std::move(tick)); });
}

void Loop::accept(Descriptor listener, std::function<void(StreamPtr)> accepted) {
  run([&] {
    const auto acceptor =
        std::make_shared<Acceptor>(state_->io, std::move(listener), std::move(accepted));
    state_->acceptors.push_back(acceptor);
    acceptor->accept_all();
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

void Loop::dial(const Address& address, Seconds limit, Dialled then) {
  post([this, address, limit, then = std::move(then)] {
    Descriptor socket{::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!socket) return then(nullptr, last_system_error());
    const auto connection = std::make_shared<Connection>(state_->io, std::move(socket));
    connection->close_after(limit);
    connection->connect(address, then);
  });
}

}  // namespace tutti::real
