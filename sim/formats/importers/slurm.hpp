// Slurm's topology. slurm_conf.cpp and slurm_yaml.cpp read its two syntaxes, and slurm.cpp makes a
// cluster of what they give.
#pragma once

#include "sim/formats/importers/format.hpp"

namespace tutti::topology::slurm {

/// A switch or a block. The lists are in Slurm's syntax.
struct Entry {
  std::string name{};
  bool is_block = false;
  std::string nodes{};
  std::string switches{};
};

/// Calls its argument with each entry, and puts the entry's place before an InputError.
using Entries = std::function<void(const std::function<void(const Entry&)>&)>;

/// Throws InputError.
Draft draft_of(const Source& source, const Entries& for_each_entry);

}  // namespace tutti::topology::slurm
