// MPI as people use it, rightly or not: mpi-habits NAME, on two ranks. Each rank prints `ok`.
#include <dlfcn.h>
#include <mpi.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <source_location>
#include <string>
#include <vector>

namespace {

using Ints = std::vector<int>;

int own_rank = 0;

void require(bool condition, std::source_location site = std::source_location::current()) {
  if (condition) return;
  std::fprintf(stderr, "rank %d fails at line %u\n", own_rank, site.line());
  std::_Exit(1);
}

void require_working(MPI_Comm comm = MPI_COMM_WORLD) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  require(sum == 2);
}

void tail_of_reduce_scatter() {
  for (const int each : {2, 200'000}) {
    Ints buffer(2UL * each, own_rank + 1);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, buffer.data(), each, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    Ints expected(each, 3);
    expected.resize(buffer.size(), own_rank + 1);
    require(buffer == expected);
  }
}

void aliased_buffers() {
  const Ints both{10, 11};
  Ints all(2);
  all[own_rank] = both[own_rank];
  MPI_Gather(&all[own_rank], 1, MPI_INT, all.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  require(own_rank != 0 || all == both);
  MPI_Allgather(&all[own_rank], 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);
  require(all == both);
  if (own_rank == 1) all = {0, 0};
  MPI_Scatter(all.data(), 1, MPI_INT, &all[own_rank], 1, MPI_INT, 0, MPI_COMM_WORLD);
  require(all[own_rank] == both[own_rank]);
}

void errors_that_return() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const Ints in(20, own_rank + 1);
  Ints out(20);
  const auto fails_at_root = [](int code) { require((code != MPI_SUCCESS) == (own_rank == 0)); };
  fails_at_root(MPI_Gather(in.data(), 10, MPI_INT, out.data(), 1, MPI_INT, 0, comm));
  fails_at_root(MPI_Scatter(in.data(), 1, MPI_INT, out.data(), 10, MPI_INT, 0, comm));
  require(MPI_Allreduce(in.data(), out.data(), 1, MPI_2INT, MPI_SUM, comm) != MPI_SUCCESS);
  out.assign(4, 0);
  require(MPI_Gather(in.data(), 1, MPI_INT, out.data(), 2, MPI_INT, 0, comm) == MPI_SUCCESS);
  require(own_rank != 0 || out == Ints{1, 0, 2, 0});
  require_working(comm);
  MPI_Comm_free(&comm);
}

template <class... Arguments>
void call_fortran(const char* name, Arguments... arguments) {
#ifdef OPEN_MPI
  void* library = dlopen("libmpi_mpifh.so", RTLD_NOW);
#else
  void* library = dlopen("libmpichfort.so", RTLD_NOW);
#endif
  require(library != nullptr);
  MPI_Fint code = 0;
  reinterpret_cast<void (*)(Arguments..., MPI_Fint*)>(dlsym(library, name))(arguments..., &code);
}

void fortran_meets_c() {
  int key = 0;
  const auto at_the_end = [](MPI_Comm, int, void*, void*) {
    require_working();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_the_end, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);

  int own = own_rank + 1;
  int sum = 0;
  std::array<MPI_Fint, 4> rest{1, MPI_Type_c2f(MPI_INTEGER), MPI_Op_c2f(MPI_SUM),
                               MPI_Comm_c2f(MPI_COMM_WORLD)};
  if (own_rank == 0) MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (own_rank == 1)
    call_fortran("mpi_allreduce_", &own, &sum, rest.data(), &rest[1], &rest[2], &rest[3]);
  require(sum == 3);
  call_fortran("mpi_finalize_");
}

void rare_types() {
  MPI_Datatype real = MPI_DATATYPE_NULL;
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_real(6, 30, &real);
  MPI_Type_contiguous(2, real, &pair);
  MPI_Type_commit(&pair);
  Ints data(2, own_rank + 7);
  MPI_Bcast(data.data(), 1, pair, 0, MPI_COMM_WORLD);
  require(data == Ints{7, 7});
#if MPI_VERSION >= 4
  MPI_Type_contiguous_c(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  data.assign(2, own_rank);
  if (own_rank == 0) MPI_Bcast(data.data(), 1, pair, 1, MPI_COMM_WORLD);
  if (own_rank == 1) MPI_Bcast_c(data.data(), 2, MPI_INT, 1, MPI_COMM_WORLD);
  require(data == Ints{1, 1});
#endif
}

// Rank 1 joins the collective only once it has a message that rank 0's MPI must still push.
void send_pending_during_a_collective() {
  require_working();
  Ints data(4'000'000, own_rank + 5);
  MPI_Request send = MPI_REQUEST_NULL;
  const int count = static_cast<int>(data.size());
  if (own_rank == 0) MPI_Isend(data.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD, &send);
  if (own_rank == 1) MPI_Recv(data.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  require_working();
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  require(data.back() == 5);
}

// MPI gives the handle of a communicator or a datatype that was freed to the next one.
void handles_that_return() {
  for (const int size : {2, 1, 2}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, own_rank / size, 0, &comm);
    MPI_Type_contiguous(size, MPI_INT, &type);
    MPI_Type_commit(&type);
    Ints data{1, 1};
    MPI_Allreduce(MPI_IN_PLACE, data.data(), 2, MPI_INT, MPI_SUM, comm);
    require(data == Ints{size, size});
    Ints all(4, own_rank + 1);
    MPI_Allgather(MPI_IN_PLACE, 0, type, all.data(), 1, type, comm);
    require(size == 1 ? all == Ints(4, own_rank + 1) : all == Ints{1, 1, 2, 2});
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
  }
}

// Two calls that MPI must judge, and one that is right once the datatype is committed.
void derived_types_for_mpi() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  Ints data(2, own_rank + 1);
  require(MPI_Bcast(data.data(), 1, pair, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
  MPI_Type_commit(&pair);
  require(MPI_Bcast(data.data(), 1, pair, 0, MPI_COMM_WORLD) == MPI_SUCCESS && data == Ints{1, 1});
  const int code = MPI_Allreduce(MPI_IN_PLACE, data.data(), 1, pair, MPI_SUM, MPI_COMM_WORLD);
  require(code != MPI_SUCCESS || data == Ints{2, 2});
  MPI_Type_free(&pair);
}

// Only rank 1 has the mock of CUDA. Seven calls use its memory there, and three do not.
void buffers_in_gpu_memory() {
  Ints host(1024);
  int* const gpu = static_cast<int*>(dlsym(RTLD_DEFAULT, "mock_gpu_memory"));
  require((gpu != nullptr) == (own_rank == 1));
  int* const data = own_rank == 1 ? gpu : host.data();
  const Ints own(2, own_rank + 1);
  MPI_Allreduce(own.data(), data, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(data[0] == 3);
  data[0] = own_rank + 7;
  MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD);
  require(data[0] == 7);
  MPI_Gather(own.data(), 1, MPI_INT, data, 1, MPI_INT, 1, MPI_COMM_WORLD);
  require(own_rank == 0 || (data[0] == 1 && data[1] == 2));
  MPI_Scatter(own.data(), 1, MPI_INT, data, 1, MPI_INT, 0, MPI_COMM_WORLD);
  require(data[0] == 1);
  MPI_Alltoall(own.data(), 1, MPI_INT, data, 1, MPI_INT, MPI_COMM_WORLD);
  require(data[0] == 1 && data[1] == 2);
  const Ints counts{0, 1};
  const Ints places{-5000, 3};
  MPI_Allgatherv(own.data(), own_rank, MPI_INT, data, counts.data(), places.data(), MPI_INT,
                 MPI_COMM_WORLD);
  require(data[3] == 2);
  MPI_Reduce_scatter(own.data(), data, counts.data(), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(own_rank == 0 || data[0] == 3);

  MPI_Reduce(own.data(), data, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Gather(own.data(), 1, MPI_INT, data, 1, MPI_INT, 0, MPI_COMM_WORLD);
  require_working();
}

// Another vendor's memory, which the processor cannot read. MPI refuses the call before it reads.
void unreadable_buffer() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  void* device = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(MPI_Allreduce(device, device, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD) != MPI_SUCCESS);
}

void only_a_session() {
#if MPI_VERSION >= 4
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "habits", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  require_working(comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
#endif
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)()> habits{{"tail", tail_of_reduce_scatter},
                                                 {"aliases", aliased_buffers},
                                                 {"errors", errors_that_return},
                                                 {"fortran", fortran_meets_c},
                                                 {"types", rare_types},
                                                 {"derived", derived_types_for_mpi},
                                                 {"gpu", buffers_in_gpu_memory},
                                                 {"unreadable", unreadable_buffer},
                                                 {"pending", send_pending_during_a_collective},
                                                 {"handles", handles_that_return}};
  const std::string name = words[1];
  if (name == "session") {
    only_a_session();
  } else {
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    habits.at(name)();
    if (name != "fortran") MPI_Finalize();
  }
  std::cout << "ok\n" << std::flush;  // one write, which another rank's cannot split
}
