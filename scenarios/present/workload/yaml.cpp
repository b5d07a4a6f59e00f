// A scenario's workloads as a scenario file, for --print-workload.
#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

template <class T>
yaml::Node node_of(const T& value) {
  return yaml::scalar(fmt::format("{}", value));
}
yaml::Node node_of(Bytes size) { return yaml::scalar(detail::exactly(size)); }
yaml::Node node_of(Seconds time) {
  return yaml::scalar(fmt::format("{:.12g}ms", 1e3 * time.value));
}

template <class T>
yaml::Node node_of(const std::vector<T>& values) {
  yaml::Node list = yaml::list();
  for (const T& value : values) list.append(node_of(value));
  return list;
}

template <class T>
void put_one_or_list(yaml::Node& map, std::string_view key, const std::vector<T>& values) {
  if (!values.empty()) map.put(key, values.size() == 1 ? node_of(values[0]) : node_of(values));
}

void put_unless_empty(yaml::Node& map, std::string_view key, const std::string& text) {
  if (!text.empty()) map.put(key, node_of(text));
}

void put_action(yaml::Node& step, const Workload::Compute& compute) {
  step.put("compute", node_of(compute.time));
}

void put_action(yaml::Node& step, const Workload::Wait& wait) {
  step.put("wait", node_of(wait.name));
}

void put_action(yaml::Node& step, const Workload::Call& call) {
  const Workload::Call usual;
  step.put("collective", node_of(name_of(call.collective)));
  put_one_or_list(step, "group", call.group);
  if (call.matrix.empty()) step.put("size", node_of(call.size));
  if (!call.matrix.empty()) step.put("matrix", node_of(call.matrix));
  if (call.skew != usual.skew) step.put("skew", node_of(call.skew));
  if (call.type != usual.type) step.put("type", node_of(name_of(call.type)));
  if (call.op != usual.op) step.put("op", node_of(name_of(call.op)));
  if (call.root != usual.root) step.put("root", node_of(call.root));
  put_unless_empty(step, "algorithm", call.algorithm);
  put_unless_empty(step, "async", call.async);
}

void put_action(yaml::Node& step, const Workload::Transfer& transfer) {
  const bool is_shift = transfer.to == -transfer.from;
  if (transfer.to != 0) step.put(is_shift ? "shift" : "send", node_of(transfer.to));
  if (transfer.from != 0 && !is_shift) step.put("recv", node_of(transfer.from));
  put_one_or_list(step, "group", transfer.group);
  step.put("size", node_of(transfer.size));
  if (transfer.periodic) step.put("periodic", node_of(true));
  put_unless_empty(step, "async", transfer.async);
}

void put_action(yaml::Node& step, const Workload::Repeat& repeat) {
  put_one_or_list(step, "repeat", repeat.counts);
  put_one_or_list(step, "group", repeat.group);
}

yaml::Node steps_node(const std::vector<Workload::Step>& steps) {
  yaml::Node list = yaml::list();
  for (const Workload::Step& step : steps) {
    yaml::Node map;
    std::visit([&](const auto& action) { put_action(map, action); }, step.action);
    put_unless_empty(map, "name", step.name);
    if (const auto* repeat = std::get_if<Workload::Repeat>(&step.action))
      map.put("steps", steps_node(repeat->steps));
    list.append(std::move(map));
  }
  return list;
}

yaml::Node workload_node(const Workload& workload) {
  yaml::Node groups;
  for (const auto& [name, size] : workload.groups) groups.put(name, node_of(size));
  yaml::Node map;
  if (!workload.groups.empty()) map.put("groups", std::move(groups));
  map.put("steps", steps_node(workload.steps));
  return map;
}

yaml::Node jobs_node(const std::vector<JobSpec>& jobs) {
  yaml::Node list = yaml::list();
  for (const JobSpec& job : jobs) {
    yaml::Node map;
    map.put("name", node_of(job.name));
    map.put("start", node_of(job.start));
    for (const yaml::Node& entry : job.keys.entries()) map.put(entry.key(), entry);
    map.put("workload", workload_node(job.workload));
    list.append(std::move(map));
  }
  return list;
}

}  // namespace

std::string workloads_as_yaml(const Scenario& scenario) {
  yaml::Node studies = yaml::list();
  for (const Study& study : scenario.studies) {
    const auto* subject = std::any_cast<WorkloadStudy>(&study.subject);
    if (subject == nullptr) continue;
    for (const Setting& setting : study.settings) {
      if (setting.impossibility() != nullptr) continue;
      if (setting.jobs.front().search) {
        throw InputError(
            "--print-workload: a search has no steps until it has run; run it, and replace each "
            "'auto' with the value that it finds");
      }
      if (setting.jobs.front().workload.recorded)
        throw InputError(
            "--print-workload: the ranks of a recording differ, so it has no steps to print");
      yaml::Node map;
      map.put("name",
              node_of(study.name + (study.settings.size() > 1 ? ", " + setting.label : "")));
      map.put("cluster", setting.described->keys);
      if (subject->has_neighbours) {
        map.put("jobs", jobs_node(setting.jobs));
      } else {
        map.put("job", setting.jobs.front().keys);
        map.put("workload", workload_node(setting.jobs.front().workload));
      }
      studies.append(std::move(map));
    }
  }
  if (studies.items().empty())
    throw InputError("--print-workload: the scenario has no workload, training or jobs");
  return yaml::to_document("studies", std::move(studies));
}

}  // namespace tutti::scenarios
