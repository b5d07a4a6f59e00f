#include <fmt/core.h>

#include <tutti/error.hpp>
#include <tutti/slices.hpp>

namespace tutti {

Slices::Slices(std::span<const Slice> list) : list_(list), size_(list.size()) {
  for (const Slice& slice : list) count_ += slice.count;
}

Slices::Slices(Slice whole, Blocks blocks, Rank first, Rank stride, Rank size)
    : whole_(whole.sub(0, blocks.total())), blocks_(blocks), first_(first), size_(size) {
  if (first < 0 || first >= blocks.size() || size < 0 || size > blocks.size()) {
    throw Error(fmt::format("a vector of {} blocks has no {} blocks from block {} on",
                            blocks.size(), size, first));
  }
  stride_ = (stride % blocks.size()) + blocks.size();
  if (blocks.equal()) count_ = size_ * blocks.count(0);
  for (std::size_t i = 0; !blocks.equal() && i < size_; ++i) count_ += (*this)[i].count;
}

Slice Slices::operator[](std::size_t i) const {
  if (is_list()) return list_[i];
  return blocks_.of(whole_, static_cast<Rank>((first_ + (i * stride_)) % blocks_.size()));
}

Slice Slices::from(std::size_t element) const {
  std::size_t i = 0;
  if (!is_list() && blocks_.equal()) {
    i = element / blocks_.count(0);
    element %= blocks_.count(0);
  }
  Slice slice = (*this)[i];
  for (; element >= slice.count; slice = (*this)[++i]) element -= slice.count;
  return slice.sub(element, slice.count - element);
}

}  // namespace tutti
