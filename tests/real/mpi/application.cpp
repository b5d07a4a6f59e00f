// An MPI program that hands one of its own communicators to tutti.
#include <fmt/core.h>

#include <tutti/mpi.hpp>

namespace {

int sum_over(const tutti::Communicator& ranks, int value) {
  std::vector<int> values{value};
  ranks.allreduce(values, tutti::sum);
  return values[0];
}

std::string refusal_of(MPI_Comm comm) {
  try {
    tutti::from_mpi(comm);
  } catch (const tutti::InputError&) {
    return "refused";
  }
  return "accepted";
}

}  // namespace

int main(int count, char** words) {
  const std::string too_early = refusal_of(MPI_COMM_WORLD);
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);

  // This receive would take any message that tutti sent on the application's communicator.
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &pending);
  const tutti::Communicator ranks = tutti::from_mpi(half);
  const int sum = sum_over(ranks, rank);
  MPI_Send(&rank, 1, MPI_INT, ranks.rank(), 0, half);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);

  int size = 0;
  for (int i = 0; i < 3; ++i) size = sum_over(tutti::from_mpi(MPI_COMM_WORLD).split(0), 1);
  const std::string null = refusal_of(MPI_COMM_NULL);
  MPI_Finalize();

  std::string too_late = "accepted";
  try {
    sum_over(ranks, 1);
  } catch (const tutti::InputError&) {
    too_late = "refused";
  }
  fmt::print("{}: rank {} of {}, sum {}, got {}, size {}, {} {} {}\n", rank, ranks.rank(),
             ranks.size(), sum, received, size, too_early, null, too_late);
}
