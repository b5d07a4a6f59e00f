#include "verify/symbolic/trace.hpp"

#include <fmt/core.h>

namespace tutti::verify {

Trace::Trace(Rank ranks) : ranks_(ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) strands.push_back({rank});
}

StrandId Trace::fork(StrandId parent) {
  strands.push_back({.rank = strands[parent].rank, .forked = tick(parent)});
  return static_cast<StrandId>(strands.size() - 1);
}

void Trace::join(StrandId child) { strands[child].joined = tick(strands[child].forked.strand); }

bool Trace::is_before(Moment moment, StrandId strand) const {
  // Strands form a tree. What a joined one did counts as done by its parent at the join, and a
  // running one knows what its ancestors did before they forked towards it.
  while (strands[moment.strand].joined) moment = strands[moment.strand].joined;
  Moment known{strand, clock_};
  while (known && known.strand != moment.strand) known = strands[known.strand].forked;
  return moment.time <= known.time;
}

std::string Trace::action_of(StepId id) const {
  using enum detail::Operation::Kind;
  const Step& step = steps[id];
  const std::string slice = step.count == 0 ? "nothing"
                                            : fmt::format("{}[{},{})", step.buffer, step.offset,
                                                          step.offset + step.count);
  const std::string peer = step.lane == 0 ? fmt::format("rank {}", step.peer)
                                          : fmt::format("rank {} on lane {}", step.peer, step.lane);
  switch (step.kind) {
    case send: return fmt::format("send {} to {}", slice, peer);
    case send_word: return fmt::format("send_word to {}", peer);
    case recv: return fmt::format("recv {} from {}", slice, peer);
    case recv_word: return fmt::format("recv_word from {}", peer);
    case recv_combine: return fmt::format("recv_combine {} from {}", slice, peer);
    case copy: return fmt::format("copy into {}", slice);
    case combine: break;
  }
  return fmt::format("combine into {}", slice);
}

std::string Trace::site_of(StepId id) const {
  std::string_view file = steps[id].site.file_name();
  while (file.starts_with("../")) file.remove_prefix(3);
  return fmt::format("{}:{}", file, steps[id].site.line());
}

}  // namespace tutti::verify
