// Which host an InfiniBand adapter belongs to. A dump has only free text for that.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace tutti::topology::infiniband {

/// For each adapter's description, the name of its host, or nothing where there is no evidence.
std::vector<std::string> host_names_in(std::span<const std::string_view> descriptions);

}  // namespace tutti::topology::infiniband
