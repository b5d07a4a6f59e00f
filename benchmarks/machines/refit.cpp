// Fits the constants of sim/formats/host/nccl_fitted.inc to runs of nccl-tests.
//
//   bench-refit all        prints that file
//   bench-refit left-out   prints each machine with the keys that a fit to the others gives it
//
// Each line of the input is a case: the machine, its cluster, its network, the collective, the
// algorithm, the ranks, those of a host, the bytes, the type, the operator, and the measured and
// predicted seconds. The constants only change the delay of a call and the time of its bytes, so no
// case is simulated again.
#include <fmt/core.h>

#include <cmath>
#include <iostream>
#include <map>
#include <tutti/error.hpp>

#include "scenarios/measure/calibration/least_squares.hpp"
#include "sim/formats/host/nccl_presets.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/nccl.hpp"
#include "sim/model/nccl_timing.hpp"
#include "sim/model/nccl_tuning.hpp"

namespace tutti::topology {
namespace {

// A constant at the value that it is drawn to, and how far from that it is expected to be, as a
// logarithm. One that no case depends on stays there.
struct Prior {
  FittedConstant constant;
  double spread = 1;

  bool is_fraction() const { return constant.key.ends_with("efficiency"); }
  double value_at(double logarithm) const {
    return std::exp(is_fraction() ? std::min(logarithm, 0.0) : logarithm);
  }
};

// Each starts at NCCL's own value where it has one, and otherwise at a round number.
std::vector<Prior> priors() {
  std::vector<Prior> all{{{"all", "host.nccl.ring.ll.floor", 10e-6}},
                         {{"all", "host.nccl.ring.ll128.floor", 10e-6}},
                         {{"all", "host.nccl.ring.simple.floor", 10e-6}},
                         {{"all", "host.nccl.crossing_efficiency", 0.9}, 0.2},
                         {{"gpu-switch", "host.nccl.tree.ll.gpu_hop", 0.6e-6}, 0.7},
                         {{"all", "host.nccl.tree.ll.network_hop", 5e-6}, 0.5},
                         {{"all", "host.nccl.nvls.network_hop", 20.9e-6}},
                         {{"all", "host.nccl.nvls.fill", 10e-6}},
                         {{"all", "host.nccl.peer", 1e-6}},
                         {{"all", "host.nccl.alltoall.base", 10e-6}},
                         {{"all", "host.nccl.alltoall.gpu_efficiency", 0.9}, 0.2}};
  for (const auto& [name, reported] : network_presets) {
    all.push_back({{name, "efficiency", 0.96}, 0.15});
    all.push_back({{name, "host.nccl.network.latency", std::max(reported.value, 1e-6)}});
    all.push_back({{name, "host.nccl.network.stall", 20e-6}, 1.5});
    all.push_back({{name, "host.nccl.alltoall.efficiency", 0.9}, 0.3});
  }
  return all;
}

struct Case {
  nccl::Team team;
  nccl::Call call;
  nccl::Method method;
  Seconds measured;
  Seconds rest{};  // of the prediction, which does not depend on the constants

