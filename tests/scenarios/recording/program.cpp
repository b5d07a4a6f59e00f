// A job for the recorder. Rank 1 is late for a barrier. With an argument, it later kills itself.
#include <csignal>
#include <iostream>
#include <map>
#include <thread>
#include <tutti/tutti.hpp>

namespace {

void make_calls(const tutti::Communicator& world, bool crashes) {
  const int rank = world.rank();
  const int next = (rank + 1) % world.size();
  const int previous = (rank + world.size() - 1) % world.size();
  if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds{300});
  world.barrier();
  std::vector<float> numbers(250, 1);
  for (int i = 0; i < 5; ++i) world.allreduce(numbers, tutti::sum);
  if (crashes && rank == 1) raise(SIGKILL);
  world.iallreduce(numbers, tutti::sum).wait();

  std::vector<float> incoming(numbers.size());
  tutti::Pending receive = world.irecv(incoming, previous);
  world.send(numbers, next);
  while (!receive.test()) std::this_thread::yield();
  std::string text;
  receive = world.irecv(text, previous, 5);
  const std::string own(100 * (rank + 1), 'x');
  world.isend(own, next, 5).wait();
  receive.wait();
  std::map<std::string, int> counts{{std::to_string(rank), 1}};
  world.allreduce(counts, tutti::sum);

  const tutti::Communicator half = world.split(rank % 2);
  half.broadcast(numbers, 0);
  const auto size = static_cast<std::size_t>(world.size());
  std::vector<std::size_t> sent(size, rank + 1);
  std::vector<std::size_t> received;
  for (std::size_t peer = 0; peer < size; ++peer) received.push_back(peer + 1);
  tutti::RawCall alltoall{tutti::Collective::alltoall, tutti::element_of(tutti::Type::float32),
                          size, numbers.data(), incoming.data()};
  world.run(alltoall);
  alltoall.counts = received;
  alltoall.input_counts = sent;
  world.run(alltoall);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  try {
    make_calls(tutti::connect(), argc > 1);
  } catch (const tutti::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
