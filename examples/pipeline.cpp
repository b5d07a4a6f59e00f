// Pipeline-parallel training with overlapped gradients. The layers are divided between two stages,
// which pass activations forward and errors back. The replicas of a stage add a layer's gradients
// in the background while they work on the layer before. The loss is the same on any number of
// ranks.
//
//   tutti launch -n 4 -- example-pipeline
//   example-pipeline switch:hosts=4,bandwidth=10Gbps
#include <iomanip>

#include "layer.hpp"
#include "run.hpp"

constexpr int layer_count = 4;
constexpr int sample_count = 24;
constexpr tutti::Seconds time_of_a_layer{20e-6};

Activations input_of(int sample) {
  Activations input{};
  for (std::size_t i = 0; i < width; ++i)
    input[i] = 0.5 * std::sin((sample + 1.0) * static_cast<double>(i + 1));
  return input;
}

/// The network is to learn to reverse its input.
Activations error_of(const Activations& output, int sample) {
  const Activations input = input_of(sample);
  Activations error{};
  for (std::size_t i = 0; i < width; ++i) error[i] = output[i] - input[width - 1 - i];
  return error;
}

class Stage {
 public:
  Stage(const tutti::Communicator& world, int stages)
      : pipeline_(world.split(world.rank() / stages)),
        replicas_(world.split(world.rank() % stages)) {
    for (int i = 0; i < layer_count / stages; ++i)
      layers_.emplace_back((pipeline_.rank() * layer_count / stages) + i);
    for (int sample = replicas_.rank(); sample < sample_count; sample += replicas_.size())
      microbatches_.push_back({sample, std::vector<Activations>(layers_.size() + 1), {}});
  }

  /// One step on all samples. Gives this rank's share of the loss.
  double step() {
    std::vector<tutti::Pending> under_way;
    for (Microbatch& batch : microbatches_) forward(batch, under_way);
    double loss = 0;
    for (Microbatch& batch : microbatches_) loss += backward(batch, under_way);
    // A replica with no samples has only zeros to add.
    for (std::size_t i = layers_.size(); microbatches_.empty() && i-- > 0;)
      under_way.push_back(replicas_.iallreduce(layers_[i].gradient, tutti::sum));
    for (tutti::Pending& call : under_way) call.wait();
    for (Layer& layer : layers_) layer.descend(1.0 / sample_count);
    return loss;
  }

 private:
  struct Microbatch {
    int sample;
    std::vector<Activations> activations;  ///< before each layer, and after the last
    Activations error;
  };

  bool is_first() const { return pipeline_.rank() == 0; }
  bool is_last() const { return pipeline_.rank() == pipeline_.size() - 1; }

  void forward(Microbatch& batch, std::vector<tutti::Pending>& under_way) {
    if (is_first()) {
      batch.activations.front() = input_of(batch.sample);
    } else {
      pipeline_.recv(batch.activations.front(), pipeline_.rank() - 1);
    }
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      batch.activations[i + 1] = layers_[i].forward(batch.activations[i]);
      pipeline_.compute(time_of_a_layer);
    }
    if (!is_last())
      under_way.push_back(pipeline_.isend(batch.activations.back(), pipeline_.rank() + 1));
  }

  double backward(Microbatch& batch, std::vector<tutti::Pending>& under_way) {
    double loss = 0;
    if (is_last()) {
      batch.error = error_of(batch.activations.back(), batch.sample);
      for (const double error : batch.error) loss += error * error / sample_count;
    } else {
      pipeline_.recv(batch.error, pipeline_.rank() + 1);
    }
    for (std::size_t i = layers_.size(); i-- > 0;) {
      batch.error =
          layers_[i].backward(batch.activations[i], batch.activations[i + 1], batch.error);
      pipeline_.compute(2 * time_of_a_layer);
      if (&batch == &microbatches_.back())
        under_way.push_back(replicas_.iallreduce(layers_[i].gradient, tutti::sum));
    }
    if (!is_first()) under_way.push_back(pipeline_.isend(batch.error, pipeline_.rank() - 1));
    return loss;
  }

  tutti::Communicator pipeline_;
  tutti::Communicator replicas_;
  std::vector<Layer> layers_;
  std::vector<Microbatch> microbatches_;
};

void train(tutti::Communicator& world) {
  Stage stage{world, world.size() % 2 == 0 ? 2 : 1};
  for (int step = 0; step <= 100; ++step) {
    double loss = stage.step();
    if (step % 50 != 0) continue;
    world.reduce(loss, tutti::sum, 0);
    if (world.rank() == 0)
      std::cout << "step " << step << ": loss " << std::fixed << std::setprecision(4) << loss
                << '\n';
  }
}

int main(int argc, char** argv) { return run(argc, argv, train, "thread"); }
