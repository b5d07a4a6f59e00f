// usage: bench-mpi-calls CALLS
// Prints the nanoseconds of one call in a ring of MPI_Irecv, MPI_Send and MPI_Wait of 8 bytes.
#include <mpi.h>

#include <iostream>
#include <string>

#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double in = 0;
  const double out = 0;
  const double time = nanoseconds_of(std::stol(argv[1]) / 3, [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  if (rank == 0) std::cout << time / 3 << '\n';
  MPI_Finalize();
}
