// MPI's typed buffers as plain bytes. Datatypes that match have the same bytes, however they are
// laid out, so ranks need not agree on how they describe their data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "real/mpi/library.hpp"

namespace tutti::preload {

class Datatype {
 public:
  static Datatype of(MPI_Datatype handle);

  MPI_Datatype handle() const { return handle_; }
  /// The bytes of data in one item, and the distance from one item to the next.
  std::size_t size() const { return size_; }
  MPI_Aint extent() const { return extent_; }
  /// The predefined type that an item merely repeats, or MPI_DATATYPE_NULL.
  MPI_Datatype base() const { return base_; }
  /// MPI refuses to communicate with a derived datatype that is not committed.
  bool is_committed() const { return is_committed_; }
  /// Whether items in memory are their own bytes already.
  bool is_plain() const {
    return base_ != MPI_DATATYPE_NULL && extent_ == static_cast<MPI_Aint>(size_);
  }

  void pack(const void* items, std::size_t count, std::byte* bytes) const;
  void unpack(const std::byte* bytes, std::size_t count, void* items) const;

 private:
  explicit Datatype(MPI_Datatype handle);

  MPI_Datatype handle_;
  MPI_Datatype base_;
  bool is_committed_;
  std::size_t size_ = 0;
  MPI_Aint extent_ = 0;
};

/// Some of an application's items as one run of bytes: where they are if that can be, else a copy.
class Bytewise {
 public:
  /// `count` items side by side.
  Bytewise(const void* items, std::size_t count, const Datatype& type);
  /// A block for each rank, with counts and displacements in items.
  Bytewise(const void* items, std::span<const MPI_Count> counts,
           std::span<const MPI_Count> displacements, const Datatype& type);

  /// Never null.
  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::span<std::byte> bytes() const { return {data_, size_}; }

  /// The bytes of each block.
  std::vector<std::size_t> block_sizes() const;

  /// Becomes a copy if it overlaps the other. The standard forbids that, but programs do it.
  void keep_apart_from(const Bytewise& other);

  /// Bring the copy, if there is one, and the application's items up to date with each other.
  void load() const;
  void store() const;

 private:
  struct Block {
    std::byte* items = nullptr;
    std::size_t count = 0;
  };

  std::span<const Block> blocks() const {
    return blocks_.empty() ? std::span{&whole_, 1} : blocks_;
  }
  void settle(bool in_order);

  Datatype type_;
  Block whole_;
  std::vector<Block> blocks_;
  std::unique_ptr<std::byte[]> copy_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Whether two buffers of at most `size` bytes each may overlap.
inline bool may_overlap(const void* one, const void* other, std::size_t size) {
  const auto [low, high] =
      std::minmax({reinterpret_cast<std::uintptr_t>(one), reinterpret_cast<std::uintptr_t>(other)});
  return high - low < size;
}

/// `address + bytes`, also from MPI_BOTTOM, which is null.
std::byte* displaced(const void* address, MPI_Aint bytes);

}  // namespace tutti::preload
