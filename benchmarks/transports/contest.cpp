// tutti and its peers take turns inside the same processes, so that the machine's moods hit all
// alike. Under mpirun:
//
//   bench-transports tcp|shm|preload MPI_NAME FOLDER SIZES COLLECTIVES [gloo] [limit] [plain]
//
// With `preload`, tutti is whatever LD_PRELOAD has put in front of the MPI library. `plain` adds
// tutti without encryption. Lists have commas. For each case and peer it prints, between tabs:
// transport, ranks, collective, bytes, peer, the peer's median seconds, tutti's, and the median of
// their ratios turn by turn.
#include <dlfcn.h>
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <tutti/tutti.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "benchmarks/transports/contestant.hpp"

namespace tutti::contest {
namespace {

constexpr double seconds_a_turn = 0.002;

Contestant tutti_contestant(const Communicator& world) {
  return {"tutti", [world, element = element_of(Type::float32, Op::sum)](const Work& work) {
            world.run({work.collective, element, work.count, work.input, work.data});
          }};
}

/// A search from here finds nothing that was preloaded. The preload library also defines `PMPI_`
/// names, so the MPI library is found by a function that has no need to be replaced.
void* mpi_library() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library);
  return dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

Contestant mpi_contestant(const std::string& name, int ranks, void* library) {
  auto* allreduce = reinterpret_cast<decltype(&MPI_Allreduce)>(dlsym(library, "MPI_Allreduce"));
  auto* broadcast = reinterpret_cast<decltype(&MPI_Bcast)>(dlsym(library, "MPI_Bcast"));
  auto* allgather = reinterpret_cast<decltype(&MPI_Allgather)>(dlsym(library, "MPI_Allgather"));
  auto* alltoall = reinterpret_cast<decltype(&MPI_Alltoall)>(dlsym(library, "MPI_Alltoall"));
  return {name, [=](const Work& work) {
            const int count = static_cast<int>(work.count);
            if (work.collective == Collective::allreduce) {
              allreduce(MPI_IN_PLACE, work.data, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            } else if (work.collective == Collective::broadcast) {
              broadcast(work.data, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
            } else if (work.collective == Collective::allgather) {
              allgather(MPI_IN_PLACE, 0, MPI_FLOAT, work.data, count / ranks, MPI_FLOAT,
                        MPI_COMM_WORLD);
            } else {
              alltoall(work.input, count / ranks, MPI_FLOAT, work.data, count / ranks, MPI_FLOAT,
                       MPI_COMM_WORLD);
            }
          }};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class Contest {
 public:
  Contest(Communicator world, Collective collective, std::size_t count)
      : world_(std::move(world)),
        data_(count),
        input_(collective == Collective::alltoall ? count : 0) {
    work_ = {collective, data_.data(), input_.empty() ? nullptr : input_.data(), count};
  }

  void check(const Contestant& contestant) {
    std::ranges::fill(data_, static_cast<float>(world_.rank() + 1));
    std::ranges::fill(input_, static_cast<float>(world_.rank() + 1));
    contestant.run(work_);
    const std::size_t ranks = world_.size();
    for (std::size_t i = 0; contestant.computes && i < data_.size(); i += 1 + (i / 1024)) {
      std::size_t expected =
          work_.collective == Collective::allreduce ? ranks * (ranks + 1) / 2 : 1;
      if (has_blocks(work_.collective)) expected += i / (data_.size() / ranks);
      if (data_[i] != static_cast<float>(expected))
        throw Error(contestant.name + " gave a wrong result");
    }
  }

  /// Seconds a call, on the slowest rank.
  double time(const Contestant& contestant, std::size_t calls) {
    // A call that is not timed lines the ranks up and warms the contestant's own buffers.
    if (calls > 1) contestant.run(work_);
    world_.barrier();
    const Seconds start = world_.now();
    for (std::size_t i = 0; i < calls; ++i) contestant.run(work_);
    double each = (world_.now() - start).value / static_cast<double>(calls);
    world_.run({Collective::allreduce, element_of(Type::float64, Op::max), 1, nullptr, &each});
    return each;
  }

  std::size_t calls_a_turn(const Contestant& contestant) {
    std::size_t calls = 1;
    for (int tries = 0; tries < 3 && (tries == 0 || calls > 1); ++tries) {
      calls = 1 + static_cast<std::size_t>(seconds_a_turn / time(contestant, calls));
    }
    return calls;
  }

 private:
  Communicator world_;
  std::vector<float> data_;
  std::vector<float> input_;
  Work work_;
};

// The first contestant is tutti.
void compare(const Communicator& world, std::string_view transport, Collective collective,
             Bytes size, std::span<const Contestant> contestants) {
  const std::size_t count = detail::count_for_size(collective, size, {sizeof(float)}, world.size());
  if (count == 0) return;
  Contest contest{world, collective, count};
  std::vector<std::size_t> calls;
  for (const Contestant& contestant : contestants) {
    contest.check(contestant);
    calls.push_back(contest.calls_a_turn(contestant));
  }
  const std::size_t turns = size.value >= (std::size_t{16} << 20) ? 5 : 11;
  std::vector<std::vector<double>> times(contestants.size());
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (std::size_t place = 0; place < contestants.size(); ++place) {
      const std::size_t who = (place + turn) % contestants.size();
      times[who].push_back(contest.time(contestants[who], calls[who]));
    }
  }
  for (std::size_t who = 1; world.rank() == 0 && who < contestants.size(); ++who) {
    std::vector<double> ratios;
    for (std::size_t turn = 0; turn < turns; ++turn)
      ratios.push_back(times[who][turn] / times[0][turn]);
    fmt::print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", transport, world.size(), name_of(collective),
               size.value, contestants[who].name, median(times[who]), median(times[0]),
               median(ratios));
  }
}

void run(const std::vector<std::string>& words) {
  const std::string& transport = words.at(0);
  const bool preloaded = transport == "preload";
  const Communicator world = connect({.transport = preloaded ? "shm" : transport});
  std::vector<Bytes> sizes;
  for (const std::string_view size : detail::split(words.at(3), ','))
    sizes.push_back(parse_bytes(size));

  std::vector contestants{
      preloaded ? mpi_contestant("tutti", world.size(), RTLD_DEFAULT) : tutti_contestant(world),
      mpi_contestant(words.at(1), world.size(), mpi_library())};
  if (preloaded && dlsym(RTLD_DEFAULT, "MPI_Allreduce") == dlsym(mpi_library(), "MPI_Allreduce"))
    throw Error("no library is preloaded");
  for (const std::string& extra : std::span{words}.subspan(5)) {
    if (extra == "gloo")
      contestants.push_back(gloo_contestant(world.rank(), world.size(), words[2]));
    if (extra == "plain") {
      contestants.push_back(tutti_contestant(connect({.transport = transport, .encrypt = false})));
      contestants.back().name = "plain";
    }
    if (extra != "limit" || world.size() != 2) continue;
    contestants.push_back(transport == "tcp" ? socket_limit(world.rank())
                                             : memory_limit(world.rank()));
  }
  for (const std::string_view name : detail::split(words.at(4), ',')) {
    const Collective collective = parse_collective(name);
    const std::size_t entrants = collective == Collective::allreduce ? contestants.size() : 2;
    for (const Bytes size : sizes)
      compare(world, transport, collective, size, std::span{contestants}.first(entrants));
  }
  world.barrier();
}

}  // namespace
}  // namespace tutti::contest

int main(int count, char** words) {
  MPI_Init(&count, &words);
  try {
    tutti::contest::run({words + 1, words + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench-transports: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
