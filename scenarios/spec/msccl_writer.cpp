#include "scenarios/spec/msccl_writer.hpp"

#include <fmt/format.h>

#include "algorithms/base/xml_escape.hpp"

namespace tutti::scenarios {
namespace {

std::string_view type_of(msccl::Action action) {
  if (action.is_nop()) return "nop";
  if (!action.receives) {
    if (action.sends) return "s";
    return action.accumulates ? "re" : "cpy";
  }
  if (!action.reads) return action.sends ? "rcs" : "r";
  if (!action.stores) return "rrs";
  return action.sends ? "rrcs" : "rrc";
}

void write_step(std::string& xml, std::size_t number, const msccl::BlockStep& step) {
  const auto letter = [](msccl::Chunk chunk) {
    return std::string_view{"ios"}[static_cast<std::size_t>(chunk.buffer)];
  };
  // The side that a step does not use may be another rank's, so it repeats the other.
  const msccl::Chunk source = step.action.reads ? step.source : step.destination;
  const msccl::Chunk destination = step.action.stores ? step.destination : source;
  const auto or_none = [&](std::size_t msccl::StepIndex::* field) {
    return step.awaits ? static_cast<long>(*step.awaits.*field) : -1;
  };
  fmt::format_to(std::back_inserter(xml),
                 "      <step s=\"{}\" type=\"{}\" srcbuf=\"{}\" srcoff=\"{}\" dstbuf=\"{}\" "
                 "dstoff=\"{}\" cnt=\"{}\" depid=\"{}\" deps=\"{}\" hasdep=\"{:d}\"/>\n",
                 number, type_of(step.action), letter(source), source.index, letter(destination),
                 destination.index, step.chunks, or_none(&msccl::StepIndex::block),
                 or_none(&msccl::StepIndex::step), step.signals);
}

void write_block(std::string& xml, std::size_t id, const msccl::ThreadBlock& block) {
  xml += fmt::format(R"(    <tb id="{}" send="{}" recv="{}" chan="{}")", id, block.send_peer,
                     block.receive_peer, block.channel);
  if (block.adapter > 0) {
    xml += fmt::format(R"( adapter="{}" queue="{}")", (block.adapter - 1) % Channel::max_adapters,
                       (block.adapter - 1) / Channel::max_adapters);
  }
  xml += ">\n";
  for (std::size_t i = 0; i < block.steps.size(); ++i) write_step(xml, i, block.steps[i]);
  xml += "    </tb>\n";
}

}  // namespace

std::string write_schedule(const msccl::Schedule& schedule, std::string_view name) {
  const bool scatters = schedule.collective == Collective::reduce_scatter;
  std::string xml = fmt::format(
      "<algo name=\"{}\" proto=\"Simple\" nchannels=\"{}\" nchunksperloop=\"{}\" ngpus=\"{}\" "
      "coll=\"{}\" inplace=\"{:d}\" outofplace=\"{:d}\" minBytes=\"0\" maxBytes=\"0\">\n",
      detail::xml_escaped(name), schedule.channels, schedule.chunks, schedule.ranks(),
      scatters ? "reduce_scatter" : name_of(schedule.collective), schedule.in_place,
      schedule.out_of_place);
  const auto chunks_of = [&](msccl::Buffer buffer) {
    return schedule.chunks / (schedule.is_one_block(buffer) ? schedule.blocks() : 1);
  };
  for (Rank rank = 0; const msccl::Gpu& gpu : schedule.gpus) {
    xml += fmt::format("  <gpu id=\"{}\" i_chunks=\"{}\" o_chunks=\"{}\" s_chunks=\"{}\">\n",
                       rank++, chunks_of(msccl::Buffer::input), chunks_of(msccl::Buffer::output),
                       gpu.scratch_chunks);
    for (std::size_t id = 0; id < gpu.blocks.size(); ++id) write_block(xml, id, gpu.blocks[id]);
    xml += "  </gpu>\n";
  }
  return xml + "</algo>\n";
}

}  // namespace tutti::scenarios
