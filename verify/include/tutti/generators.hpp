// RapidCheck generators of clusters, jobs and calls. All shrink towards few ranks on one switch.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <ostream>
#include <tutti/trial.hpp>

namespace tutti::verify {

inline void showValue(const Setting& setting, std::ostream& out) { out << to_string(setting); }
inline void showValue(const Trial& trial, std::ostream& out) { out << to_string(trial); }

namespace picking {

/// Within a generator: a number from `low` to `high`, whatever RapidCheck's size.
inline int number(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

template <class T>
T one_of(std::initializer_list<T> values) {
  return values.begin()[number(0, static_cast<int>(values.size()) - 1)];
}

inline std::string digits(int low, int high) { return std::to_string(number(low, high)); }
inline std::string key(const std::string& name, int low, int high) {
  return ", " + name + ": " + digits(low, high);
}

inline std::string sides(int dimensions, int longest) {
  std::string text = digits(1, longest);
  while (--dimensions > 0) text += "x" + digits(1, longest);
  return text;
}

/// A random tree of switches with more cables on top, and hosts anywhere on it.
inline std::string graph() {
  const int switches = number(1, 5);
  const int hosts = number(1, 8);
  std::string links;
  const auto connect = [&](const std::string& node, int last_switch) {
    links += (links.empty() ? "[" : ", [") + node + ", s" + digits(0, last_switch);
    links += ", " + digits(1, 40) + "Gbps]";
  };
  for (int i = 1; i < switches; ++i) {
    for (int cables = number(1, 2); cables > 0; --cables) connect("s" + std::to_string(i), i - 1);
  }
  for (int i = 0; i < hosts; ++i) connect("h" + std::to_string(i), switches - 1);
  return "graph, hosts: 'h[0-" + std::to_string(hosts - 1) + "]', switches: 's[0-" +
         std::to_string(switches - 1) + "]', links: [" + links + "]";
}

inline std::string kind() {
  std::string text;
  switch (number(0, 7)) {
    case 0: return "switch" + key("hosts", 1, 12);
    case 1:
      text = "leaf-spine" + key("leaves", 1, 4);
      text += key("hosts_per_leaf", 1, 4);
      return text + key("spines", 1, 3);
    case 2: {
      const int levels = number(2, 3);
      text = "fat-tree, down: " + sides(levels, 3);
      return text + ", up: " + sides(levels, 2);
    }
    case 3: return "torus, dims: " + sides(number(1, 3), 4);
    case 4:
      text = "dragonfly" + key("groups", 1, 4);
      text += key("routers_per_group", 1, 3);
      text += key("local_links", 1, 2);
      text += one_of({"", ", global_bandwidth: 7Gbps, global_latency: 5us"});
      return text + key("hosts_per_router", 1, 2);
    case 5:
      text = "fat-tree" + key("hosts", 1, 24);
      text += key("radix", 4, 8);
      return text + key("oversubscription", 1, 3);
    case 6:
      text = "dragonfly-plus" + key("groups", 1, 4);
      text += key("leaves_per_group", 1, 2);
      text += key("spines_per_group", 1, 2);
      return text + key("hosts_per_leaf", 1, 2);
    default: return graph();
  }
}

}  // namespace picking

/// Generates connected clusters of every kind, for Setting::cluster.
inline rc::Gen<std::string> clusters() {
  return rc::gen::exec([] {
    std::string keys = "{kind: " + picking::kind();
    keys += picking::key("bandwidth", 1, 100) + "Gbps";
    keys += picking::key("latency", 0, 3) + "us";
    keys += picking::one_of({"", ", routing: ecmp", ", routing: shortest"});
    keys += picking::one_of({"", ", host: ideal", ", host: {eager_limit: 16B}"});
    keys += picking::one_of({"", ", sharp: true"});
    return keys + "}";
  });
}

/// Generates jobs of up to `max_ranks` ranks, in any placement, order and spread over hosts.
inline rc::Gen<Setting> settings(Rank max_ranks = 17) {
  return rc::gen::exec([max_ranks] {
    using picking::number;
    Setting setting{*clusters()};
    Job& job = setting.job;
    job.ranks_per_host = number(1, 4);
    const auto slots = static_cast<Rank>(setting.load().hosts()) * job.ranks_per_host;
    job.ranks = number(1, std::min(max_ranks, slots));
    job.placement = picking::one_of({"block", "cyclic", "scattered", "random"});
    job.seed = static_cast<std::uint64_t>(number(1, 1000));
    const bool shuffles = number(0, 1) == 1;
    for (Rank rank = 0; rank < job.ranks; ++rank) {
      if (rank > 0 && number(0, 4) == 4) continue;
      const int places = shuffles ? number(0, setting.ranks()) : 0;
      setting.members.insert(setting.members.end() - places, rank);
    }
    return setting;
  });
}

inline rc::Gen<Trial> trials(Rank max_ranks = 17) {
  return rc::gen::exec([max_ranks] {
    using picking::number;
    using enum Op;
    Trial trial{*settings(max_ranks)};
    trial.count = static_cast<std::size_t>(number(0, picking::one_of({3, 40, 300})));
    trial.root = number(0, trial.setting.ranks() - 1);
    trial.type = static_cast<Type>(number(0, static_cast<int>(Type::float64)));
    trial.op = trial.type >= Type::float16
                   ? picking::one_of({sum, sum, product, min, max})
                   : picking::one_of({sum, product, min, max, bit_and, bit_or, bit_xor, logical_and,
                                      logical_or, logical_xor, custom, custom, custom});
    if (trial.op == custom) trial.type = Type::uint64;
    trial.out_of_place = number(0, 1) == 1;
    trial.per_rank_counts = number(0, 1) == 1;
    return trial;
  });
}

}  // namespace tutti::verify
