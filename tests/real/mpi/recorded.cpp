// An MPI program with each kind of call that a recording has to follow. Rank 1 is late for a
// receive.
#include <mpi.h>

#include <array>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

namespace {

int rank = 0;
int size = 0;
std::array<int, 1000> out{};
std::array<int, 1000> in{};

void exchange_messages(MPI_Comm comm) {
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds{300});
  MPI_Sendrecv(out.data(), 10, MPI_INT, next, 1, in.data(), 1000, MPI_INT, MPI_ANY_SOURCE, 1, comm,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(out.data(), 10, MPI_INT, MPI_PROC_NULL, 0, in.data(), 10, MPI_INT, MPI_PROC_NULL, 0,
               comm, MPI_STATUS_IGNORE);

  std::array<MPI_Request, 4> requests{};
  for (int i = 0; i < 2; ++i) {
    MPI_Irecv(&in[100 * i], 100, MPI_INT, previous, MPI_ANY_TAG, comm, &requests[i]);
    MPI_Isend(out.data(), 20, MPI_INT, next, 2 + i, comm, &requests[2 + i]);
  }
  int index = 0;
  MPI_Waitany(4, requests.data(), &index, MPI_STATUS_IGNORE);
  for (int done = 0; done == 0;) MPI_Testall(4, requests.data(), &done, MPI_STATUSES_IGNORE);

  MPI_Recv_init(in.data(), 30, MPI_INT, previous, 4, comm, requests.data());
  MPI_Send_init(out.data(), 30, MPI_INT, next, 4, comm, &requests[1]);
  for (int i = 0; i < 2; ++i) {
    MPI_Startall(2, requests.data());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(requests.data());
  MPI_Request_free(&requests[1]);

  MPI_Isend(out.data(), 40, MPI_INT, next, 5, comm, requests.data());
  MPI_Request_free(requests.data());
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(MPI_ANY_SOURCE, 5, comm, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in.data(), 1000, MPI_INT, &message, MPI_STATUS_IGNORE);

  MPI_Irecv(in.data(), 1, MPI_INT, MPI_ANY_SOURCE, 99, comm, requests.data());
  MPI_Cancel(requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
}

void make_collectives(MPI_Comm comm) {
  std::vector<int> counts(size);
  std::vector<int> places(size);
  const std::vector<int> own(size, rank + 1);
  std::iota(counts.begin(), counts.end(), 1);
  for (int i = 0; i < size; ++i) places[i] = 10 * i;
  MPI_Gatherv(out.data(), rank + 1, MPI_INT, in.data(), rank == 0 ? counts.data() : nullptr,
              rank == 0 ? places.data() : nullptr, MPI_INT, 0, comm);
  MPI_Alltoallv(out.data(), own.data(), places.data(), MPI_INT, in.data(), counts.data(),
                places.data(), MPI_INT, comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in.data(), 5, MPI_INT, comm);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(out.data(), in.data(), 100, MPI_INT, MPI_SUM, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(comm, rank % 2, -rank, &half);
  MPI_Bcast(in.data(), 50, MPI_INT, 0, half);
  MPI_Comm_free(&half);
}

// A ring as a grid, and a line as a graph.
void exchange_with_neighbours(MPI_Comm comm) {
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(comm, 1, &size, &periodic, 0, &ring);
  const std::array sent{1, 2};
  const std::array received{2, 1};
  const std::array places{0, 10};
  MPI_Neighbor_alltoallv(out.data(), sent.data(), places.data(), MPI_INT, in.data(),
                         received.data(), places.data(), MPI_INT, ring);
  const int previous = rank - 1;
  const int next = rank + 1;
  const int weight = 1;
  MPI_Comm line = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(comm, rank > 0 ? 1 : 0, &previous, &weight, next < size ? 1 : 0,
                                 &next, &weight, MPI_INFO_NULL, 0, &line);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ineighbor_allgather(out.data(), 7, MPI_INT, in.data(), 7, MPI_INT, line, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  exchange_messages(copy);
  make_collectives(MPI_COMM_WORLD);
  exchange_with_neighbours(MPI_COMM_WORLD);
  MPI_Finalize();
}
