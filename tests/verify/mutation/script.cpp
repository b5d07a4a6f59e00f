#include "tests/verify/mutation/script.hpp"

#include <map>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/layout.hpp"

namespace tutti::test {
namespace {

using detail::Operation;
using Kind = Operation::Kind;

// A line of a script has one slice, and no word.
struct HasNoScript {};

// Control flow does not depend on data, so one rank can run alone if everything ends at once.
class Recorder final : public detail::Endpoint, detail::Observer {
 public:
  Recorder() { observer = this; }

  void allocate(detail::Buffer& buffer, const Element& /*element*/) override {
    numbers_[&buffer] = script.buffer_sizes.size();
    script.buffer_sizes.push_back(buffer.count);
  }

  Script script;

 private:
  Place place_of(Slice slice) { return {numbers_[slice.buffer], slice.offset, slice.count}; }

  void post(Operation& operation) override {
    if (operation.carries_word() || operation.slices != nullptr) throw HasNoScript{};
    operation.progress = script.requests++;
    script.lines.push_back({operation.progress, false, operation.kind, operation.order,
                            operation.peer, static_cast<unsigned>(operation.tag),
                            place_of(operation.data), place_of(operation.left),
                            place_of(operation.right)});
    complete(operation);
  }
  void awaited(Operation& operation) override {
    script.lines.push_back({operation.progress, true});
  }

  void post_local(Operation& operation) override { post(operation); }
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}
  void detach(Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
  std::uint32_t fork() override { return 0; }
  void join(std::uint32_t /*child*/) override {}
  void dropped(Operation& /*operation*/) noexcept override {}
  std::size_t choose(std::span<Operation* const> /*finished*/) override { return 0; }

  std::map<const detail::Buffer*, std::size_t> numbers_;
};

Request post(Channel channel, const Line& line, const std::vector<Slice>& buffers) {
  const auto slice = [&](Place place) {
    return buffers[place.buffer].sub(place.offset, place.count);
  };
  const Channel lane = channel.lane(line.lane, Channel::all_lanes);
  switch (line.kind) {
    case Kind::send: return lane.send(line.peer, slice(line.data));
    case Kind::recv: return lane.recv(line.peer, slice(line.data));
    case Kind::recv_combine: return lane.recv_combine(line.peer, slice(line.data), line.order);
    case Kind::copy: return lane.copy(slice(line.data), slice(line.left));
    default: return lane.combine(slice(line.data), slice(line.left), slice(line.right));
  }
}

}  // namespace

std::vector<Script> record(const Choice& choice, const Group& world, std::size_t count, Rank root) {
  std::vector<Script> scripts;
  for (Rank rank = 0; rank < world.size(); ++rank) {
    Recorder recorder;
    const detail::Call call{.endpoint = &recorder, .element = {.size = 4}, .group = &world};
    Arguments arguments = detail::even_arguments(choice, count, world.size(), root);
    const detail::Extents extents =
        detail::extents_of(choice.algorithm().collective, arguments, rank);
    detail::Buffer data{.count = extents.data};
    detail::Buffer input{.count = extents.input};
    recorder.allocate(data, {});
    recorder.allocate(input, {});
    arguments.data = data.whole();
    arguments.input = input.whole();
    try {
      choice.run(Channel{call, world, rank}, arguments).start();
    } catch (const HasNoScript&) {
      return {};
    }
    scripts.push_back(std::move(recorder.script));
  }
  return scripts;
}

Task perform(Channel channel, Arguments arguments, const Script* script) {
  std::vector<Scratch> scratches;
  std::vector<Slice> buffers(2, arguments.data);
  buffers[1] = arguments.input;
  while (buffers.size() < script->buffer_sizes.size()) {
    buffers.push_back(
        scratches.emplace_back(channel.scratch(script->buffer_sizes[buffers.size()])));
  }
  std::vector<Request> requests(script->requests);
  for (const Line& line : script->lines) {
    if (line.awaits) {
      co_await requests[line.request];
    } else {
      requests[line.request] = post(channel, line, buffers);
    }
  }
}

}  // namespace tutti::test
