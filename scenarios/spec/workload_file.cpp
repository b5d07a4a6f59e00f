#include "scenarios/spec/workload_file.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/flags.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

using yaml::Node;
using Action = decltype(Workload::Step::action);

std::vector<Workload::Step> read_steps(const Node& list);

Workload::Dimensions read_dimensions(const Node& step) {
  const Node* group = step.find("group");
  const Items names = group != nullptr ? items_of(*group) : Items{};
  return {names.begin(), names.end()};
}

Action read_compute(const Node& step) {
  step.allow({"compute", "name"});
  return Workload::Compute{step.at("compute").as(parse_seconds)};
}

std::vector<std::vector<Bytes>> read_matrix(const Node& rows) {
  std::vector<std::vector<Bytes>> matrix;
  for (const Node& row : rows.items()) {
    matrix.emplace_back();
    for (const Node& size : row.items()) matrix.back().push_back(size.as(parse_bytes));
  }
  if (matrix.empty()) rows.fail("the matrix is empty");
  return matrix;
}

Action read_call(const Node& step) {
  step.allow({"collective", "group", "size", "algorithm", "async", "type", "op", "root", "skew",
              "matrix", "name"});
  Workload::Call call{.collective = step.at("collective").as(parse_collective),
                      .group = read_dimensions(step),
                      .async = step.text_or_nothing("async")};
  if (const Node* matrix = step.find("matrix")) call.matrix = read_matrix(*matrix);
  if (step.find("size") != nullptr ||
      (call.matrix.empty() && call.collective != Collective::barrier))
    call.size = step.at("size").as(parse_bytes);
  if (const Node* algorithm = step.find("algorithm")) call.algorithm = algorithm->text();
  if (const Node* type = step.find("type")) call.type = type->as(parse_type);
  if (const Node* op = step.find("op")) call.op = op->as(parse_op);
  if (const Node* root = step.find("root"))
    call.root = static_cast<Rank>(root->count(0, topology::max_ranks));
  if (const Node* skew = step.find("skew")) call.skew = skew->number();
  return call;
}

Rank read_distance(const Node* value) {
  if (value == nullptr) return 0;
  const std::string_view text = detail::trim(value->text());
  const bool back = text.starts_with('-');
  const std::string_view digits = text.substr(back || text.starts_with('+') ? 1 : 0);
  const auto places = static_cast<Rank>(value->with_text(digits).count(1, topology::max_ranks));
  return back ? -places : places;
}

Action read_transfer(const Node& step) {
  step.allow({"shift", "send", "recv", "group", "size", "periodic", "async", "name"});
  const Node* periodic = step.find("periodic");
  const Rank shift = read_distance(step.find("shift"));
  if (shift != 0 && (step.find("send") != nullptr || step.find("recv") != nullptr))
    step.at("shift").fail("a shift already includes a send and a recv, so leave those out");
  return Workload::Transfer{.to = shift + read_distance(step.find("send")),
                            .from = read_distance(step.find("recv")) - shift,
                            .size = step.at("size").as(parse_bytes),
                            .group = read_dimensions(step),
                            .async = step.text_or_nothing("async"),
                            .periodic = periodic != nullptr && periodic->flag()};
}

Action read_wait(const Node& step) {
  step.allow({"wait", "name"});
  return Workload::Wait{step.text_or_nothing("wait")};
}

Action read_repeat(const Node& step) {
  step.allow({"repeat", "group", "steps", "name"});
  Workload::Repeat repeat{{}, read_steps(step.at("steps")), read_dimensions(step)};
  for (const Node& count : step.at("repeat").items())
    repeat.counts.push_back(count.count(0, max_iterations));
  return repeat;
}

Workload::Step read_step(const Node& step) {
  static constexpr auto readers =
      std::to_array<std::pair<std::string_view, Action (*)(const Node&)>>(
          {{"compute", read_compute},
           {"collective", read_call},
           {"shift", read_transfer},
           {"send", read_transfer},
           {"recv", read_transfer},
           {"wait", read_wait},
           {"repeat", read_repeat}});
  for (const auto& [key, read] : readers) {
    if (step.find(key) != nullptr) return {read(step), step.text_or_nothing("name")};
  }
  step.fail("a step needs one of the keys compute, collective, shift, send, recv, wait and repeat");
}

std::vector<Workload::Step> read_steps(const Node& list) {
  std::vector<Workload::Step> steps;
  for (const Node& step : list.items()) steps.push_back(read_step(step));
  return steps;
}

}  // namespace

Workload read_workload(const Node& map) {
  map.allow({"groups", "steps"});
  Workload workload{.steps = read_steps(map.at("steps"))};
  if (const Node* groups = map.find("groups")) {
    for (const Node& group : groups->entries())
      workload.groups.push_back(
          {group.key(), static_cast<Rank>(group.count(1, topology::max_ranks))});
  }
  return workload;
}

std::string with_place(const Node& root, const FaultAt& fault) {
  try {
    fail_at(root, fault);
  } catch (const InputError& error) {
    return error.what();
  }
}

void fail_at(const Node& root, const FaultAt& fault) {
  const Node* node = &root;
  for (const std::string& part : fault.path) {
    if (const Node* inner = node->child(part)) node = inner;
  }
  node->fail(fault.reason);
}

}  // namespace tutti::scenarios
