#include "real/mpi/host_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "real/net/handshake.hpp"
#include "real/shm/shm.hpp"

namespace tutti::mpi {
namespace {

std::string target_of(const std::string& link) {
  std::error_code unreadable;
  return std::filesystem::read_symlink(link, unreadable).string();
}

/// `offer` is the path of the first rank's descriptor, a space, and what that must lead to.
real::Descriptor open_offered(const std::string& offer) {
  const std::string path = offer.substr(0, offer.find(' '));
  if (offer != path + " " + target_of(path))
    throw CommunicationError("this rank cannot see the first rank's memory in /proc");
  real::Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
  if (!file) throw CommunicationError(path + ": " + real::last_system_error());
  return file;
}

}  // namespace

HostMemory::HostMemory(MPI_Comm comm, const real::Roster& roster, const real::Settings& settings)
    : rank_(roster.rank), place_of_(roster.peers.size(), -1) {
  // A process id means something only within its namespace.
  const real::PeerInfo& own = roster.peers[rank_];
  const std::vector<std::string> homes = gather_texts(
      comm, fmt::format("{} {} {}", own.machine, own.location, target_of("/proc/self/ns/pid")));
  std::vector<Rank> neighbours;
  for (Rank rank = 0; rank < std::ssize(homes); ++rank) {
    if (homes[rank] == homes[rank_]) neighbours.push_back(rank);
  }
  const std::size_t count = neighbours.size();
  segment_.emplace(count * (count - 1) / 2 * real::shm_link_size(static_cast<Rank>(count)));

  std::string report = std::to_string(getpid());
  const auto attempt = [&](const auto& step) {
    try {
      if (count > 1) step();
    } catch (const CommunicationError& error) {
      report.clear();
      if (settings.log_level >= detail::LogLevel::info)
        fmt::print(stderr, "[{}] MPI carries this host's messages: {}\n", rank_, error.what());
    }
  };
  real::Descriptor file;
  std::string offer;
  if (rank_ == neighbours.front()) {
    attempt([&] {
      file = segment_->create("tutti-" + real::random_token());
      const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file.get());
      offer = path + " " + target_of(path);
    });
  }
  offer = gather_texts(comm, offer)[neighbours.front()];
  if (rank_ != neighbours.front()) attempt([&] { segment_->map(open_offered(offer)); });

  const std::vector<std::string> reports = gather_texts(comm, report);
  if (std::ranges::any_of(neighbours, [&](Rank rank) { return reports[rank].empty(); })) return;
  for (const Rank rank : neighbours) {
    place_of_[rank] = static_cast<Rank>(processes_.size());
    processes_.push_back(settings.single_copy ? std::stoi(reports[rank]) : 0);
  }
}

std::unique_ptr<real::Link> HostMemory::link_to(Rank peer) const {
  const auto ranks = static_cast<Rank>(processes_.size());
  const std::size_t low = std::min(place_of_[rank_], place_of_[peer]);
  const std::size_t high = std::max(place_of_[rank_], place_of_[peer]);
  const std::size_t pair = (high * (high - 1) / 2) + low;
  return real::open_shm_link(segment_->data() + (pair * real::shm_link_size(ranks)), rank_ < peer,
                             ranks, processes_[place_of_[peer]]);
}

}  // namespace tutti::mpi
