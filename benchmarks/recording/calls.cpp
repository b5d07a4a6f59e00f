// usage: bench-recorded-calls CALLS
// Prints the nanoseconds of an allreduce of 8 bytes.
#include <iostream>
#include <tutti/tutti.hpp>

#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const tutti::Communicator world = tutti::connect();
  double value = 0;
  const double time =
      nanoseconds_of(std::stol(argv[1]), [&] { world.allreduce(value, tutti::sum); });
  if (world.rank() == 0) std::cout << time << '\n';
}
