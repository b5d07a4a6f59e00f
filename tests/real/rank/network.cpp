#include <fmt/core.h>

#include <array>
#include <tutti/communicator.hpp>

#include "algorithms/runtime/context.hpp"
#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

/// Rank 0 sends rank 1 two hundred kilobytes of text that never repeats.
void send_secret(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  std::string secret;
  for (int i = 0; i < 8000; ++i) secret += fmt::format("confidential-data {:6} ", i);
  std::vector<char> data(secret.begin(), secret.end());
  if (world.rank() != 0) std::ranges::fill(data, ' ');
  world.broadcast(data, 0, {.algorithm = "binomial"});
  expect(std::ranges::equal(data, secret), "the secret arrived changed");
  world.barrier();
}

Task send_by_adapter(Channel channel, Slice data, int adapter) {
  const Channel directed = adapter < 0 ? channel : channel.via(adapter);
  // Some of it is sent on credit, and some on request.
  for (const Slice part : {data.sub(0, 500'000), data.sub(500'000, data.count - 500'000)}) {
    const Request request = channel.rank() == 0 ? directed.send(1, part) : channel.recv(0, part);
    co_await request;
  }
}

/// Rank 0 sends rank 1 eight megabytes by the adapter in the argument, or with -1 by any.
void send_via(const BasicCommunicator& world, const std::string& adapter) {
  std::vector<std::byte> data(8'100'000, world.rank() == 0 ? std::byte{7} : std::byte{0});
  world.context()->run_protocol(data, [&](Channel channel, Slice slice) {
    return send_by_adapter(channel, slice, std::stoi(adapter));
  });
  expect(data == std::vector(data.size(), std::byte{7}), "the message");
}

/// Reduces elements of twelve bytes, which the end of a stripe cuts in two.
void reduce_odd_elements(const BasicCommunicator& basic, const std::string& /*argument*/) {
  using Triple = std::array<int, 3>;
  const Communicator world{basic.context()};
  std::vector<Triple> data(100'000);
  for (int i = 0; i < std::ssize(data); ++i) data[i] = {1, i, -i};
  world.allreduce(data, commutative([](const Triple& a, const Triple& b) {
                    return Triple{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
                  }),
                  {.algorithm = "ring"});
  const int ranks = world.size();
  for (int i = 0; i < std::ssize(data); ++i)
    expect(data[i] == Triple{ranks, i * ranks, -i * ranks});
}

}  // namespace

Scripts uses_of_the_network() {
  return {{"secret", send_secret}, {"via", send_via}, {"odd", reduce_odd_elements}};
}

}  // namespace tutti::test
