#include "scenarios/spec/msccl_limits.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

namespace msccl_max {
constexpr long gpus = 1024;            // MAX_SUBS
constexpr long elements = 4095;        // MAX_NODES: every <gpu>, and the contents of a rank's own
constexpr long channels = 32;          // MAXCHANNELS
constexpr int peers_per_channel = 32;  // MSCCL_MAX_NUM_THREAD_BLOCKS_PER_CHANNEL
constexpr long steps = 256;            // MSCCL_MAX_NUM_STEPS
constexpr long chunks_per_step = 71;   // below MSCCL_MAX_COUNT
constexpr long awaited_block = 127;    // it is kept in an int8_t
constexpr long offset = 32767;         // it is kept in an int16_t
// The two runtimes differ in these.
constexpr long blocks_in_microsoft = 216;
constexpr long steps_in_azure = 64;
}  // namespace msccl_max

std::string_view word_in(const XmlElement& element, std::string_view key) {
  const char* text = element.attribute(key);
  return text != nullptr ? text : "";
}

// As MSCCL reads it.
std::optional<long> integer_in(const XmlElement& element, std::string_view key) {
  const char* text = element.attribute(key);
  return text != nullptr ? std::optional{std::strtol(text, nullptr, 0)} : std::nullopt;
}

}  // namespace

void MscclLimits::refuse(const std::string& reason) {
  if (refusal_.empty()) refusal_ = fmt::format("{}: {}", detail::file_line(file_, line_), reason);
}

// Attributes that change no result may be left out of a handwritten file, so that is no failure.
void MscclLimits::require(const XmlElement& element, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (element.attribute(key) == nullptr) detail::add_once(missing_, key);
  }
}

void MscclLimits::check(const XmlElement& element) {
  if (element.depth == 1) finish_gpu();
  line_ = element.line;
  if (element.depth > 1 && gpus_ + 1 + static_cast<long>(++gpu_.elements) > msccl_max::elements)
    refuse(fmt::format("a rank can load at most {} XML elements", msccl_max::elements));
  switch (element.depth) {
    case 0: return check_algo(element);
    case 1: return start_gpu(element);
    case 2: return check_block(element);
    default: return check_step(element);
  }
}

void MscclLimits::check_algo(const XmlElement& algo) {
  require(algo, {"name", "proto", "nchannels"});
  gpus_ = *integer_in(algo, "ngpus");
  channels_ = integer_in(algo, "nchannels");
  if (gpus_ > msccl_max::gpus)
    refuse(fmt::format("ngpus is {}, and the limit is {}", gpus_, msccl_max::gpus));
  if (channels_ > msccl_max::channels)
    refuse(fmt::format("nchannels is {}, and the limit is {}", *channels_, msccl_max::channels));
  const std::string_view protocol = word_in(algo, "proto");
  if (algo.attribute("proto") != nullptr && protocol != "Simple" && protocol != "LL" &&
      protocol != "LL128")
    refuse(fmt::format("proto is '{}', and must be Simple, LL or LL128", protocol));
}

void MscclLimits::start_gpu(const XmlElement& element) {
  require(element, {"i_chunks", "o_chunks"});
  gpu_ = {.line = element.line};
  for (const std::string buffer : {"i", "o"}) {
    if (const auto chunks = integer_in(element, buffer + "_chunks")) gpu_.chunks[buffer] = *chunks;
  }
}

void MscclLimits::finish_gpu() {
  line_ = gpu_.line;
  for (long id = 0; id < std::ssize(gpu_.block_ids); ++id) {
    if (!gpu_.block_ids.contains(id))
      return refuse(fmt::format("tb {} is missing, and ids must count from 0 without a gap", id));
  }
}

