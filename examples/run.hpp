// The main function of every example: the same program on a real job or on a simulated one.
#pragma once

#include <iostream>
#include <tutti/simulate.hpp>
#include <tutti/tutti.hpp>

/// With no argument, `program` is one rank of the job that a launcher started. With a cluster
/// description, it runs on every host of that cluster in simulated time.
inline int run(int argc, char** argv, void (*program)(tutti::Communicator&),
               const std::optional<std::string>& progress = {}) {
  try {
    if (argc > 1) {
      const auto simulated =
          tutti::simulate(tutti::Cluster{argv[1]}, {}, program, {.progress = progress});
      std::cerr << "simulated time: " << to_string(simulated.seconds) << '\n';
    } else {
      tutti::Communicator world = tutti::connect({.progress = progress});
      program(world);
    }
    return 0;
  } catch (const tutti::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
