// Colour refinement: ranks and links start with colours of their own properties, and take those of
// their neighbours into them until no class splits any more.
#include "sim/predict/symmetry.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace tutti::sim {
namespace {

using topology::HashChain;
using topology::LinkId;

// Ranks that exchange messages have classes of one size, so one small class shows that all are.
constexpr std::size_t min_class_size = 4;

Classes classes_of(std::span<const HashChain> colours) {
  Classes classes{std::vector<std::uint32_t>(colours.size()),
                  std::vector<std::uint32_t>(colours.size())};
  std::unordered_map<std::uint64_t, std::uint32_t> firsts;
  for (std::uint32_t i = 0; i < colours.size(); ++i) {
    classes.first[i] = firsts.try_emplace(colours[i].value, i).first->second;
    ++classes.sizes[classes.first[i]];
  }
  classes.count = firsts.size();
  return classes;
}

bool has_small_class(const Classes& classes) {
  return std::ranges::any_of(classes.sizes,
                             [](std::size_t size) { return size > 0 && size < min_class_size; });
}

// A straggler or a root is a class of its own, and hashed routes differ from rank to rank.
bool may_fold(const Plan& plan, const std::deque<JobRun>& jobs) {
  if (jobs.front().sampling() == nullptr && plan.has_one_step() &&
      (2 * plan.stated.messages) + plan.stated.copies >
          static_cast<double>(max_outlined_operations))
    return false;
  const auto has_special_rank = [](const JobRun& job) {
    return !job.plan.placement->stragglers.empty() ||
           std::ranges::any_of(job.plan.calls, [](const GroupCall& call) {
             return call.by_group.size() < min_class_size &&
                    has_root(call.by_group.front().choice.algorithm().collective);
           });
  };
  return !plan.cluster.topology().router->hashes_flows() &&
         std::ranges::none_of(jobs, has_special_rank);
}

class Refinement {
 public:
  Refinement(Outline outline, std::size_t links)
      : outline_(std::move(outline)), colours_(std::move(outline_.digests)), link_colours_(links) {}

  /// Returns false if a route depends on the traffic.
  bool add_routes(const Cluster& cluster, std::span<const topology::RankLocation> locations) {
    topology::Route route;
    std::vector<LinkId> own;                                  // the present rank's links
    std::vector<std::uint32_t> places(link_colours_.size());  // in `own`, if they are there
    const auto place_of = [&](LinkId id) {
      if (places[id] < own.size() && own[places[id]] == id) return places[id];
      own.push_back(id);
      add_link(cluster, id);
      return places[id] = static_cast<std::uint32_t>(own.size() - 1);
    };
    Lists<Outline::Queue>& queues = outline_.queues;
    for (std::size_t rank = 0; rank < colours_.size(); ++rank) {
      // The links reuse the memory of the queues.
      for (auto i = queues.starts[rank]; i < queues.starts[rank + 1];
           ++i, queues.items.pop_front()) {
        const Outline::Queue queue = queues.items.front();
        topology::find_route(cluster, locations[rank], locations[queue.to], queue.options, route);
        if (route.adaptive_rate.value > 0) return false;
        for (const topology::Route::Path& path : route.paths) {
          colours_[rank].add(path.share);
          colours_[rank].add(path.count, static_cast<unsigned>(route.medium));
          for (const LinkId id : route.links_of(path)) colours_[rank].add(place_of(id));
        }
        colours_[rank].add(-1);
      }
      links_.end_list();
      own.clear();
    }
    queues = {};
    return true;
  }

  /// Finds where each rank stands in the lists of its peers. Returns false if it is not in one.
  bool add_places() {
    const Lists<Rank>& peers = outline_.peers;
    // The ranks that list a peer are visited in ascending order, so its sorted list finds them.
    std::vector<std::uint32_t> sorted(peers.items.size());
    std::vector<std::ptrdiff_t> next(peers.starts);
    std::vector<Rank> own;
    for (std::size_t rank = 0; rank < colours_.size(); ++rank) {
      own.assign(peers[rank].begin(), peers[rank].end());
      const auto places = std::span{sorted}.subspan(peers.starts[rank], own.size());
      std::iota(places.begin(), places.end(), 0);
      std::ranges::sort(places, {}, [&](std::uint32_t place) { return own[place]; });
    }
    for (Rank rank = 0; rank < std::ssize(colours_); ++rank) {
      for (const Rank peer : peers[rank]) {
        if (next[peer] == peers.starts[peer + 1]) return false;
        const std::uint32_t place = sorted[next[peer]++];
        if (peers[peer][place] != rank) return false;
        colours_[rank].add(place);
      }
    }
    return true;
  }

