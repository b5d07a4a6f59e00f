#include "scenarios/present/common/audit.hpp"

#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {
namespace {

int run_audit_command(CommandLine& line) {
  ClusterOptions options;
  Format format = Format::table;
  options.declare(line);
  declare_format(line, format);
  line.parse();

  const Cluster cluster = options.load().cluster;
  print(results_of(cluster, audit(cluster.topology())), format);
  return 0;
}

}  // namespace

Command audit_command() {
  return {.name = "audit",
          .summary = "find slow and missing cables, oversubscription and single points of failure",
          .examples =
              "tutti audit --cluster fat-tree:k=4,bandwidth=100Gbps --set degrade=host3:25%\n"
              "tutti audit --cluster ibnetdiscover.txt --format csv",
          .run = run_audit_command};
}

}  // namespace tutti::scenarios
