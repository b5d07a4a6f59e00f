// An MPI program that knows nothing of tutti.
//
//   open-mpi-call COLLECTIVE BYTES          makes the one call, and sends nothing else
//   open-mpi-call COLLECTIVE BYTES CALLS    then prints the median seconds of separate calls
//   open-mpi-call ordered BYTES             fails if a non-commutative reduction goes wrong
//   open-mpi-call mixed BYTES               fails if a call with differing datatypes goes wrong
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;

void call(const std::string& name, std::vector<float>& data, std::vector<float>& other) {
  const int count = static_cast<int>(data.size());
  const int block = count / ranks;
  if (name == "allreduce") {
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (name == "reduce") {
    MPI_Reduce(other.data(), data.data(), count, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
  } else if (name == "broadcast") {
    MPI_Bcast(data.data(), count, MPI_FLOAT, 0, MPI_COMM_WORLD);
  } else if (name == "allgather") {
    MPI_Allgather(other.data(), block, MPI_FLOAT, data.data(), block, MPI_FLOAT, MPI_COMM_WORLD);
  } else if (name == "alltoall") {
    MPI_Alltoall(other.data(), block, MPI_FLOAT, data.data(), block, MPI_FLOAT, MPI_COMM_WORLD);
  } else if (name == "reduce-scatter") {
    const std::vector<int> counts(ranks, block);
    MPI_Reduce_scatter(other.data(), data.data(), counts.data(), MPI_FLOAT, MPI_SUM,
                       MPI_COMM_WORLD);
  } else {
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
}

// Writes one decimal number after the other.
void join_digits(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    int& result = static_cast<int*>(right)[i];
    result = std::stoi(std::to_string(static_cast<int*>(left)[i]) + std::to_string(result));
  }
}

bool keeps_order(int count) {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(join_digits, 0, &op);
  int expected = 0;
  for (int r = 0; r < ranks; ++r) expected = (10 * expected) + r + 1;
  const std::vector<int> own(count, rank + 1);
  std::vector<int> result;
  const auto is_right = [&] {
    const bool right = std::ranges::all_of(result, [&](int value) { return value == expected; });
    result.assign(count, 0);
    return right;
  };
  bool right = is_right();
  MPI_Allreduce(own.data(), result.data(), count, MPI_INT, op, MPI_COMM_WORLD);
  right &= is_right();
  result = own;
  MPI_Allreduce(MPI_IN_PLACE, result.data(), count, MPI_INT, op, MPI_COMM_WORLD);
  right &= is_right();
  for (int root = 0; root < ranks; ++root) {
    MPI_Reduce(own.data(), result.data(), count, MPI_INT, op, root, MPI_COMM_WORLD);
    right &= is_right() || rank != root;
    result = own;
    MPI_Reduce(rank == root ? MPI_IN_PLACE : own.data(), result.data(), count, MPI_INT, op, root,
               MPI_COMM_WORLD);
    right &= is_right() || rank != root;
  }
  std::vector<int> counts(ranks, count / ranks);
  for (const bool in_place : {false, true}) {
    result = own;
    MPI_Reduce_scatter(in_place ? MPI_IN_PLACE : own.data(), result.data(), counts.data(), MPI_INT,
                       op, MPI_COMM_WORLD);
    result.resize(counts[rank]);
    right &= is_right();
    counts.back() += std::exchange(counts.front(), 0);
  }
  MPI_Op_free(&op);
  return right;
}

// MPI asks only that both ends of a message agree on its sequence of basic types.
bool serves_mixed_datatypes(int count) {
  constexpr int run = 7;
  MPI_Datatype runs = MPI_DATATYPE_NULL;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(run, MPI_INT, &runs);
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&runs);
  MPI_Type_commit(&spaced);
  const int block = run * ((count / ranks / run) + 1);
  const int whole = (block * ranks) + run;

  std::vector<int> expected(whole);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<int> result = rank == 0 ? expected : std::vector<int>(whole);
  MPI_Bcast(result.data(), rank == 0 ? whole : whole / run, rank == 0 ? MPI_INT : runs, 0,
            MPI_COMM_WORLD);
  bool right = result == expected;

  expected.resize(block * ranks);
  result.assign(2 * expected.size(), 0);
  const auto has_spaced = [&](auto value_at) {
    for (int i = 0; i < block * ranks; ++i) right &= result[2 * i] == value_at(i);
  };
  MPI_Allgather(&expected[rank * block], block / run, runs, result.data(), block, spaced,
                MPI_COMM_WORLD);
  has_spaced([](int i) { return i; });
  MPI_Alltoall(expected.data(), block, MPI_INT, result.data(), block, spaced, MPI_COMM_WORLD);
  has_spaced([&](int i) { return (rank * block) + (i % block); });
  MPI_Type_free(&runs);
  MPI_Type_free(&spaced);
  return right;
}

void time_calls(const std::string& name, int count, int calls) {
  std::vector<float> data(count);
  std::vector<float> other(count);
  call(name, data, other);
  std::vector<double> times(calls);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    call(name, data, other);
    time = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  std::ranges::sort(times);
  if (rank == 0 && calls > 0) std::printf("%.6f\n", times[(calls - 1) / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string name = argv[1];
  const int count = std::stoi(argv[2]) / 4;
  bool right = true;
  if (name == "ordered") {
    right = keeps_order(count);
    if (!right) std::puts("wrong order");
  } else if (name == "mixed") {
    right = serves_mixed_datatypes(count);
  } else {
    time_calls(name, count, argc > 3 ? std::stoi(argv[3]) : 0);
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
