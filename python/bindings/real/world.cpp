#include "python/bindings/real/world.hpp"

#include <fmt/core.h>

namespace tutti::python {
namespace {

using Direction = RawMessage::Direction;

py::object hold(Pending call, Buffer input, Buffer output, bool only_receives = false) {
  return py::cast(std::make_unique<HeldCall>(std::move(call), std::move(input), std::move(output),
                                             only_receives));
}

RawMessage message_of(Direction direction, const Buffer& data, Rank peer, int tag) {
  if (data.is_none()) throw py::type_error("a message cannot be None; send_object sends any value");
  return {direction, data.element(Op::none), data.count(), data.data(), peer, tag};
}

bool only_reads_output(const CollectiveCall& call, Rank rank) {
  using enum Collective;
  const bool at_root = rank == call.root;
  return call.in_place && (at_root ? call.collective == broadcast || call.collective == scatter
                                   : call.collective == reduce || call.collective == gather);
}

}  // namespace

Communicator World::get() const {
  if (!communicator_) throw InputError("the communicator is closed");
  return *communicator_;
}

void World::close() {
  std::optional<Communicator> last = std::exchange(communicator_, std::nullopt);
  const GilReleased released;
  last.reset();
}

py::object World::call(CollectiveCall call, bool blocks) const {
  const Communicator world = get();
  Buffer input{call.input, Buffer::Use::read};
  Buffer output{call.output,
                only_reads_output(call, world.rank()) ? Buffer::Use::read : Buffer::Use::write};
  const Buffer& typed = output.is_none() ? input : output;
  if (typed.is_none() && call.collective != Collective::barrier)
    throw py::type_error(fmt::format("{} needs an array, not None", name_of(call.collective)));
  if (!input.is_none() && !input.has_type_of(typed))
    throw InputError(
        fmt::format("{}: the input and the output differ in type", name_of(call.collective)));
  const std::size_t scale = typed.elements_per_item(call.op);
  for (std::size_t& count : call.input_counts) count *= scale;
  for (std::size_t& count : call.output_counts) count *= scale;
  if (!input.is_none()) input.element(call.op);  // checks its alignment
  const detail::SizedCall sized{
      .collective = call.collective,
      .root = call.root,
      .in_place = call.in_place,
      .element = typed.element(call.op),
      .input = {input.data(), input.count() * scale, call.input_counts},
      .output = {output.data(), output.count() * scale, call.output_counts}};
  if (!blocks) {
    Pending pending =
        interruptibly([&] { return detail::start_sized(world, sized, call.options, {}); });
    return hold(std::move(pending), std::move(input), std::move(output));
  }
  interruptibly([&] { detail::run_sized(world, sized, call.options); });
  return py::none();
}

py::object World::transfer(Direction direction, py::handle data, Rank peer, int tag, bool blocks,
                           bool may_be_shorter) const {
  const Communicator world = get();
  Buffer buffer{data, direction == Direction::send ? Buffer::Use::read : Buffer::Use::write};
  RawMessage message = message_of(direction, buffer, peer, tag);
  message.may_be_shorter = may_be_shorter;
  if (!blocks) {
    Pending pending = interruptibly([&] { return world.start_transfer(message); });
    return hold(std::move(pending), std::move(buffer), {}, direction == Direction::recv);
  }
  interruptibly([&] { world.transfer(message); });
  return py::none();
}

void World::sendrecv(py::handle data, Rank to, py::handle out, Rank from, int tag) const {
  const Communicator world = get();
  const Buffer input{data, Buffer::Use::read};
  const Buffer output{out, Buffer::Use::write};
  const RawMessage outgoing = message_of(Direction::send, input, to, tag);
  const RawMessage incoming = message_of(Direction::recv, output, from, tag);
  interruptibly([&] { world.transfer(outgoing, incoming); });
}

}  // namespace tutti::python
