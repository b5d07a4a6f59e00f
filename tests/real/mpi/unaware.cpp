// An MPI program that knows nothing of tutti. Rank 0 prints a digest of every rank's buffers after
// each call, so two runs agree only if all results, and all bytes left alone, do.
#include <mpi.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<unsigned>;

std::vector<std::string> names;
std::vector<unsigned long> digests;
int world_rank = 0;

template <class T>
void note(const std::string& name, const std::vector<T>& values) {
  names.push_back(name);
  digests.push_back(std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}));
}

Numbers numbers(int count, unsigned salt = 0) {
  Numbers values(count + 1);
  for (unsigned i = 0; i < values.size(); ++i)
    values[i] = ((i + salt) * 7919U) + (world_rank * 104729U) + 1;
  return values;
}

// Composes maps x → ax + b, whose two numbers lie `gap` apart. That does not commute.
template <int gap>
void compose(void* first, void* second, int* count, MPI_Datatype* /*type*/) {
  const auto* left = static_cast<const unsigned*>(first);
  auto* right = static_cast<unsigned*>(second);
  for (int i = 0; i < *count; ++i, left += gap + 1, right += gap + 1) {
    right[gap] += right[0] * left[gap];
    right[0] *= left[0];
  }
}

struct Group {
  explicit Group(MPI_Comm handle) : comm(handle) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    root = size / 2;
  }

  MPI_Comm comm;
  int rank = 0;
  int size = 0;
  int root = 0;
};

// The first and last number of each item. MPI leaves the rest to the library's discretion.
Numbers results_in(const Numbers& buffer, int items, int width) {
  Numbers results;
  for (int i = 0; i < items * width; i += width)
    results.insert(results.end(), {buffer[i], buffer[i + width - 1]});
  return results;
}

void reductions(const Group& group, const std::string& label, int count, MPI_Datatype type,
                MPI_Op op, int width) {
  const auto& [comm, rank, size, root] = group;
  for (const bool in_place : {false, true}) {
    const Numbers input = numbers((count + 1) * size * width);
    const void* from = in_place ? MPI_IN_PLACE : input.data();
    Numbers output;
    const auto fresh = [&] {
      return (output = in_place ? input : numbers(static_cast<int>(input.size()), 5)).data();
    };
    const auto done = [&](const std::string& name, int items) {
      note(label + " " + name + (in_place ? " in place" : ""), results_in(output, items, width));
    };
    MPI_Allreduce(from, fresh(), count, type, op, comm);
    done("allreduce", count);
    // MPICH 4.0 itself crashes on a long reduce in place at another root than 0.
    const int target = in_place && count > 100 ? 0 : root;
    MPI_Reduce(rank == target ? from : input.data(), fresh(), count, type, op, target, comm);
    done("reduce", count);
    MPI_Scan(from, fresh(), count, type, op, comm);
    done("scan", count);
    MPI_Exscan(from, fresh(), count, type, op, comm);
    done("exscan", rank == 0 ? 0 : count);
    MPI_Reduce_scatter_block(from, fresh(), count, type, op, comm);
    done("reduce-scatter-block", count);
    std::vector<int> counts(size, count);
    counts[0] = count / 2;
    MPI_Reduce_scatter(from, fresh(), counts.data(), type, op, comm);
    done("reduce-scatter", counts[rank]);
  }
}

// Odd ranks describe the same numbers with another datatype than even ranks.
void movements(const Group& group, const std::string& label, int count) {
  const auto& [comm, rank, size, root] = group;
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_UNSIGNED, 0, 2 * sizeof(unsigned), &every_other);
  MPI_Type_commit(&every_other);
  MPI_Datatype type = rank % 2 == 1 ? every_other : MPI_UNSIGNED;
  std::vector<int> counts(size);
  std::vector<int> mutual(size);
  std::vector<int> places(size);
  for (int i = 0; i < size; ++i) {
    counts[i] = i == 1 ? 0 : count;
    mutual[i] = (i + rank) % 3 == 0 ? count / 2 : count;
    places[i] = (size - 1 - i) * (count + 1);
  }
  for (const bool in_place : {false, true}) {
    const Numbers input = numbers(2 * (count + 1) * size);
    const void* from = in_place ? MPI_IN_PLACE : input.data();
    Numbers output;
    const auto fresh = [&] { return (output = numbers(static_cast<int>(input.size()), 5)).data(); };
    const auto done = [&](const std::string& name) {
      note(label + " " + name + (in_place ? " in place" : ""), output);
    };
    MPI_Bcast(fresh(), count, type, root, comm);
    done("bcast");
    MPI_Allgather(from, count, MPI_UNSIGNED, fresh(), count, type, comm);
    done("allgather");
    MPI_Allgatherv(from, counts[rank], type, fresh(), counts.data(), places.data(), type, comm);
    done("allgatherv");
    MPI_Alltoall(from, count, type, fresh(), count, MPI_UNSIGNED, comm);
    done("alltoall");
    MPI_Alltoallv(from, mutual.data(), places.data(), type, fresh(), mutual.data(), places.data(),
                  type, comm);
    done("alltoallv");
    MPI_Gather(rank == root ? from : input.data(), count, type, fresh(), count, type, root, comm);
    done("gather");
    void* block = fresh();
    MPI_Scatter(input.data(), count, type, in_place && rank == root ? MPI_IN_PLACE : block, count,
                type, root, comm);
    done("scatter");
  }
  MPI_Type_free(&every_other);
}