  Seconds time(const nccl::Model& model) const {
    const nccl::Timing timing = timing_of(model, team, call, method);
    return rest + timing.kernels.launch + timing.bytes;
  }
};

struct Machine {
  Cluster cluster;
  std::string network;
  std::vector<Case> cases{};
};
using Machines = std::map<std::string, Machine>;

Machines read_cases() {
  Machines machines;
  std::string name;
  std::string cluster;
  std::string network;
  std::string collective;
  std::string algorithm;
  std::string type;
  std::string op;
  Job job;
  Rank ranks = 0;
  Bytes size;
  Seconds measured;
  Seconds predicted;
  while (std::cin >> name >> cluster >> network >> collective >> algorithm >> ranks >>
         job.ranks_per_host >> size.value >> type >> op >> measured.value >> predicted.value) {
    if (!machines.contains(name)) machines.emplace(name, Machine{Cluster{cluster}, network});
    Machine& machine = machines.at(name);
    job.ranks = ranks;
    const nccl::Team team{machine.cluster.topology(), place(machine.cluster, job).locations};
    const nccl::Call call{parse_collective(collective), size,
                          element_of(parse_type(type), op == "none" ? Op::none : parse_op(op))};
    const NcclRequest forced = NcclRequest::parse(algorithm).value_or(NcclRequest{});
    Case& added = machine.cases.emplace_back(
        Case{team, call, choose(team, call, forced.scheme, forced.protocol), measured});
    added.rest = predicted - added.time(host_model(machine.cluster).nccl);
  }
  if (!std::cin.eof() || machines.empty()) throw InputError("the input is not a list of cases");
  return machines;
}

// The root of a loss that grows only in proportion beyond an error of 10%. The sizes of one run are
// not independent, so each counts as a sixth of a measurement.
double residual_of(double ratio) {
  const double error = std::log(std::max(ratio, 1e-9)) / 0.1;
  return error * std::sqrt(2 / (std::sqrt(1 + (error * error)) + 1) / 6);
}

std::vector<Prior> fit(const Machines& machines, std::string_view left_out) {
  std::vector<Prior> constants = priors();
  std::vector<double> start;
  for (const Prior& prior : constants) start.push_back(std::log(prior.constant.value));
  struct Subject {
    const Machine* machine;
    HostModel host;
    std::map<std::size_t, double*> fields{};  // by constant
  };
  std::map<std::string_view, Subject> subjects;
  std::size_t count = start.size();
  for (const auto& [name, machine] : machines) {
    if (name == left_out) continue;
    Subject& subject = subjects[name] = {&machine, host_model(machine.cluster)};
    count += machine.cases.size();
    for (std::size_t k = 0; k < constants.size(); ++k) {
      if (constants[k].constant.applies_to(subject.host, machine.network))
        subject.fields[k] = &constants[k].constant.field_in(subject.host);
    }
  }
  const auto fill = [&](std::span<const double> point, std::span<double> residuals) {
    std::size_t next = 0;
    for (; next < point.size(); ++next)
      residuals[next] = (point[next] - start[next]) / constants[next].spread;
    for (const auto& [name, subject] : subjects) {
      for (const auto& [k, field] : subject.fields) *field = constants[k].value_at(point[k]);
      for (const Case& each : subject.machine->cases)
        residuals[next++] = residual_of(each.time(subject.host.nccl) / each.measured);
    }
  };
  const std::vector<double> best = scenarios::least_squares(start, count, fill).point;
  for (std::size_t k = 0; k < best.size(); ++k)
    constants[k].constant.value = constants[k].value_at(best[k]);
  return constants;
}

void print_file(const Machines& machines) {
  fmt::print(
      "// Fitted to the NVIDIA machines of docs/accuracy.md by benchmarks/machines/refit.sh, "
      "which\n"
      "// writes this file. Times are in seconds.\n");
  for (const auto& [constant, spread] : fit(machines, ""))
    fmt::print("{{\"{}\", \"{}\", {:.3g}}},\n", constant.scope, constant.key, constant.value);
}

void print_left_out(const Machines& machines) {
  for (const auto& [name, machine] : machines) {
    fmt::print("{} ", name);
    for (const Prior& fitted : fit(machines, name)) {
      if (!fitted.constant.applies_to(host_model(machine.cluster), machine.network)) continue;
      fmt::print(",{}={:.3g}{}", fitted.constant.key, fitted.constant.value,
                 fitted.is_fraction() ? "" : "s");
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace tutti::topology

int main(int argc, char** argv) try {
  using namespace tutti::topology;
  const std::string_view mode = argc == 2 ? argv[1] : "";
  if (mode != "all" && mode != "left-out") throw tutti::InputError("give 'all' or 'left-out'");
  (mode == "all" ? print_file : print_left_out)(read_cases());
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-refit: {}\n", error.what());
  return 1;
}
