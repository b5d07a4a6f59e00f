// What Slurm says of its nodes.
#pragma once

#include <string>

namespace tutti::real {

/// `node[07-09,12],gpu3` begins with `node07`.
std::string first_node(std::string_view list);

/// A node's name need not be a host's. If it is none, this is the NodeAddr that scontrol gives.
std::string host_of_node(const std::string& node);

/// SLURM_TOPOLOGY_ADDR as a location of at most `max_length` bytes, or else nothing.
std::string location_from_slurm(std::string_view address, std::size_t max_length);

}  // namespace tutti::real
