#include <arpa/inet.h>
#include <mpi.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <tutti/error.hpp>

#include "benchmarks/transports/contestant.hpp"
#include "real/net/descriptor.hpp"

namespace tutti::contest {
namespace {

using real::Descriptor;

// No multiple of a page: some processors copy slowly between certain offsets within pages, and a
// stream of whole pages would stay at one.
constexpr std::size_t piece = (std::size_t{511} << 10) - 192;

void require(bool worked) {
  if (!worked) throw Error("the bare socket failed: " + real::last_system_error());
}

std::size_t moved(ssize_t result) {
  require(result > 0 || (result < 0 && errno == EAGAIN));
  return std::max<ssize_t>(result, 0);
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
  // Into one buffer that stays in the cache, with up to two pieces on their way.
  const auto sink = std::make_shared<std::array<char, piece>>();
  const auto exchange = [link, sink](const Work& work) {
    const std::size_t bytes = work.count * sizeof(float);
    const auto* data = reinterpret_cast<const char*>(work.data);
    for (std::size_t sent = 0, received = 0; sent < bytes || received < bytes;) {
      if (sent < bytes && sent <= received + piece) {
        sent += moved(send(link->get(), data + sent, std::min(bytes - sent, piece), MSG_DONTWAIT));
      }
      if (received < bytes) {
        received +=
            moved(recv(link->get(), sink->data(), std::min(bytes - received, piece), MSG_DONTWAIT));
      }
    }
  };
  return {"limit", exchange, false};
}

Contestant memory_limit(int rank) {
  constexpr std::size_t page = 4096;
  std::byte* own = nullptr;
  std::byte* other = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(static_cast<MPI_Aint>(page + piece), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                          static_cast<void*>(&own), &window);
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 1 - rank, &size, &unit, static_cast<void*>(&other));
  std::memset(own, 0, page + piece);
  MPI_Barrier(MPI_COMM_WORLD);
  // One flag each way, and the vector is filled from a piece of the other rank's memory.
  const auto exchange = [own, other](const Work& work) {
    const std::atomic_ref own_calls{*reinterpret_cast<std::uint64_t*>(own)};
    const std::atomic_ref other_calls{*reinterpret_cast<std::uint64_t*>(other)};
    const std::uint64_t call = own_calls.load(std::memory_order_relaxed) + 1;
    own_calls.store(call, std::memory_order_release);
    while (other_calls.load(std::memory_order_acquire) < call) continue;
    const std::size_t bytes = work.count * sizeof(float);
    for (std::size_t done = 0; done < bytes; done += piece) {
      std::memcpy(work.data + (done / sizeof(float)), other + page, std::min(bytes - done, piece));
    }
  };
  return {"limit", exchange, false};
}

}  // namespace tutti::contest