  std::optional<Folding> refine() {
    std::size_t classes = 0;  // of ranks and links, after the round before
    for (std::size_t round = 0; round < max_rounds(); ++round) {
      refine_links();
      refine_ranks();
      Folding finer{classes_of(colours_), classes_of(link_colours_)};
      if (has_small_class(finer.ranks)) break;
      const std::size_t count = finer.ranks.count + finer.links.count;
      if (std::exchange(classes, count) == count) return finer;
    }
    return std::nullopt;
  }

  Representative representative(Rank rank, const Classes& classes) const {
    std::vector<Representative::StandIn> stand_ins;
    for (const Rank peer : outline_.peers[rank]) {
      const auto list = outline_.peers[peer];
      const auto first = static_cast<Rank>(classes.first_of(peer));
      const std::ptrdiff_t place = std::ranges::find(list, rank) - list.begin();
      stand_ins.push_back({peer, first, outline_.peers[first][place]});
    }
    std::ranges::sort(stand_ins, {}, &Representative::StandIn::peer);
    return {std::move(stand_ins)};
  }

 private:
  void add_link(const Cluster& cluster, LinkId id) {
    links_.items.push_back(id);
    HashChain& colour = link_colours_[id];
    if (colour.value != 0) return;
    const topology::LinkModel link = topology::link(cluster, id);
    colour.add(link.goodput.value);
    colour.add(link.latency.value);
    colour.add(link.shared);
  }

  // A colour moves one rank a round, so a ring may need very many. Past the first few, they may
  // take about a tenth of the time that the simulation would.
  std::size_t max_rounds() const {
    const std::size_t work = links_.items.size() + (5 * (colours_.size() + link_colours_.size()));
    return 40 + (4 * outline_.operations / work);
  }

  // A sum, because the routes on a link have no order.
  void refine_links() {
    for (HashChain& colour : link_colours_) colour.add(0);
    for (std::size_t rank = 0; rank < colours_.size(); ++rank) {
      for (std::uint64_t place = colours_[rank].value; const LinkId id : links_[rank])
        link_colours_[id].value += topology::Chooser::mixed(++place);
    }
  }

  void refine_ranks() {
    std::vector<HashChain> finer = colours_;
    for (std::size_t rank = 0; rank < finer.size(); ++rank) {
      for (const Rank peer : outline_.peers[rank]) finer[rank].add(colours_[peer]);
      for (const LinkId id : links_[rank]) finer[rank].add(link_colours_[id]);
    }
    colours_ = std::move(finer);
  }

  Outline outline_;
  Lists<LinkId> links_;  // of all the rank's routes, in the order of their first use
  std::vector<HashChain> colours_;
  std::vector<HashChain> link_colours_;
};

}  // namespace

Symmetry find_symmetry(const Plan& plan, std::span<const topology::RankLocation> locations,
                       std::deque<JobRun>& jobs, const std::function<void(double)>& on_progress) {
  if (!may_fold(plan, jobs)) return {};
  const Cluster& cluster = plan.cluster;
  std::optional<Outline> outline =
      outline_of(cluster, jobs, locations.size(), locations.size() / min_class_size, on_progress);
  if (!outline || has_small_class(classes_of(outline->digests))) return {};
  const std::uint64_t operations = outline->operations;
  Refinement refinement{std::move(*outline), cluster.topology().end_of_pools()};
  if (!refinement.add_places() || !refinement.add_routes(cluster, locations)) return {};
  std::optional<Folding> folding = refinement.refine();
  if (!folding) return {};
  Symmetry symmetry{std::move(*folding), {}, operations};
  const Classes& ranks = symmetry.folding.ranks;
  for (Rank rank = 0; rank < std::ssize(locations); ++rank) {
    if (ranks.sizes[rank] > 0)
      symmetry.representatives[rank] = refinement.representative(rank, ranks);
  }
  return symmetry;
}

}  // namespace tutti::sim
