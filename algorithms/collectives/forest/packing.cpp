// Each link has a price that grows exponentially with its load. A tree is grown as Prim's is, by
// the cheapest arc, but every arc that it takes raises prices at once: otherwise all ranks under a
// switch would take one parent. Then each tree in turn is taken out and grown again, at steeper
// prices. The number of trees doubles for as long as that pays.
// Sources: Plotkin, Shmoys and Tardos, "Fast approximation algorithms for fractional packing and
// covering problems", 1995; Zhao et al., "ForestColl", 2024.
#include "algorithms/collectives/forest/packing.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <queue>
#include <span>

#include "algorithms/base/random.hpp"

namespace tutti::forest {
namespace {

// An arc's cost is multiplied by this for each hop between it and the root.
constexpr double price_of_depth = 1.4;
// The factor on an arc that no tree has used yet, since it adds a message to every step.
constexpr double price_of_new_arc = 1.5;
// More trees must gain this much, since they cut the vector into more pieces.
constexpr double worthwhile_ratio = 1.025;

// Approximates eˣ. The last bit of std::exp differs between machines, and ranks must all derive the
// same trees.
double growth(double x) {
  constexpr double max_exponent = 200;
  double power = 1 + (std::min(x < 0 ? -x : x, max_exponent) / 1024);
  for (int i = 0; i < 10; ++i) power *= power;
  return x < 0 ? 1 / power : power;
}

class Packer {
 public:
  Packer(const Overlay& overlay, Collective collective)
      : overlay_(overlay),
        goes_up_(goes_up(collective)),
        loads_(overlay.levels.size()),
        prices_(loads_.size()),
        users_(overlay.arcs.size()) {
    for (ArcId arc = 0; arc < overlay.arcs.size(); ++arc) {
      if (goes_down(collective)) overlay.add_uses(arc, Receipt::stores, uses_);
      if (goes_up_) overlay.add_uses(Overlay::reverse(arc), Receipt::combines, uses_);
      first_use_.push_back(uses_.size());
    }
    find_unit();
  }

  double bottleneck() const { return std::ranges::max(loads_); }

  // A load of `unit_` multiplies a price by exp(steepness).
  void set_steepness(double steepness) {
    slope_ = steepness / unit_;
    factors_.clear();
    for (const Use& use : uses_) factors_.push_back(growth(slope_ * use.seconds_per_byte));
  }

  // Without `root`, the root is the first rank from `near` on that has about the cheapest arc.
  Tree grow(std::optional<Rank> root, Rank near = 0, double depth_price = price_of_depth) {
    const double most = bottleneck();
    for (std::size_t i = 0; i < loads_.size(); ++i)
      prices_[i] = growth(slope_ * (loads_[i] - most));
    Tree tree{root ? *root : best_root(near), {}};
    tree.arcs.reserve(overlay_.ranks() - 1);
    std::vector<double> surcharges(overlay_.ranks());  // 0 until the tree has the rank
    using Offer = std::pair<double, ArcId>;
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    const auto reach = [&](Rank rank, double surcharge) {
      surcharges[rank] = surcharge;
      for (const ArcId arc : overlay_.leaving[rank]) {
        if (surcharges[overlay_.arcs[arc].to] == 0) offers.emplace(surcharge * cost_of(arc), arc);
      }
    };
    reach(tree.root, 1);
    while (std::ssize(tree.arcs) + 1 < overlay_.ranks()) {
      const auto [offered, arc] = offers.top();
      offers.pop();
      const Arc& ends = overlay_.arcs[arc];
      if (surcharges[ends.to] != 0) continue;
      // Prices only rise, so an offer that still holds is the best.
      constexpr double tolerance = 1.05;
      if (const double now = surcharges[ends.from] * cost_of(arc); now > tolerance * offered) {
        offers.emplace(now, arc);
        continue;
      }
      take(arc);
      tree.arcs.push_back(arc);
      const double deeper = depth_price * surcharges[ends.from];
      // A rank combines what its children send one after another.
      if (goes_up_) surcharges[ends.from] = deeper;
      reach(ends.to, deeper);
    }
    return tree;
  }

  void remove(const Tree& tree) {
    for (const ArcId arc : tree.arcs) {
      --users_[arc];
      for (const Use& use : uses_of(arc)) loads_[use.resource] -= use.seconds_per_byte;
    }
  }

 private:
  std::span<const Use> uses_of(ArcId arc) const {
    return {uses_.data() + first_use_[arc], uses_.data() + first_use_[arc + 1]};
  }

  // By how much the arc would raise the sum of all prices.
  double cost_of(ArcId arc) const {
    double cost = 1e-100;  // among free arcs, depth decides
    for (std::size_t i = first_use_[arc]; i < first_use_[arc + 1]; ++i)
      cost += prices_[uses_[i].resource] * (factors_[i] - 1);
    return users_[arc] == 0 ? price_of_new_arc * cost : cost;
  }

  void take(ArcId arc) {
    ++users_[arc];
    for (std::size_t i = first_use_[arc]; i < first_use_[arc + 1]; ++i) {
      loads_[uses_[i].resource] += uses_[i].seconds_per_byte;
      prices_[uses_[i].resource] = std::min(prices_[uses_[i].resource] * factors_[i], 1e100);
    }
  }

