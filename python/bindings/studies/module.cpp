// tutti._studies: what the commands predict, bisection, run, replay, profile, verify, schedule,
// audit and cluster do. tutti/_studies.pyi describes it.
#include "algorithms/base/files.hpp"
#include "python/bindings/common/interpreter.hpp"
#include "python/bindings/studies/keywords.hpp"
#include "scenarios/answer.hpp"
#include "scenarios/kinds/replay.hpp"
#include "scenarios/present/common/audit.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/html/html.hpp"
#include "scenarios/present/schedule.hpp"
#include "scenarios/present/verification.hpp"
#include "scenarios/profile_answer.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"
#include "scenarios/spec/schedule_options.hpp"
#include "scenarios/spec/verification.hpp"
#include "scenarios/studies/cut.hpp"
#include "sim/formats/export.hpp"

namespace tutti::python {
namespace {

using namespace scenarios;
using topology::DescribedCluster;

struct Reply {
  explicit Reply(const Results& results)
      : text(render(results, Format::table)), json(render(results, Format::json)) {}

  std::string text;
  std::string json;
  std::string html;
  std::vector<std::string> warnings;
  bool passed = true;
};

/// Runs `work(options)` without the GIL. An exception from `on_progress` or from a signal's handler
/// ends the work and its processes.
template <class Work>
auto watched(const py::function& on_progress, const Work& work) {
  StudyOptions options;
  options.on_progress = [&](const StudyProgress& progress) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    on_progress(progress.task, progress.finished, progress.total, progress.share);
  };
  const GilReleased released;
  const detail::InputGuard guard;
  return work(options);
}

Reply deliver(const Answer& whole) {
  write_files(whole.files);
  Reply reply{whole.results};
  reply.html = to_html_fragment(*whole.results.page);
  reply.warnings = whole.skips;
  reply.warnings.insert(reply.warnings.end(), whole.warnings.begin(), whole.warnings.end());
  return reply;
}

/// `make_scenario()` is called once the flags are read.
template <class Make>
Reply answer_with(Flags& flags, const Keywords& keywords, const py::function& on_progress,
                  const Make& make_scenario) {
  return watched(on_progress, [&](StudyOptions& options) {
    Outputs outputs;
    outputs.declare(flags);
    outputs.declare_details(flags);
    declare_work(flags, options);
    declare_plugins(flags);
    declare_distributed(flags, options.distributed);
    declare_tuning(flags, options);
    read_keywords(flags, keywords);
    options.link_loads = true;
    return deliver(answer(make_scenario(), options, outputs));
  });
}

Reply predict_on(const DescribedCluster& cluster, const std::string& collective,
                 const Keywords& keywords, const py::function& on_progress) {
  CollectiveOptions options;
  JobOptions job;
  Flags flags;
  options.partial.collective = parse_collective(collective);
  job.declare(flags);
  options.declare(flags);
  return answer_with(flags, keywords, on_progress, [&] {
    return Scenario{.studies = {study_of(options.study(), cluster.cluster, job)}};
  });
}

Reply bisect(const DescribedCluster& cluster, const Keywords& keywords,
             const py::function& on_progress) {
  BisectionOptions options;
  JobOptions job;
  Flags flags;
  job.declare(flags, /*late_ranks=*/false);
  options.declare_methods(flags);
  options.declare(flags);
  return answer_with(flags, keywords, on_progress, [&] {
    return Scenario{.studies = {study_of(options.study(), cluster.cluster, job)}};
  });
}

Reply replay_on(const DescribedCluster& cluster, const std::string& path, const Keywords& keywords,
                const py::function& on_progress) {
  ReplayOptions options;
  JobOptions job;
  Flags flags;
  declare_replayed_job(flags, job);
  declare_replay_options(flags, options);
  return answer_with(flags, keywords, on_progress, [&] {
    return Scenario{.studies = {replay_study(Recording{path}, options, cluster.cluster, job)}};
  });
}

Reply profile_recording(const std::string& path, const Keywords& keywords) {
  const GilReleased released;
  Outputs outputs;
  Flags flags;
  outputs.declare(flags);
  read_keywords(flags, keywords);
  return deliver(answer_profile(path, outputs, /*with_figures=*/true));
}

Reply run_named_or_given(const std::string& scenario, bool is_document, const Keywords& keywords,
                         const py::function& on_progress) {
  Overrides overrides;
  Flags flags;
  overrides.declare(flags);
  return answer_with(flags, keywords, on_progress, [&] {
    return is_document ? read_scenario(yaml::parse(scenario, "scenario"), {}, overrides)
                       : load_scenario(scenario, overrides);
  });
}

Reply prove(const std::optional<std::string>& collective, const Keywords& keywords,
            const py::function& on_progress) {
  return watched(on_progress, [&](const StudyOptions& options) {
    std::vector<std::string> algorithms{"all"};
    verify::Scope scope;
    Flags flags;
    declare_algorithms(flags, algorithms);
    declare_plugins(flags);
    declare_scope(flags, scope);
    read_keywords(flags, keywords);
    scope.progress = [&](std::size_t done, std::size_t total) {
      options.on_progress(
          {"verify", done, total, static_cast<double>(done) / static_cast<double>(total)});
    };
    const std::vector<Choice> choices = choices_to_verify(
        collective ? std::optional{parse_collective(*collective)} : std::nullopt, algorithms);
    const std::vector<verify::Report> reports = verify::check(choices, scope);
    Reply reply{results_of(choices, reports)};
    reply.passed = std::ranges::all_of(reports, has_passed);
    return reply;
  });
}

Reply schedule_on(const DescribedCluster& cluster, const std::string& collective,
                  const Keywords& keywords, const py::function& on_progress) {
  return watched(on_progress, [&](StudyOptions& work) {
    ScheduleOptions options{{parse_collective(collective)}, {}};
    std::string output;
    Flags flags;
    options.declare(flags);
    declare_tuning(flags, work);
    flags.text("--output", "FILE", "", output);
    read_keywords(flags, keywords);
    if (output.empty()) throw InputError("output: name the XML file to write");
    const PlacedJob job = options.place(cluster.cluster);
    detail::check_writable(output);
    const ExportedSchedule schedule = export_schedule(job, options.request, work);
    detail::write_file(output, schedule.xml);
    Reply reply{results_of(options.request, job.ranks(), schedule)};
    reply.warnings = warnings_about(schedule);
    return reply;
  });
}

Reply facts(const DescribedCluster& described, const py::function& on_progress) {
  return watched(on_progress, [&](const StudyOptions& options) {
    const auto cut = find_cut([&] { return topology::balanced_cut(described.cluster); }, options);
    return Reply{facts_of(described.cluster, cut.value())};
  });
}

}  // namespace

