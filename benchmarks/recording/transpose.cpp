// An application that mostly does alltoalls: it smooths the rows of a matrix and transposes it,
// twenty times, as a spectral solver does. It is built for MPI and for tutti.
#include <vector>

#ifdef WITH_MPI
#include <mpi.h>
#else
#include <tutti/tutti.hpp>
#endif

template <class Alltoall>
void solve(int ranks, const Alltoall& alltoall) {
  const int rows = 512 / ranks;
  const int columns = rows * ranks;
  std::vector<double> own(static_cast<std::size_t>(rows) * columns, 1);
  std::vector<double> outgoing(own.size());
  std::vector<double> incoming(own.size());
  for (int round = 0; round < 20; ++round) {
    for (int row = 0; row < rows; ++row) {
      const double* line = &own[row * columns];
      for (int column = 0; column < columns; ++column)
        outgoing[(column * rows) + row] = (line[column] + line[(column + 1) % columns]) / 2;
    }
    alltoall(outgoing, incoming);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column)
        own[(row * columns) + column] =
            incoming[(((column / rows * rows) + row) * rows) + (column % rows)];
    }
  }
}

int main() {
#ifdef WITH_MPI
  MPI_Init(nullptr, nullptr);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  solve(ranks, [&](const auto& outgoing, auto& incoming) {
    const int count = static_cast<int>(outgoing.size()) / ranks;
    MPI_Alltoall(outgoing.data(), count, MPI_DOUBLE, incoming.data(), count, MPI_DOUBLE,
                 MPI_COMM_WORLD);
  });
  MPI_Finalize();
#else
  const tutti::Communicator world = tutti::connect();
  solve(world.size(),
        [&](const auto& outgoing, auto& incoming) { world.alltoall(outgoing, incoming); });
#endif
}
