#include <arpa/inet.h>
#include <mpi.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <tutti/error.hpp>

#include "benchmarks/transports/contestant.hpp"
#include "real/net/descriptor.hpp"

namespace tutti::contest {
namespace {

using real::Descriptor;

void require(bool worked) {
  if (!worked) throw Error("the bare socket failed: " + real::last_system_error());
}

Descriptor connect_pair(int rank) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  Descriptor own{socket(AF_INET, SOCK_STREAM, 0)};
  if (rank == 0) {
    require(bind(own.get(), generic, length) == 0 && listen(own.get(), 1) == 0 &&
            getsockname(own.get(), generic, &length) == 0);
  }
  MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (rank == 0) return Descriptor{accept(own.get(), nullptr, nullptr)};
  require(connect(own.get(), generic, length) == 0);
  return own;
}

}  // namespace

Contestant socket_limit(int rank) {
  const auto link = std::make_shared<Descriptor>(connect_pair(rank));
  const int on = 1;
  require(setsockopt(link->get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0);
  const auto exchange = [link](const Work& work) {
    constexpr std::size_t piece = std::size_t{256} << 10;
    const std::size_t bytes = work.count * sizeof(float);
    auto* data = reinterpret_cast<char*>(work.data);
    // Like a reduction in place, it overwrites only what it has sent.
    for (std::size_t sent = 0, received = 0; received < bytes;) {
      const std::size_t to_send = std::min(bytes, received + piece) - sent;
      const ssize_t out = to_send == 0 ? 0 : send(link->get(), data + sent, to_send, MSG_DONTWAIT);
      require(out >= 0 || errno == EAGAIN);
      sent += std::max<ssize_t>(out, 0);
      const ssize_t in = recv(link->get(), data + received, sent - received, MSG_DONTWAIT);
      require(in >= 0 || errno == EAGAIN);
      received += std::max<ssize_t>(in, 0);
    }
  };
  return {"limit", exchange, false};
}

Contestant memory_limit(int rank, std::size_t most_bytes) {
  constexpr std::size_t page = 4096;
  std::byte* own = nullptr;
  std::byte* other = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(static_cast<MPI_Aint>(page + most_bytes), 1, MPI_INFO_NULL,
                          MPI_COMM_WORLD, static_cast<void*>(&own), &window);
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 1 - rank, &size, &unit, static_cast<void*>(&other));
  std::memset(own, 0, page + most_bytes);
  MPI_Barrier(MPI_COMM_WORLD);
  // One flag each way, and one copy out of the other rank's memory.
  const auto exchange = [own, other](const Work& work) {
    const std::atomic_ref own_calls{*reinterpret_cast<std::uint64_t*>(own)};
    const std::atomic_ref other_calls{*reinterpret_cast<std::uint64_t*>(other)};
    const std::uint64_t call = own_calls.load(std::memory_order_relaxed) + 1;
    own_calls.store(call, std::memory_order_release);
    while (other_calls.load(std::memory_order_acquire) < call) continue;
    std::memcpy(work.data, other + page, work.count * sizeof(float));
  };
  return {"limit", exchange, false};
}

}  // namespace tutti::contest