PYBIND11_MODULE(_studies, module) {
  set_up_module();
  // Names from users' files need not be UTF-8.
  const auto text = [](std::string Reply::* field) {
    return [field](const Reply& reply) {
      return py::bytes(reply.*field).attr("decode")("utf-8", "replace");
    };
  };
  py::class_<Reply>(module, "Reply")
      .def_property_readonly("text", text(&Reply::text))
      .def_property_readonly("json", text(&Reply::json))
      .def_property_readonly("html", text(&Reply::html))
      .def_readonly("warnings", &Reply::warnings)
      .def_readonly("passed", &Reply::passed);
  py::class_<DescribedCluster>(module, "Cluster")
      .def(py::init([](std::string description, std::vector<std::string> overrides) {
        const GilReleased released;
        return ClusterOptions{std::move(description), std::move(overrides)}.load();
      }))
      .def("summary", [](const DescribedCluster& self) { return summary_of(self.cluster); })
      .def("fields",
           [](const DescribedCluster& self) {
             return render({.header = fields_of(self.cluster)}, Format::json);
           })
      .def("export",
           [](const DescribedCluster& self, std::string_view format) {
             return exported(self, topology::parse_export(format));
           })
      .def("facts", facts)
      .def("audit", [](const DescribedCluster& self) {
        const GilReleased released;
        return Reply{results_of(self.cluster, audit(self.cluster.topology()))};
      });
  module.def("predict", predict_on)
      .def("bisection", bisect)
      .def("replay", replay_on)
      .def("profile", profile_recording)
      .def("run", run_named_or_given)
      .def("schedule", schedule_on)
      .def("verify", prove);
}

}  // namespace tutti::python
