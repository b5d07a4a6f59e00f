#include "scenarios/present/common/settings.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

// The first cluster in full and, if there are only a few others, what differs in each.
std::vector<std::string> cluster_lines(const std::vector<Setting>& settings) {
  constexpr std::size_t max_lines = 8;
  const std::vector<std::string> first = summary_of(settings.front().cluster());
  const auto line_of = [](const Setting& setting, const std::vector<std::string>& parts) {
    return fmt::format("[{}] {}", setting.variant.name, detail::joined(parts));
  };
  std::vector<std::string> lines{line_of(settings.front(), first)};
  for (const Setting& setting : settings) {
    std::vector<std::string> news = summary_of(setting.cluster());
    std::erase_if(news,
                  [&](const std::string& part) { return std::ranges::count(first, part) > 0; });
    if (!news.empty()) detail::add_once(lines, line_of(setting, news));
  }
  if (lines.size() == 1) return {detail::joined(first)};
  if (lines.size() > max_lines) lines.resize(1);
  return lines;
}

Row variant_fields(const Variant& variant, const Cluster* cluster) {
  Row fields;
  if (!variant.name.empty()) {
    Row swept;
    for (const SweptValue& each : variant.values) {
      swept.push_back(
          {each.key, std::visit([](const auto& value) { return Value{value}; }, each.value)});
    }
    fields = {{"variant", variant.name}, {"sweep", swept}};
  }
  if (cluster == nullptr) return fields;
  const std::optional<double> cost = cluster->cost();
  if (variant.name.empty() && !cost) return fields;
  append(fields, {{"switches", cluster->switches()}, {"cables", cluster->cables()}});
  const auto failed =
      std::ranges::count(cluster->topology().cables, true, &topology::Cable::failed);
  if (failed > 0) fields.push_back({"failed_cables", failed});
  if (cost) fields.push_back({"cost", *cost});
  return fields;
}

}  // namespace

std::string name_in_sentence(const Setting& setting) {
  if (setting.variant.name.empty()) return setting.label + " placement";
  return setting.variant.named_by_user ? "“" + setting.label + "”" : setting.label;
}

std::string job_summary(const std::vector<Setting>& settings) {
  const auto size_of = [](const Setting& setting) {
    std::pair size{setting.ranks(), setting.placement().hierarchy.domains(0)};
    for (std::size_t i = 1; i < setting.jobs.size(); ++i) {
      size.first += setting.jobs[i].job.ranks();
      size.second += setting.jobs[i].job.placement().hierarchy.domains(0);
    }
    return size;
  };
  if (settings.empty()) return "";
  const auto first = size_of(settings.front());
  if (std::ranges::count(settings, first, size_of) < std::ssize(settings)) {
    const auto has_other_ranks = [&](const Setting& each) {
      return size_of(each).first != first.first;
    };
    return std::ranges::any_of(settings, has_other_ranks) ? ""
                                                          : detail::counted(first.first, "rank");
  }
  return fmt::format("{} on {}", detail::counted(first.first, "rank"),
                     detail::counted(first.second, "host"));
}

Row fields_of(const Setting& setting) {
  Row fields{{"ranks", setting.ranks()}, {"placement", setting.placement_name}};
  if (const std::string& hosts = setting.placement().hostlist; !hosts.empty())
    fields.push_back({"hostlist", hosts});
  append(fields, variant_fields(setting.variant, &setting.cluster()));
  return fields;
}

Row fields_of(const UnplacedVariant& unplaced, std::size_t draws) {
  Row fields =
      variant_fields(unplaced.variant, unplaced.described ? &unplaced.described->cluster : nullptr);
  if (!unplaced.cut_apart.empty()) {
    fields.push_back({"placement", unplaced.cut_apart});
    if (draws > 0) append(fields, {{"draws", draws}, {"disconnected", draws}});
  }
  fields.push_back({"skipped", unplaced.why.reason});
  return fields;
}

Page page_of(const Scenario& scenario) {
  Page page{.title = scenario.name};
  if (!scenario.description.empty()) page.introduction.push_back(scenario.description);
  std::vector<std::string> assumed;
  for (const Study& study : scenario.studies) {
    if (study.settings.empty()) continue;
    for (const std::string& line : cluster_lines(study.settings))
      detail::add_once(page.introduction, line);
    for (const Setting& setting : study.settings) {
      const topology::Topology& topology = setting.cluster().topology();
      for (const auto& [key, value] : topology.assumed)
        detail::add_once(assumed, key + "=" + value);
      if (const std::string& hosts = setting.placement().hostlist; !hosts.empty()) {
        const std::string variant =
            setting.variant.name.empty() ? "" : "[" + setting.variant.name + "] ";
        detail::add_once(page.introduction, variant + "Compact placement: --nodelist=" + hosts);
      }
      for (const std::string& note : topology.notes) detail::add_once(page.notes, note);
      for (const std::string& note : setting.placement().notes) detail::add_once(page.notes, note);
    }
  }
  if (!assumed.empty()) {
    page.notes.push_back("Assumed (--set KEY=VALUE changes one): " + detail::joined(assumed) + ".");
  }
  return page;
}

}  // namespace tutti::scenarios
