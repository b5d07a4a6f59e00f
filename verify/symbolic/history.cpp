#include "verify/symbolic/history.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace tutti::verify {
namespace {

constexpr std::size_t max_entries_traced = 256;

// An operation, and which of its elements, counted from its first.
using Involved = std::map<EntryId, std::size_t>;

void add_writer(const Trace& trace, Source read, Involved& involved) {
  for (EntryId id = read.entry; id-- > 0;) {
    const TraceEntry& entry = trace.entries[id];
    if (entry.storage != read.storage || entry.sends() || read.offset < entry.offset ||
        read.offset >= entry.offset + entry.count)
      continue;
    involved.emplace(id, read.offset - entry.offset);
    return;
  }
}

Involved trace_back(const Trace& trace, EntryId last, std::size_t element) {
  // If the operation wrote to another place, its first element has to stand for that one.
  const std::size_t own_index = element - trace.entries[last].offset;
  Involved open{{last, own_index < trace.entries[last].count ? own_index : 0}};
  Involved done;
  while (!open.empty() && done.size() < max_entries_traced) {
    const auto [id, index] = *open.rbegin();
    open.erase(id);
    if (!done.emplace(id, index).second) continue;
    const TraceEntry& entry = trace.entries[id];
    if (!entry.sends() && entry.partner != no_entry) open.emplace(entry.partner, index);
    if (entry.sends() || entry.kind == detail::Operation::Kind::recv_combine)
      add_writer(trace, {id, entry.storage, entry.offset + index}, open);
    for (const Source& source : std::ranges::equal_range(trace.sources, id, {}, &Source::entry))
      add_writer(trace, {id, source.storage, source.offset + index}, open);
  }
  return done;
}

std::vector<EntryId> misplaced(const Trace& trace, Rank rank, std::size_t element) {
  for (EntryId id = 0; id < trace.entries.size(); ++id) {
    const TraceEntry& entry = trace.entries[id];
    if (entry.sends() || entry.partner == no_entry || trace.rank_of(id) != rank) continue;
    const TraceEntry& sent = trace.entries[entry.partner];
    if (std::string_view{sent.buffer} == "data" && sent.offset != entry.offset &&
        std::string_view{entry.buffer} == "data" && element >= sent.offset &&
        element < sent.offset + sent.count)
      return {entry.partner, id};
  }
  return {};
}

}  // namespace

std::vector<EntryId> history_of(const Fault& fault, const Trace& trace, std::size_t limit) {
  if (fault.entries.empty()) return misplaced(trace, fault.rank, *fault.element);
  const EntryId last = fault.entries.front();
  const Involved involved = trace_back(trace, last, *fault.element);
  // The value passed a rank without taking its contribution, or changed its place in a message.
  const auto is_suspect = [&](EntryId id) {
    const TraceEntry& entry = trace.entries[id];
    if (fault.lacks) return trace.rank_of(id) == *fault.lacks;
    return entry.partner != no_entry && trace.entries[entry.partner].offset != entry.offset;
  };
  std::vector<EntryId> entries;
  for (const auto& [id, index] : std::views::reverse(involved)) entries.push_back(id);
  std::ranges::stable_partition(entries, [&](EntryId id) { return id == last || is_suspect(id); });
  entries.resize(std::min(entries.size(), limit));
  // A receive may be posted long before its message is sent.
  std::ranges::sort(entries, {}, [&](EntryId id) {
    const TraceEntry& entry = trace.entries[id];
    const bool receives = !entry.sends() && entry.partner != no_entry;
    return std::pair{receives ? std::max(id, entry.partner) : id, receives};
  });
  return entries;
}

}  // namespace tutti::verify
