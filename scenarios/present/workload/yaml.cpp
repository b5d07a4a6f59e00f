#include <fmt/format.h>

#include "algorithms/base/text.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

using Entries = std::vector<std::string>;

void add_text(Entries& entries, std::string_view key, const std::string& text) {
  if (!text.empty()) entries.push_back(fmt::format("{}: {}", key, yaml::scalar(text)));
}

void add_group(Entries& entries, Workload::Dimensions names) {
  for (std::string& name : names) name = yaml::scalar(name);
  if (names.size() == 1) entries.push_back("group: " + names.front());
  if (names.size() > 1) entries.push_back("group: [" + detail::joined(names) + "]");
}

std::string time_word(Seconds time) { return fmt::format("{:.12g}ms", 1e3 * time.value); }

Entries entries_of(const Workload::Compute& compute) {
  return {"compute: " + time_word(compute.time)};
}

Entries entries_of(const Workload::Wait& wait) { return {"wait: " + yaml::scalar(wait.name)}; }

Entries entries_of(const Workload::Call& call) {
  const Workload::Call usual;
  Entries entries{fmt::format("collective: {}", name_of(call.collective))};
  add_group(entries, call.group);
  Entries rows;
  for (const std::vector<Bytes>& row : call.matrix) {
    Entries sizes;
    for (const Bytes size : row) sizes.push_back(detail::exactly(size));
    rows.push_back("[" + detail::joined(sizes) + "]");
  }
  entries.push_back(rows.empty() ? "size: " + detail::exactly(call.size)
                                 : "matrix: [" + detail::joined(rows) + "]");
  if (call.skew != usual.skew) entries.push_back(fmt::format("skew: {}", call.skew));
  if (call.type != usual.type) entries.push_back(fmt::format("type: {}", name_of(call.type)));
  if (call.op != usual.op) entries.push_back(fmt::format("op: {}", name_of(call.op)));
  if (call.root != usual.root) entries.push_back(fmt::format("root: {}", call.root));
  add_text(entries, "algorithm", call.algorithm);
  add_text(entries, "async", call.async);
  return entries;
}

Entries entries_of(const Workload::Transfer& transfer) {
  Entries entries;
  const bool is_shift = transfer.to == -transfer.from;
  if (transfer.to != 0)
    entries.push_back(fmt::format("{}: {}", is_shift ? "shift" : "send", transfer.to));
  if (transfer.from != 0 && !is_shift) entries.push_back(fmt::format("recv: {}", transfer.from));
  add_group(entries, transfer.group);
  entries.push_back("size: " + detail::exactly(transfer.size));
  add_text(entries, "async", transfer.async);
  return entries;
}

Entries entries_of(const Workload::Repeat& repeat) {
  Entries entries{repeat.counts.size() == 1
                      ? fmt::format("repeat: {}", repeat.counts.front())
                      : fmt::format("repeat: [{}]", fmt::join(repeat.counts, ", "))};
  add_group(entries, repeat.group);
  return entries;
}

std::string steps_text(const std::vector<Workload::Step>& steps, const std::string& indent) {
  std::string text = indent + "steps:\n";
  for (const Workload::Step& step : steps) {
    Entries entries =
        std::visit([](const auto& action) { return entries_of(action); }, step.action);
    add_text(entries, "name", step.name);
    const std::string inner = indent + "    ";
    const auto* repeat = std::get_if<Workload::Repeat>(&step.action);
    text += indent + "  - " +
            (repeat == nullptr
                 ? "{" + detail::joined(entries) + "}\n"
                 : detail::joined(entries, "\n" + inner) + "\n" + steps_text(repeat->steps, inner));
  }
  return text;
}

std::string workload_text(const Workload& workload, const std::string& indent) {
  Entries groups;
  for (const auto& [name, size] : workload.groups)
    groups.push_back(fmt::format("{}: {}", yaml::scalar(name), size));
  return fmt::format("{0}workload:\n{0}  groups: {{{1}}}\n{2}", indent, detail::joined(groups),
                     steps_text(workload.steps, indent + "  "));
}

std::string jobs_text(const std::vector<JobSpec>& jobs) {
  std::string text = "    jobs:\n";
  for (const JobSpec& job : jobs) {
    text += fmt::format("      - name: {}\n        start: {}\n", yaml::scalar(job.name),
                        time_word(job.start));
    for (const yaml::Node& entry : job.keys.entries())
      text += fmt::format("        {}: {}\n", entry.key(), entry.to_string());
    text += workload_text(job.workload, "        ");
  }
  return text;
}

}  // namespace

std::string workloads_as_yaml(const Scenario& scenario) {
  std::string studies;
  for (const Study& study : scenario.studies) {
    const auto* subject = std::any_cast<WorkloadStudy>(&study.subject);
    if (subject == nullptr) continue;
    for (const Setting& setting : study.settings) {
      studies += fmt::format(
          "  - name: {}\n    cluster: {}\n",
          yaml::scalar(study.settings.size() > 1 ? study.name + ", " + setting.label : study.name),
          setting.described->keys.to_string());
      const JobSpec& first = setting.jobs.front();
      studies += subject->has_neighbours ? jobs_text(setting.jobs)
                                         : "    job: " + first.keys.to_string() + "\n" +
                                               workload_text(first.workload, "    ");
    }
  }
  if (studies.empty())
    throw InputError("--print-workload: the scenario has no workload, training or jobs");
  return "version: 1\nstudies:\n" + studies;
}

}  // namespace tutti::scenarios
