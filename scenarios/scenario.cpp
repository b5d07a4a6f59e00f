#include <tutti/scenario.hpp>

#include "algorithms/base/files.hpp"
#include "scenarios/answer.hpp"
#include "scenarios/scenario_file.hpp"

namespace tutti {

std::string run_scenario(const std::string& scenario, const ScenarioOptions& options) {
  using namespace scenarios;
  const Format format = parse_format(options.format);
  const detail::InputGuard guard;
  Overrides overrides;
  overrides.cluster.overrides = options.set;

  const Outputs outputs{.report = options.report, .details = options.details};
  StudyOptions work{.jobs = options.jobs};
  if (!options.cache.empty()) work.cache.emplace(options.cache);
  if (options.distributed) work.distributed = join_ranks();
  const Answer whole = answer(load_scenario(scenario, overrides), work, outputs);
  write_files(whole.files);
  return render(whole.results, format);
}

}  // namespace tutti
