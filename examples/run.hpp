// The main function of every example: the same program on a real job or on a simulated one.
#pragma once

#include <iostream>
#include <tutti/simulate.hpp>
#include <tutti/tutti.hpp>

/// With no argument, `program` is one rank of the job that a launcher started. With a cluster
/// description, it runs on every host of that cluster in simulated time. Pairs of arguments after
/// that kill a rank at a time, as in `2 300ms`.
inline int run(int argc, char** argv, void (*program)(tutti::Communicator&),
               const std::optional<std::string>& progress = {}) {
  try {
    if (argc > 1) {
      if (argc % 2 != 0) throw tutti::InputError("the arguments are CLUSTER [RANK TIME]...");
      tutti::SimulateOptions options{.progress = progress};
      for (int i = 2; i < argc; i += 2)
        options.kills.push_back({std::stoi(argv[i]), tutti::parse_seconds(argv[i + 1])});
      const auto simulated = tutti::simulate(tutti::Cluster{argv[1]}, {}, program, options);
      std::cerr << "simulated time: " << to_string(simulated.seconds) << '\n';
    } else {
      tutti::Communicator world = tutti::connect({.progress = progress});
      program(world);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