void MscclLimits::check_block(const XmlElement& block) {
  const long id = *integer_in(block, "id");
  const long channel = *integer_in(block, "chan");
  gpu_.block_ids.insert(id);
  follows_waiting_nop_ = false;
  if (id >= msccl_max::blocks_in_microsoft) {
    detail::add_once(remarks_, fmt::format("microsoft/msccl refuses over {} thread blocks on a GPU",
                                           msccl_max::blocks_in_microsoft));
  }
  if (channel >= msccl_max::channels)
    refuse(fmt::format("chan is {}, and the limit is {}", channel, msccl_max::channels - 1));
  for (const std::string_view direction : {"send", "recv"}) {
    if (integer_in(block, direction) < 0) continue;
    if (channels_ && channel >= *channels_)
      refuse(fmt::format("chan is {}, but nchannels is {}, so it is never connected", channel,
                         *channels_));
    if (++gpu_.peers[{direction, channel}] > msccl_max::peers_per_channel) {
      refuse(fmt::format("over {} thread blocks have a {} peer on chan {}",
                         msccl_max::peers_per_channel, direction, channel));
    }
  }
}

void MscclLimits::check_step(const XmlElement& step) {
  require(step, {"srcbuf", "srcoff", "dstbuf", "dstoff", "cnt", "deps"});
  const std::string_view type = word_in(step, "type");
  const long number = *integer_in(step, "s");
  const long awaited = *integer_in(step, "depid");
  if (number >= msccl_max::steps)
    refuse(fmt::format("a thread block has at most {} steps", msccl_max::steps));
  if (number >= msccl_max::steps_in_azure) {
    detail::add_once(remarks_,
                     fmt::format("Azure's MSCCL executor refuses over {} steps in a thread block, "
                                 "unless it is built with a larger MSCCL_MAX_NUM_STEPS",
                                 msccl_max::steps_in_azure));
  }
  if (awaited > msccl_max::awaited_block)
    refuse(fmt::format("depid is {}, and the limit is {}", awaited, msccl_max::awaited_block));
  // The loader checks no bounds for `rrc`.
  check_operand(step, "src",
                type == "s" || type == "rrs" || type == "rrcs" || type == "cpy" || type == "re");
  check_operand(step, "dst",
                type == "r" || type == "rcs" || type == "rrcs" || type == "cpy" || type == "re");
  if (type == "nop") {
    follows_waiting_nop_ = follows_waiting_nop_ || awaited >= 0;
    return;
  }
  if (const auto chunks = integer_in(step, "cnt"); chunks > msccl_max::chunks_per_step)
    refuse(fmt::format("cnt is {}, and the limit is {}", *chunks, msccl_max::chunks_per_step));
  if (std::exchange(follows_waiting_nop_, false) && awaited < 0)
    refuse("the step after a nop with a dependency must have a dependency of its own");
}

void MscclLimits::check_operand(const XmlElement& step, const std::string& side, bool is_bounded) {
  const std::string_view buffer = word_in(step, side + "buf");
  if (step.attribute(side + "buf") != nullptr && buffer != "i" && buffer != "o" && buffer != "s")
    refuse(fmt::format("{}buf is '{}', and must be i, o or s", side, buffer));
  if (!is_bounded && word_in(step, "type") != "rrc") return;
  const long offset = *integer_in(step, side + "off");
  if (offset > msccl_max::offset)
    refuse(fmt::format("{}off is {}, and the limit is {}", side, offset, msccl_max::offset));
  if (const auto stated = gpu_.chunks.find(buffer);
      is_bounded && stated != gpu_.chunks.end() && offset >= stated->second)
    refuse(fmt::format("{}off is {}, but {}_chunks is {}", side, offset, buffer, stated->second));
}

void MscclLimits::finish(msccl::Schedule& schedule) {
  finish_gpu();
  if (!missing_.empty())
    remarks_.push_back("MSCCL loads the file only with these attributes added: " +
                       detail::joined(missing_));
  schedule.refusal = refusal_;
  schedule.remarks = remarks_;
}

}  // namespace tutti::scenarios
