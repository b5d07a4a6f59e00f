// Training that survives the loss of ranks. The survivors shrink the job, share out the samples
// again, and go on from the latest step that any of them has finished.
//
//   tutti launch -n 4 --min-ranks 2 -- example-resilient-regression    (then kill a rank)
//   example-resilient-regression switch:hosts=4,bandwidth=10Gbps 2 300ms
#include <chrono>
#include <thread>

#include "regression.hpp"
#include "run.hpp"

struct Progress {
  int step = 0;
  Vector weights{};
};

/// Stands in for a step's real work, and takes 5 ms on a real or a simulated clock.
void work(const tutti::Communicator& world) {
  const tutti::Seconds end = world.now() + tutti::Seconds{0.005};
  world.compute({0.005});
  while (world.now() < end) std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

void train_from(const tutti::Communicator& world, Progress& progress) {
  // A call that failed on this rank may have succeeded on another. The copy keeps `progress` valid
  // if this call fails too.
  Progress latest = progress;
  world.allreduce(latest,
                  [](const Progress& a, const Progress& b) { return a.step < b.step ? b : a; });
  progress = latest;
  std::fprintf(stderr, "rank %d of %d starts at step %d\n", world.rank(), world.size(),
               progress.step);

  const std::vector<Sample> samples = my_samples(world);
  for (; progress.step < 200; ++progress.step) {
    Vector gradient = gradient_at(progress.weights, samples);
    work(world);
    world.allreduce(gradient, tutti::sum);
    descend(progress.weights, gradient);
  }
  report(world, progress.weights, samples);
}

void train(tutti::Communicator& world) {
  for (Progress progress;;) {
    try {
      return train_from(world, progress);
    } catch (const tutti::CommunicationError& error) {
      if (error.lost_ranks().empty()) throw;
      world = world.shrink();
    }
  }
}

int main(int argc, char** argv) { return run(argc, argv, train); }