  Rank best_root(Rank near) const {
    std::pair best{1e300, near};
    for (Rank i = 0; i < overlay_.ranks(); ++i) {
      const Rank rank = (near + i) % overlay_.ranks();
      for (const ArcId arc : overlay_.leaving[rank]) {
        if (2 * cost_of(arc) < best.first) best = {cost_of(arc), rank};
      }
    }
    return best.second;
  }

  // The unit is the least load that one tree puts on its busiest link, whatever its depth.
  void find_unit() {
    if (uses_.empty()) return set_steepness(1);
    std::vector<Use> sorted = uses_;
    const auto median = sorted.begin() + (std::ssize(sorted) / 2);
    std::ranges::nth_element(sorted, median, {}, &Use::seconds_per_byte);
    unit_ = median->seconds_per_byte;
    set_steepness(2);
    const Tree trial = grow(0, 0, 1);
    if (bottleneck() > 0) unit_ = bottleneck();
    remove(trial);
    std::ranges::fill(loads_, 0);
  }

  const Overlay& overlay_;
  bool goes_up_;
  std::vector<Use> uses_;  // of all arcs, in the directions that the collective takes
  std::vector<std::size_t> first_use_{0};
  std::vector<double> factors_;  // by which each use raises its price
  std::vector<double> loads_;    // by resource, in seconds for one byte on every tree
  std::vector<double> prices_;
  std::vector<unsigned> users_;  // by arc
  double unit_ = 1;
  double slope_ = 1;
};

// Trees with the same arcs become one, with the sum of their weights.
std::vector<Tree> merge_equal_trees(std::vector<Tree> trees) {
  std::map<std::pair<Rank, std::vector<ArcId>>, Tree> distinct;
  for (Tree& tree : trees) {
    std::pair key{tree.root, tree.arcs};
    std::ranges::sort(key.second);
    const auto [known, is_new] = distinct.try_emplace(std::move(key), std::move(tree));
    if (!is_new) ++known->second.weight;
  }
  trees.clear();
  for (auto& [key, tree] : distinct) trees.push_back(std::move(tree));
  return trees;
}

// How many trees may be tried. The work is bounded, to about a second.
std::size_t max_trees(const Overlay& overlay, Collective collective) {
  constexpr std::size_t max_arcs_offered = std::size_t{1} << 21U;
  const auto ranks = static_cast<std::size_t>(overlay.ranks());
  std::size_t wanted = overlay.is_irregular ? 64 : 16;
  if (has_blocks(collective) && overlay.is_irregular)
    wanted = std::min<std::size_t>(512, 32 * ranks);
  return std::min(wanted, max_arcs_offered / overlay.arcs.size());
}

std::vector<Tree> search_trees(const Overlay& overlay, Collective collective, Rank root) {
  const std::vector<Rank> order = detail::shuffled<Rank>(overlay.ranks(), 1);
  Packer packer{overlay, collective};
  const auto grow = [&](std::size_t i) {
    const Rank turn = order[i % order.size()];
    if (collective == Collective::allreduce) return packer.grow(std::nullopt, turn);
    return packer.grow(has_blocks(collective) ? turn : root);
  };

  const std::size_t limit = max_trees(overlay, collective);
  std::vector<Tree> trees;
  std::vector<Tree> best;
  double best_load = 0;
  for (std::size_t count = has_blocks(collective) ? order.size() : 1;; count *= 2) {
    packer.set_steepness(1);
    while (trees.size() < count) trees.push_back(grow(trees.size()));
    for (const double steepness : {1.5, 2.25}) {
      if (count > 2 * limit) break;
      packer.set_steepness(steepness);
      for (std::size_t i = 0; i < count; ++i) {
        packer.remove(trees[i]);
        trees[i] = grow(i);
      }
    }
    const double load = packer.bottleneck() / static_cast<double>(count);
    if (best.empty() || worthwhile_ratio * load < best_load) {
      best = trees;
      best_load = load;
    }
    if (2 * count > limit || count >= 8 * best.size()) return merge_equal_trees(std::move(best));
  }
}

// All that the search depends on.
struct Problem {
  friend bool operator==(const Problem&, const Problem&) = default;

  Collective collective;
  Rank root;
  bool is_irregular;
  double combine_per_byte;
  std::vector<Arc> arcs;
};

}  // namespace

// A study may ask for the same trees on several Groups: to decide whether `all` includes `forest`,
// to choose an algorithm, and to simulate. So the last results are kept. There are two, since a
// call may be planned with and without a bypass.
std::vector<Tree> pack_trees(const Overlay& overlay, Collective collective, Rank root) {
  if (overlay.ranks() == 1) return {Tree{}};
  thread_local std::array<std::pair<Problem, std::vector<Tree>>, 2> recent{};
  Problem problem{collective, root, overlay.is_irregular, overlay.combine_per_byte, overlay.arcs};
  for (const auto& [solved, trees] : recent) {
    if (solved == problem) return trees;
  }
  std::swap(recent[0], recent[1]);
  recent[0] = {std::move(problem), search_trees(overlay, collective, root)};
  return recent[0].second;
}

}  // namespace tutti::forest
