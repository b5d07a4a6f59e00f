#pragma once

#include <tutti/slice.hpp>
#include <vector>

namespace tutti::parts {

/// Blocks that own their offsets.
class BlockTable {
 public:
  /// Block i has `count_of(i)` elements. Equal blocks need no table, so they cost nothing per rank.
  template <class CountOf>
  BlockTable(Rank ranks, bool equal, CountOf count_of) : ranks_(ranks) {
    if (equal) {
      total_ = count_of(0) * ranks;
      return;
    }
    offsets_.reserve(static_cast<std::size_t>(ranks) + 1);
    offsets_.push_back(0);
    for (Rank i = 0; i < ranks; ++i) offsets_.push_back(total_ += count_of(i));
  }

  /// Valid while the table lives.
  Blocks blocks() const {
    return offsets_.empty() ? Blocks{total_, ranks_} : Blocks::at(offsets_.data(), ranks_);
  }

 private:
  std::vector<std::size_t> offsets_;
  std::size_t total_ = 0;
  Rank ranks_;
};

}  // namespace tutti::parts
