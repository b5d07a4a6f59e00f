// Training with bounded staleness: a rank does not wait for a step's gradients, but applies them
// when they arrive, and never gets more than three steps ahead of the slowest rank.
//
//   tutti launch -n 4 -- example-stale-regression
//   example-stale-regression switch:hosts=4,bandwidth=10Gbps
#include <deque>
#include <tutti/staleness.hpp>

#include "regression.hpp"
#include "run.hpp"

struct Update {
  Vector gradient;
  tutti::Pending sum;
};

void train(tutti::Communicator& world) {
  const std::vector<Sample> samples = my_samples(world);
  Vector weights{};
  std::deque<Update> updates;
  tutti::Staleness staleness{world, 3};
  for (int step = 0; step < 200; ++step) {
    Update& update = updates.emplace_back(Update{gradient_at(weights, samples), {}});
    world.compute({50e-9 * static_cast<double>(samples.size())});
    update.sum = world.iallreduce(update.gradient, tutti::sum);
    staleness.advance();
    for (; !updates.empty() && updates.front().sum.test(); updates.pop_front()) {
      descend(weights, updates.front().gradient);
    }
  }
  for (Update& update : updates) {
    update.sum.wait();
    descend(weights, update.gradient);
  }
  staleness.finish();
  report(world, weights, samples);
}

int main(int argc, char** argv) { return run(argc, argv, train); }
