// A plain MPI program with the communication of a spectral solver, for docs/recording.md. It knows
// nothing of tutti. Build it with mpicc.
#include <mpi.h>
#include <stdlib.h>

enum { steps = 20, steps_per_transpose = 10, halo = 1 << 16, block = 1 << 10 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t count = halo + ((size_t)block * ranks);
  double* field = calloc(count, sizeof(double));
  double* incoming = calloc(count, sizeof(double));
  if (field == NULL || incoming == NULL) MPI_Abort(MPI_COMM_WORLD, 1);

  for (int step = 0; step < steps; ++step) {
    MPI_Sendrecv(field, halo, MPI_DOUBLE, (rank + 1) % ranks, 0, incoming, halo, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double residual = 0;
    for (size_t i = 0; i < halo; ++i) {
      field[i] = (field[i] + incoming[i] + rank) / 2;
      residual += field[i] - incoming[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (step % steps_per_transpose == 0)
      MPI_Alltoall(field, block, MPI_DOUBLE, incoming, block, MPI_DOUBLE, MPI_COMM_WORLD);
  }
  free(field);
  free(incoming);
  MPI_Finalize();
}
