// usage: bench-halo-recording FOLDER RANKS CALLS
// Writes the recording of a job that is larger than this machine: a ring of halo exchanges, with an
// allreduce after each. CALLS is that of all ranks together.
#include <numeric>
#include <string>

#include "algorithms/recording/folder.hpp"
#include "algorithms/recording/journal.hpp"

using namespace tutti;
using namespace tutti::recording;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::filesystem::path folder = argv[1];
  std::vector<Rank> all(std::stoul(argv[2]));
  std::iota(all.begin(), all.end(), 0);
  const auto ranks = static_cast<Rank>(all.size());
  prepare_folder(folder);
  create_directories(journals_in(folder));
  for (const Rank rank : all) {
    Journal journal{journals_in(folder), rank, ranks, "node"};
    journal.add_communicator(all, 0);
    Time time = 0;
    const auto add = [&](Function function, Record record) {
      record.function = function;
      record.start = time + 1000 + rank;
      record.end = time += 5000;
      journal.add_call({&record, 1});
    };
    using Kind = Record::Kind;
    add({}, {.kind = Kind::begin});
    for (long round = std::stol(argv[3]) / ranks / 4; round > 0; --round) {
      const Rank previous = (rank + ranks - 1) % ranks;
      add(function_named("MPI_Irecv"), {.request = 1, .kind = Kind::recv_started});
      add(function_named("MPI_Send"),
          {.sent = 8192, .peer = (rank + 1) % ranks, .kind = Kind::send});
      add(function_named("MPI_Wait"),
          {.received = 8192, .peer = previous, .request = 1, .kind = Kind::recv});
      add(function_named("MPI_Allreduce"), collective_record(Collective::allreduce, 8, 0, rank, 0));
    }
    add({}, {.kind = Kind::end});
  }
  archive_what_is_left(folder);
}