void everything(MPI_Comm comm, const std::string& name) {
  const Group group{comm};
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_UNSIGNED, &pair);
  MPI_Type_commit(&pair);
  MPI_Datatype gapped_pair = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_UNSIGNED, &gapped_pair);
  MPI_Type_commit(&gapped_pair);
  std::array<MPI_Op, 2> ops{};
  MPI_Op_create(compose<1>, 0, ops.data());
  MPI_Op_create(compose<2>, 0, &ops[1]);
  for (const int count : {0, 3, 5001}) {
    const std::string label = name + " " + std::to_string(count);
    reductions(group, label + " sum", count, MPI_UNSIGNED, MPI_SUM, 1);
    reductions(group, label + " composition", count, pair, ops[0], 2);
    reductions(group, label + " gapped composition", count, gapped_pair, ops[1], 3);
    movements(group, label, count);
  }
  for (MPI_Op& op : ops) MPI_Op_free(&op);
  MPI_Type_free(&pair);
  MPI_Type_free(&gapped_pair);
}

template <class T>
void reduce_as(const std::string& name, MPI_Datatype type, std::initializer_list<MPI_Op> ops) {
  for (MPI_Op op : ops) {
    std::vector<T> values;
    for (int i = 0; i < 9; ++i)
      values.push_back(static_cast<T>(((i * (world_rank + 2)) % 4) - (i % 2)));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), 9, type, op, MPI_COMM_WORLD);
    note(name, values);
  }
}

void predefined_types() {
  reduce_as<signed char>("signed char", MPI_SIGNED_CHAR, {MPI_MIN, MPI_PROD, MPI_BXOR, MPI_LOR});
  // MPICH 4.0 compares unsigned numbers as signed, so its maximum is not a reference.
  reduce_as<unsigned short>("unsigned short", MPI_UNSIGNED_SHORT, {MPI_BAND, MPI_LAND});
  reduce_as<long>("long", MPI_LONG, {MPI_MIN, MPI_SUM, MPI_BOR, MPI_LXOR});
  reduce_as<float>("float", MPI_FLOAT, {MPI_SUM, MPI_MAX});
  reduce_as<double>("double", MPI_DOUBLE, {MPI_SUM, MPI_MIN});
  reduce_as<unsigned char>("byte", MPI_BYTE, {MPI_BOR});
  reduce_as<std::complex<double>>("complex", MPI_C_DOUBLE_COMPLEX, {MPI_SUM});

  struct Located {
    double value;
    int index;
  };
  std::array<Located, 5> best{};
  for (int i = 0; i < 5; ++i) best[i] = {static_cast<double>((i * world_rank) % 3), world_rank};
  MPI_Allreduce(MPI_IN_PLACE, best.data(), 5, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  for (const Located& entry : best)
    note("maxloc", std::vector<double>{entry.value, 1.0 * entry.index});
}

void absolute_addresses() {
  Numbers values = numbers(8);
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(&values[5], addresses.data());
  MPI_Get_address(&values[1], &addresses[1]);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(2, 2, addresses.data(), MPI_UNSIGNED, &type);
  MPI_Type_commit(&type);
  // Rank 1 takes the same four numbers side by side.
  if (world_rank == 1) {
    MPI_Bcast(values.data(), 4, MPI_UNSIGNED, 0, MPI_COMM_WORLD);
  } else {
    MPI_Bcast(MPI_BOTTOM, 1, type, 0, MPI_COMM_WORLD);
  }
  note("bottom", values);
  MPI_Type_free(&type);
}

// Rank 1 reaches the barrier only after rank 0, inside it, has served a large receive.
void pending_traffic() {
  Numbers values = numbers(1 << 20);
  MPI_Request request = MPI_REQUEST_NULL;
  if (world_rank == 0)
    MPI_Irecv(values.data(), 1 << 20, MPI_UNSIGNED, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
              &request);
  if (world_rank == 1) MPI_Ssend(values.data(), 1 << 20, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  note("pending", values);
}

void across_groups(MPI_Comm half) {
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - (world_rank % 2), 1, &both);
  Numbers sums(3);
  MPI_Allreduce(numbers(3).data(), sums.data(), 3, MPI_UNSIGNED, MPI_SUM, both);
  note("intercommunicator", sums);
  MPI_Comm_free(&both);
}

void print_digests() {
  const Group world{MPI_COMM_WORLD};
  const int count = static_cast<int>(digests.size());
  std::vector<unsigned long> all(digests.size() * world.size);
  const std::vector<int> counts(world.size, count);
  std::vector<int> places(world.size);
  std::exclusive_scan(counts.begin(), counts.end(), places.begin(), 0);
  MPI_Gatherv(digests.data(), count, MPI_UNSIGNED_LONG, all.data(), counts.data(), places.data(),
              MPI_UNSIGNED_LONG, 0, MPI_COMM_WORLD);
  for (int i = 0; world_rank == 0 && i < count; ++i) {
    std::printf("%s:", names[i].c_str());
    for (const int place : places) std::printf(" %lx", all[place + i]);
    std::printf("\n");
  }
}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, world_rank, &half);
  everything(MPI_COMM_WORLD, "world");
  everything(half, "half");
  predefined_types();
  absolute_addresses();
  pending_traffic();
  across_groups(half);
  MPI_Comm_free(&half);
  print_digests();
  MPI_Finalize();
}
