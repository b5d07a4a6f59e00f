#include "scenarios/present/profile.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "algorithms/base/text.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

Table calls_table(const Profile& profile) {
  Table table{{"call", "calls", "bytes", "time", "of which waiting", "latest rank"}};
  for (const CallProfile& call : profile.calls) {
    table.lines.push_back({call.call, detail::with_commas(call.calls), to_string(call.bytes),
                           to_string(call.seconds), to_string(call.waiting),
                           call.latest_rank ? std::to_string(*call.latest_rank) : ""});
  }
  return table;
}

Exhibit ranks_exhibit(const Profile& profile) {
  Table table{{"rank", "host", "compute", "communication", "waiting", "others waited for it"}};
  for (const Rank rank : ranks_to_show(profile)) {
    const auto& [host, times, waited_for] = profile.ranks[rank];
    table.lines.push_back({std::to_string(rank), host, to_string(times.compute),
                           to_string(times.exposed - times.waiting), to_string(times.waiting),
                           to_string(waited_for)});
  }
  return {table.lines.size() < profile.ranks.size() ? "The ranks that differ most" : "Ranks",
          table};
}

std::vector<std::string> profile_findings(const Profile& profile) {
  // Ranks always wait a little for each other.
  constexpr double least_waiting = 0.02;
  JobResult all{.name{}};
  for (const RankProfile& rank : profile.ranks) {
    all.seconds += rank.times.seconds;
    all.compute += rank.times.compute;
    all.exposed += rank.times.exposed;
    all.waiting += rank.times.waiting;
  }
  std::vector<std::string> findings{fmt::format(
      "The job ran for {}. On average, a rank spent {} on compute, {} on communication and {} "
      "waiting for other ranks.",
      to_string(profile.seconds), share_text(all.compute, all),
      share_text(all.exposed - all.waiting, all), share_text(all.waiting, all))};
  if (!profile.latest_rank || all.waiting < least_waiting * all.seconds) return findings;
  const RankProfile& latest = profile.ranks[*profile.latest_rank];
  const double others = static_cast<double>(profile.ranks.size()) - 1;
  findings.push_back(
      fmt::format("Rank {}, on {}, is waited for most: the other ranks together waited {} for it. "
                  "It computed for {}, against an average of {} on the others.",
                  *profile.latest_rank, latest.host, to_string(latest.waited_for),
                  to_string(latest.times.compute),
                  to_string(1 / others * (all.compute - latest.times.compute))));
  return findings;
}

}  // namespace

std::vector<Rank> ranks_to_show(const Profile& profile) {
  constexpr std::ptrdiff_t at_each_end = 8;
  std::vector<Rank> ranks(profile.ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  if (std::ssize(ranks) <= 2 * at_each_end) return ranks;
  std::ranges::stable_sort(ranks, {}, [&](Rank rank) {
    return profile.ranks[rank].waited_for - profile.ranks[rank].times.waiting;
  });
  ranks.erase(ranks.begin() + at_each_end, ranks.end() - at_each_end);
  std::ranges::sort(ranks);
  return ranks;
}

Results results_of(const Profile& profile) {
  std::set<std::string_view> hosts;
  List by_rank;
  for (const auto& [host, times, waited_for] : profile.ranks) {
    hosts.insert(host);
    by_rank.emplace_back(Row{{"rank", times.last_rank},
                             {"host", host},
                             {"seconds", times.seconds},
                             {"compute_seconds", times.compute},
                             {"waiting_seconds", times.waiting},
                             {"waited_for_seconds", waited_for}});
  }
  Results results{.header = {{"ranks", profile.ranks.size()},
                             {"seconds", profile.seconds},
                             {"latest_rank", value_or_null(profile.latest_rank)},
                             {"by_rank", by_rank}}};
  for (const CallProfile& call : profile.calls) {
    results.rows.push_back({{"call", call.call},
                            {"calls", call.calls},
                            {"bytes", call.bytes},
                            {"seconds", call.seconds},
                            {"waiting_seconds", call.waiting},
                            {"latest_rank", value_or_null(call.latest_rank)}});
  }
  Section section{
      .title = fmt::format("profile, {} on {}", detail::counted(profile.ranks.size(), "rank"),
                           detail::counted(hosts.size(), "host")),
      .answer = calls_table(profile),
      .findings = profile_findings(profile),
      .notes = {"Each figure in the table is the maximum over the ranks."},
      .exhibits = {ranks_exhibit(profile)}};
  if (!profile.defect.empty()) results.header.push_back({"defect", profile.defect});
  results.page = Page{.title{}, .sections = {std::move(section)}};
  return results;
}

}  // namespace tutti::scenarios
