#include "scenarios/measure/emulation/network.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "real/launch/hosts.hpp"

namespace tutti::scenarios {
namespace {

using launch::Descriptor;

bool write_setting(const char* path, std::string_view value) {
  const Descriptor file{open(path, O_WRONLY | O_CLOEXEC)};
  return file.get() >= 0 && launch::write_all(file.get(), value);
}

// Without root, a new network namespace needs a new user namespace too.
void leave_machine_network() {
  constexpr int kinds = CLONE_NEWNET | CLONE_NEWUTS;
  if (unshare(kinds) == 0) return;
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  if (unshare(CLONE_NEWUSER | kinds) == 0 && write_setting("/proc/self/setgroups", "deny") &&
      write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group)) {
    return;
  }
  throw Error(fmt::format(
      "the kernel does not allow an emulated cluster: cannot make a network namespace ({}). That "
      "needs root or user namespaces, which sysctl user.max_user_namespaces or a container's "
      "seccomp profile may forbid",
      std::strerror(errno)));
}

// Some containers make these read-only. The network works without them, a little less evenly.
void tune_current_namespace() {
  write_setting("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
  write_setting("/proc/sys/net/ipv4/tcp_slow_start_after_idle", "0");
  // Otherwise any adapter of a host would answer for the address of another.
  write_setting("/proc/sys/net/ipv4/conf/all/arp_ignore", "1");
  write_setting("/proc/sys/net/bridge/bridge-nf-call-iptables", "0");
}

Descriptor file_in_memory(std::string_view content) {
  Descriptor file{memfd_create("tutti", MFD_CLOEXEC)};
  if (file.get() < 0 || !launch::write_all(file.get(), content)) {
    launch::throw_system_error("cannot make a file in memory");
  }
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

void run_batch(const std::string& tool, const std::string& commands) {
  const Descriptor input = file_in_memory(commands);
  const char* path = std::getenv("PATH");
  launch::Child child = launch::spawn(
      {.command = {tool, "-batch", "-"},
       .environment = {fmt::format("PATH={}:/usr/sbin:/sbin", path != nullptr ? path : "/usr/bin")},
       .input = input.get(),
       .dies_with_parent = true});
  std::string complaint;
  while (child.err.is_open()) {
    pollfd file{child.err.get(), POLLIN, 0};
    poll(&file, 1, -1);
    child.err.read([&](std::string_view line) { complaint += fmt::format("\n  {}", line); });
  }
  int status = 0;
  waitpid(child.pid, &status, 0);
  if (status == 0) return;
  throw Error(fmt::format(
      "cannot build the emulated cluster, which needs iproute2 and the kernel's veth, bridge and "
      "sch_tbf modules: {} {}{}",
      tool, launch::describe_exit(status), complaint));
}

void run(const NetworkCommands& commands) {
  run_batch("ip", commands.ip);
  run_batch("tc", commands.tc);
}

// Debian gives each MPI's launcher a name of its own.
std::string open_mpi_launcher() {
  try {
    launch::require_runnable("mpirun.openmpi");
    return "mpirun.openmpi";
  } catch (const InputError&) {
    launch::require_runnable("mpirun");
    return "mpirun";
  }
}

}  // namespace

EmulatedNetwork::Namespaces EmulatedNetwork::Namespaces::current() {
  return {Descriptor{open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC)},
          Descriptor{open("/proc/self/ns/uts", O_RDONLY | O_CLOEXEC)}};
}

void EmulatedNetwork::Namespaces::enter() const {
  if (setns(network.get(), CLONE_NEWNET) != 0 || setns(name.get(), CLONE_NEWUTS) != 0) {
    launch::throw_system_error("cannot enter an emulated host");
  }
}

EmulatedNetwork::EmulatedNetwork(Wiring wiring) : wiring_(std::move(wiring)) {
  launch::raise_file_limit();
  leave_machine_network();
  tune_current_namespace();
  const Namespaces switches = Namespaces::current();
  std::string cables;
  for (const auto& [id, host] : wiring_.hosts) {
    if (unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0 ||
        sethostname(host.name.data(), std::min<std::size_t>(host.name.size(), 63)) != 0) {
      launch::throw_system_error("the kernel does not allow another emulated host");
    }
    tune_current_namespace();
    const Namespaces& own = hosts_.emplace(id, Namespaces::current()).first->second;
    for (const EmulatedAdapter& adapter : host.adapters) {
      cables += fmt::format("link add {} type veth peer name {} address {} netns {}\n",
                            adapter.switch_port, adapter.name, adapter.hardware_address,
                            path_of(own.network));
    }
  }
  switches.enter();
  run({cables + wiring_.switches.ip, wiring_.switches.tc});
  for (const auto& [id, host] : wiring_.hosts) {
    hosts_.at(id).enter();
    run(host.commands);
  }
  switches.enter();
}

void EmulatedNetwork::place_ranks(launch::LaunchPlan& plan,
                                  const topology::Placement& placement) const {
  plan.hosts.clear();
  for (const auto& [id, host] : wiring_.hosts) {
    const Namespaces* namespaces = &hosts_.at(id);
    plan.hosts.push_back({.name = host.name,
                          .enter = [namespaces] { namespaces->enter(); },
                          .environment = {"TUTTI_INTERFACE=" + host.interfaces()}});
    for (Rank rank = 0; rank < placement.ranks(); ++rank) {
      if (placement.locations[rank].host == id) plan.hosts.back().ranks.push_back(rank);
    }
  }
  plan.address = emulated_launcher;
}

std::string EmulatedNetwork::publish(std::string_view content) {
  return path_of(published_.emplace_back(file_in_memory(content)));
}

void EmulatedNetwork::place_ranks_with_mpirun(launch::LaunchPlan& plan,
                                              const topology::Placement& placement) {
  launch::require_runnable("nsenter");
  std::string remote_shell = "host=$1\nshift\ncase $host in\n";
  for (const auto& [id, host] : wiring_.hosts) {
    remote_shell += fmt::format(
        "{}) TUTTI_INTERFACE={} TUTTI_LOCATION={} exec nsenter --net={} --uts={} sh -c \"$*\" ;;\n",
        host.address(), host.interfaces(), launch::quoted_for_shell(host.location),
        path_of(hosts_.at(id).network), path_of(hosts_.at(id).name));
  }
  remote_shell += "esac\nexit 255\n";
  std::string hostfile;
  for (const topology::RankLocation location : placement.locations) {
    hostfile += wiring_.hosts.at(location.host).address() + "\n";
  }

  // The launcher starts mpirun as its only rank. The real ranks must not inherit its variables.
  std::vector<std::string> command{
      "env",
      "-u",
      "TUTTI_RANK",
      "-u",
      "TUTTI_SIZE",
      fmt::format("TUTTI_RENDEZVOUS={}:7400",
                  wiring_.hosts.at(placement.locations[0].host).address()),
      open_mpi_launcher(),
      "--allow-run-as-root",
      "-np",
      std::to_string(placement.ranks()),
      "--hostfile",
      publish(hostfile),
      "--map-by",
      "seq",
      "--bind-to",
      "none"};
  command.insert(command.end(), plan.command.begin(), plan.command.end());
  plan.command = std::move(command);
  const std::string agent = "sh " + publish(remote_shell);
  std::vector<std::string> subnets;
  for (std::size_t rail = 0; rail < wiring_.rails(); ++rail)
    subnets.push_back(subnet_of_rail(rail));
  // These are passed as variables, so that the user's own flags override them.
  for (const std::string& setting :
       {"plm_rsh_agent=" + agent, std::string{"plm_rsh_no_tree_spawn=1"},
        std::string{"routed=direct"}, std::string{"pml=ob1"}, std::string{"btl=self,vader,tcp"},
        std::string{"mpi_yield_when_idle=1"}, fmt::format("oob_tcp_if_include={}", subnets.front()),
        fmt::format("btl_tcp_if_include={}", detail::joined(subnets, ","))}) {
    plan.environment.push_back("OMPI_MCA_" + setting);
  }
  // Open MPI 5 starts its daemons through PRRTE, which has names of its own.
  plan.environment.push_back("PRTE_MCA_plm_ssh_agent=" + agent);
  plan.environment.emplace_back("PRTE_MCA_plm_ssh_no_tree_spawn=1");
  plan.hosts = {{.name = "mpirun", .ranks = {0}}};
  plan.locations.clear();
  plan.label = false;
}

}  // namespace tutti::scenarios
