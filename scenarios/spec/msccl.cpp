#include "scenarios/spec/msccl.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tutti/error.hpp>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/spec/flags.hpp"
#include "scenarios/spec/msccl_limits.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_schedule_gpus = 2048;
constexpr std::size_t max_thread_blocks = 1024;
constexpr std::size_t max_chunks = 65536;

constexpr auto step_types =
    std::to_array<std::string_view>({"s", "r", "rcs", "rrc", "rrs", "rrcs", "cpy", "re", "nop"});
constexpr auto step_actions = std::to_array<msccl::Action>({
    {.reads = true, .sends = true},
    {.receives = true, .stores = true},
    {.receives = true, .stores = true, .sends = true},
    {.receives = true, .reads = true, .stores = true},
    {.receives = true, .reads = true, .sends = true},
    {.receives = true, .reads = true, .stores = true, .sends = true},
    {.reads = true, .stores = true},
    {.reads = true, .stores = true, .accumulates = true},
    {},
});

std::string_view text_in(const XmlElement& element, std::string_view key) {
  const char* text = element.attribute(key);
  if (text == nullptr) throw InputError(fmt::format("<{}> lacks '{}'", element.name, key));
  return detail::trim(text);
}

std::size_t number_in(const XmlElement& element, std::string_view key, std::size_t least,
                      std::size_t most) {
  const std::string_view text = text_in(element, key);
  return detail::at_place(key, [&] { return parse_count_between(text, least, most); });
}

// -1 stands for none.
std::optional<std::size_t> index_in(const XmlElement& element, std::string_view key,
                                    std::size_t count) {
  if (text_in(element, key) == "-1") return std::nullopt;
  return number_in(element, key, 0, count - 1);
}

Collective collective_in(const XmlElement& algo) {
  using enum Collective;
  constexpr std::array collectives{allreduce, allgather, alltoall, reduce_scatter, reduce_scatter};
  constexpr auto names = std::to_array<std::string_view>(
      {"allreduce", "allgather", "alltoall", "reduce-scatter", "reducescatter"});
  return collectives[detail::index_of_name("collective of a schedule", text_in(algo, "coll"),
                                           names)];
}

class ScheduleReader {
 public:
  explicit ScheduleReader(const std::string& file) : file_(file) {}

  void read(const XmlElement& element) {
    constexpr auto nesting = std::to_array<std::string_view>({"algo", "gpu", "tb", "step"});
    if (element.depth >= nesting.size())
      throw InputError("a <step> must not contain other elements");
    if (element.name != nesting[element.depth]) {
      throw InputError(fmt::format("an MSCCL schedule has <{}> here, not <{}>",
                                   nesting[element.depth], element.name));
    }
    switch (element.depth) {
      case 0: return read_algo(element);
      case 1: return read_gpu(element);
      case 2: return read_block(element);
      default: return read_step(element);
    }
  }

  msccl::Schedule finish() {
    for (Rank rank = 0; rank < schedule_.ranks(); ++rank) {
      if (!ranks_read_.contains(rank)) {
        throw InputError(fmt::format("{}:{}: ngpus is {}, but there is no <gpu id=\"{}\">", file_,
                                     algo_line_, schedule_.ranks(), rank));
      }
      for (msccl::ThreadBlock& block : schedule_.gpus[rank].blocks) {
        for (msccl::BlockStep& step : block.steps) resolve_dependency(rank, step);
      }
    }
    return std::move(schedule_);
  }

 private:
  void read_algo(const XmlElement& algo) {
    algo_line_ = algo.line;
    schedule_.collective = collective_in(algo);
    schedule_.gpus.resize(number_in(algo, "ngpus", 1, max_schedule_gpus));
    schedule_.chunks = number_in(algo, "nchunksperloop", 1, max_chunks);
    if (schedule_.chunks % schedule_.blocks() != 0)
      throw InputError("nchunksperloop must be a multiple of ngpus");
    schedule_.in_place = number_in(algo, "inplace", 0, 1) == 1;
    schedule_.out_of_place = algo.attribute("outofplace") == nullptr
                                 ? !schedule_.in_place
                                 : number_in(algo, "outofplace", 0, 1) == 1;
    if (!schedule_.in_place && !schedule_.out_of_place)
      throw InputError("inplace and outofplace are both 0, so the schedule applies to no call");
    read_runtime_settings(algo);
  }

  void read_runtime_settings(const XmlElement& algo) {
    constexpr std::size_t any = std::numeric_limits<std::int64_t>::max();
    constexpr std::size_t default_max_size = 128 << 20;
    const auto size_in = [&](std::string_view key, std::size_t by_default) {
      return algo.attribute(key) != nullptr ? number_in(algo, key, 0, any) : by_default;
    };
    schedule_.min_size = {size_in("minBytes", 0)};
    schedule_.max_size = {size_in("maxBytes", default_max_size)};
    if (schedule_.max_size.value == 0) schedule_.max_size = {any};
    const std::string_view protocol =
        algo.attribute("proto") != nullptr ? text_in(algo, "proto") : "";
    if (protocol == "LL") schedule_.protocol = msccl::Protocol::ll;
    if (protocol == "LL128") schedule_.protocol = msccl::Protocol::ll128;
  }

  void read_gpu(const XmlElement& element) {
    rank_ = static_cast<Rank>(number_in(element, "id", 0, schedule_.ranks() - 1));
    if (!ranks_read_.insert(rank_).second)
      throw InputError(fmt::format("gpu {} is given twice", rank_));
    gpu().scratch_chunks = number_in(element, "s_chunks", 0, max_chunks);
    connections_.clear();
  }

