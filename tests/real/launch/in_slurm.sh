#!/usr/bin/env bash
# in_slurm.sh SCRIPT: runs it beside a private Slurm of three nodes, in namespaces of its own and in
# the working directory. No node's name is a host's, and the tree of switches is uneven.
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

hostname localhost
ip link set lo up
# Slurm resolves no name on a host that has loopback alone.
ip link add here type veth peer name there
ip address add 10.99.0.1/24 dev here
ip link set here up
export RES_OPTIONS=attempts:0 SLURM_CONF=$PWD/slurm.conf

mkdir state n1 n2 n3
cat >slurm.conf <<END
ClusterName=test
AuthType=auth/none
CredType=cred/none
SlurmUser=root
MpiDefault=none
SlurmctldHost=localhost(127.0.0.1)
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
TopologyPlugin=topology/tree
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/%n
SlurmctldPidFile=$PWD/state/pid
SlurmdPidFile=$PWD/%n/pid
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001-17003 CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
echo CgroupPlugin=cgroup/v1 >cgroup.conf
cat >topology.conf <<END
SwitchName=leaf Nodes=n[1-2]
SwitchName=middle Switches=leaf
SwitchName=spare Nodes=n3
SwitchName=top Switches=middle,spare
END

slurmctld -D &>controller.log &
for node in n1 n2 n3; do slurmd -D -N "$node" &>"$node.log" & done
for _ in $(seq 600); do
  [[ $(sinfo -h -t idle -o %D 2>/dev/null) == 3 ]] && exec bash -c "$1"
  sleep 0.1
done
tail ./*.log >&2
exit 1
