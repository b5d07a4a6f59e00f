# shellcheck shell=bash
# What machines.sh and refit.sh share. They start in the root of a checkout, and go on in a temporary
# folder.
data=$(realpath "$MEASUREMENTS")
root=$PWD
PATH=$root/build/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# The machines that the constants of NCCL's model are fitted to: a name, a network and a cluster.
nvidia_machines() {
  cat <<'LIST'
h100 infiniband rails:hosts=10,bandwidth=400Gbps,host=dgx-h100
nvidia-h100-1host infiniband rails:hosts=1,bandwidth=400Gbps,host=dgx-h100
azure-h100-1host infiniband rails:hosts=1,bandwidth=400Gbps,host=dgx-h100
sophia infiniband rails:hosts=2,bandwidth=200Gbps,host=dgx-a100
coreweave-gb200 infiniband rails:hosts=360,bandwidth=400Gbps,host=gb200-nvl72
gcp-a3ultra roce rails:hosts=2,bandwidth=400Gbps,host=dgx-h200
oci-gb200 roce rails:hosts=32,bandwidth=400Gbps,host=gb200-nvl72,host.gpu_domain=16,host.adapters=8
polaris slingshot switch:hosts=8,bandwidth=200Gbps,host=a100-4,host.adapters=2
alps-gh200 slingshot switch:hosts=2,bandwidth=200Gbps,host=gh200-4
aws-p4de efa switch:hosts=2,bandwidth=100Gbps,host=dgx-a100,host.adapters=4
marenostrum5-nccl infiniband rails:hosts=16,bandwidth=200Gbps,host=dgx-h100,host.gpus=4
LIST
}

quietly() { "$@" 2>errors || { cat errors >&2 && exit 1; }; }

# validate NAME CLUSTER FILE...: writes the rows to NAME.json.
validate() {
  local name=$1 cluster=$2
  shift 2
  quietly tutti validate --cluster "$cluster" "${@/#/--measured=}" --format json | jq .rows >"$name.json"
}

# validate_machine NAME CLUSTER
validate_machine() {
  local files=("$data/nccl/$1.csv")
  [[ ! -d $data/$1 ]] || files=("$data/$1"/*.log)
  [[ ! -f $data/$1-fit.csv ]] || files=("$data/$1-fit.csv")
  validate "$1" "$2" "${files[@]}"
}

# Prints the input of bench-refit.
cases_to_fit() {
  local name network cluster
  while read -r name network cluster; do
    validate_machine "$name" "$cluster,network=$network"
    jq -r --arg machine "$name $cluster,network=$network $network" '.[] | "\($machine) \(.collective) \(.algorithm)"
      + " \(.ranks) \(.ranks_per_host) \(.bytes) \(.type) \(.op // "none") \(.measured_seconds) \(.seconds)"' "$name.json"
  done < <(nvidia_machines)
}