  Rank peer_in(const XmlElement& element, std::string_view key, unsigned channel) {
    const std::optional<std::size_t> peer = index_in(element, key, schedule_.ranks());
    if (!peer) return -1;
    if (std::cmp_equal(*peer, rank_)) throw InputError(fmt::format("{} names its own gpu", key));
    if (!connections_.insert({key, *peer, channel}).second) {
      throw InputError(
          fmt::format("another thread block has {}=\"{}\" on chan {}", key, *peer, channel));
    }
    return static_cast<Rank>(*peer);
  }

  void read_block(const XmlElement& element) {
    block_id_ = number_in(element, "id", 0, max_thread_blocks - 1);
    if (!blocks_.try_emplace({rank_, block_id_}, gpu().blocks.size()).second)
      throw InputError(fmt::format("tb {} is given twice", block_id_));
    const auto channel =
        static_cast<unsigned>(number_in(element, "chan", 0, Channel::all_lanes - 1));
    schedule_.channels = std::max(schedule_.channels, channel + 1);
    gpu().blocks.push_back(
        {peer_in(element, "send", channel), peer_in(element, "recv", channel), channel});
    if (element.attribute("adapter") == nullptr) return;
    gpu().blocks.back().adapter = static_cast<std::uint16_t>(
        1 + number_in(element, "adapter", 0, Channel::max_adapters - 1) +
        (Channel::max_adapters * number_in(element, "queue", 0, Channel::max_queues - 1)));
  }

  // `side` is `src` or `dst`.
  msccl::Chunk chunk_in(const XmlElement& element, const std::string& side, std::size_t count) {
    constexpr auto names = std::to_array<std::string_view>({"i", "o", "s"});
    const std::string_view name = text_in(element, side + "buf");
    const auto buffer = static_cast<msccl::Buffer>(detail::index_of_name("buffer", name, names));
    std::size_t size = schedule_.chunks / (schedule_.is_one_block(buffer) ? schedule_.blocks() : 1);
    if (buffer == msccl::Buffer::scratch) size = gpu().scratch_chunks;
    const std::size_t first = number_in(element, side + "off", 0, max_chunks);
    if (first + count > size) {
      throw InputError(fmt::format("chunks [{},{}) lie outside buffer {}, which has {}", first,
                                   first + count, name, size));
    }
    return {buffer, first};
  }

  void read_step(const XmlElement& element) {
    msccl::ThreadBlock& block = gpu().blocks.back();
    const std::string name = fmt::format("tb {}, step {}", block_id_, block.steps.size());
    detail::at_place(fmt::format("gpu {}, {}", rank_, name), [&] {
      if (text_in(element, "s") != std::to_string(block.steps.size()))
        throw InputError(fmt::format("the step is numbered {}", text_in(element, "s")));
      const std::size_t type = detail::index_of_name("type", text_in(element, "type"), step_types);
      block.steps.push_back(
          {fmt::format("{}:{}: {} ({})", file_, element.line, name, step_types[type]),
           step_actions[type]});
      read_operands(element, block, block.steps.back());
    });
  }

  void read_operands(const XmlElement& element, const msccl::ThreadBlock& block,
                     msccl::BlockStep& step) {
    const msccl::Action action = step.action;
    if (action.sends && block.send_peer < 0)
      throw InputError("the step sends, but its thread block has no peer to send to");
    if (action.receives && block.receive_peer < 0)
      throw InputError("the step receives, but its thread block has no peer to receive from");
    if (action.reads && (action.receives || action.accumulates) && !reduces(schedule_.collective))
      throw InputError(
          fmt::format("the step reduces, but {} has no operator", name_of(schedule_.collective)));
    if (action.reads || action.stores) step.chunks = number_in(element, "cnt", 1, max_chunks);
    if (action.reads) step.source = chunk_in(element, "src", step.chunks);
    if (action.stores) step.destination = chunk_in(element, "dst", step.chunks);
    if (const std::optional<std::size_t> id = index_in(element, "depid", max_thread_blocks))
      step.awaits = {*id, number_in(element, "deps", 0, max_schedule_size)};
    step.signals = number_in(element, "hasdep", 0, 1) == 1;
  }

  // From the id of a thread block to its index.
  void resolve_dependency(Rank rank, msccl::BlockStep& step) const {
    if (!step.awaits) return;
    const auto [id, awaited] = *step.awaits;
    const auto found = blocks_.find({rank, id});
    const std::vector<msccl::ThreadBlock>& blocks = schedule_.gpus[rank].blocks;
    const bool exists = found != blocks_.end() && awaited < blocks[found->second].steps.size();
    if (!exists || !blocks[found->second].steps[awaited].signals) {
      throw InputError(fmt::format(
          "{}: the step waits for tb {}, step {}, which {}", step.label, id, awaited,
          exists ? "has hasdep=\"0\" and so never signals its completion" : "does not exist"));
    }
    step.awaits->block = found->second;
  }

  msccl::Gpu& gpu() { return schedule_.gpus[rank_]; }

  const std::string& file_;
  msccl::Schedule schedule_;
  std::size_t algo_line_ = 0;
  Rank rank_ = 0;
  std::size_t block_id_ = 0;
  std::set<Rank> ranks_read_;
  std::map<std::pair<Rank, std::size_t>, std::size_t> blocks_;  // from gpu and id to index
  std::set<std::tuple<std::string_view, std::size_t, unsigned>> connections_;  // of this gpu
};

}  // namespace

msccl::Schedule read_schedule(std::string_view text, const std::string& file) {
  ScheduleReader reader{file};
  MscclLimits limits{file};
  read_xml(text, file, [&](const XmlElement& element) {
    reader.read(element);
    limits.check(element);
  });
  msccl::Schedule schedule = reader.finish();
  limits.finish(schedule);
  return schedule;
}

}  // namespace tutti::scenarios
