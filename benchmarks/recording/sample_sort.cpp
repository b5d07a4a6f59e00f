// An MPI application that mostly does alltoalls: it sorts random keys across its ranks, ten times.
#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace {

using Keys = std::vector<unsigned>;

std::vector<int> places_of(const std::vector<int>& counts) {
  std::vector<int> places(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), places.begin(), 0);
  return places;
}

Keys sorted_across_ranks(const Keys& keys, int ranks) {
  constexpr int samples_per_rank = 16;
  Keys samples(static_cast<std::size_t>(samples_per_rank) * ranks);
  MPI_Allgather(keys.data(), samples_per_rank, MPI_UNSIGNED, samples.data(), samples_per_rank,
                MPI_UNSIGNED, MPI_COMM_WORLD);
  std::ranges::sort(samples);

  Keys outgoing = keys;
  std::vector<int> sent;
  auto rest = outgoing.begin();
  for (int rank = 1; rank <= ranks; ++rank) {
    const auto end = std::partition(rest, outgoing.end(), [&](unsigned key) {
      return rank == ranks || key < samples[rank * samples_per_rank];
    });
    sent.push_back(static_cast<int>(end - rest));
    rest = end;
  }
  std::vector<int> received(ranks);
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD);
  Keys own(std::reduce(received.begin(), received.end()));
  MPI_Alltoallv(outgoing.data(), sent.data(), places_of(sent).data(), MPI_UNSIGNED, own.data(),
                received.data(), places_of(received).data(), MPI_UNSIGNED, MPI_COMM_WORLD);
  std::ranges::sort(own);
  return own;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::mt19937 random{static_cast<unsigned>(rank)};
  Keys keys(100'000);
  for (int round = 0; round < 10; ++round) {
    std::ranges::generate(keys, std::ref(random));
    sorted_across_ranks(keys, ranks);
  }
  MPI_Finalize();
}
