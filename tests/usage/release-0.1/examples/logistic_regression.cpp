// Data-parallel training: every rank works on its share, and an allreduce adds the gradients.
// The model is the same on any number of ranks.
//
//   tutti launch -n 4 -- example-logistic-regression
//   example-logistic-regression switch:hosts=4,bandwidth=10Gbps
#include "regression.hpp"
#include "run.hpp"

void train(tutti::Communicator& world) {
  const std::vector<Sample> samples = my_samples(world);
  Vector weights{};
  for (int step = 0; step < 200; ++step) {
    Vector gradient = gradient_at(weights, samples);
    world.compute({50e-9 * static_cast<double>(samples.size())});
    world.allreduce(gradient, tutti::sum);
    descend(weights, gradient);
  }
  report(world, weights, samples);
}

int main(int argc, char** argv) { return run(argc, argv, train); }
