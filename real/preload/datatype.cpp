#include "real/preload/datatype.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <tutti/error.hpp>

namespace tutti::preload {
namespace {

struct Recipe {
  int combiner = 0;
  MPI_Datatype inner = MPI_DATATYPE_NULL;  // where it merely repeats one
};

// The functions without `_c` refuse a datatype that was made by one with it.
Recipe recipe_of(MPI_Datatype type) {
  Recipe recipe;
  int repeats = 0;
  MPI_Aint unused = 0;
  const auto repeats_one = [&] {
    return recipe.combiner == MPI_COMBINER_CONTIGUOUS || recipe.combiner == MPI_COMBINER_DUP;
  };
#if MPI_VERSION >= 4
  std::array<MPI_Count, 4> lengths{};
  MPI_Count many = 0;
  TUTTI_MPI(Type_get_envelope_c, type, lengths.data(), &lengths[1], &lengths[2], &lengths[3],
            &recipe.combiner);
  if (repeats_one())
    TUTTI_MPI(Type_get_contents_c, type, lengths[0], 0, lengths[2], 1, &repeats, &unused, &many,
              &recipe.inner);
#else
  std::array<int, 3> lengths{};
  TUTTI_MPI(Type_get_envelope, type, lengths.data(), &lengths[1], &lengths[2], &recipe.combiner);
  if (repeats_one())
    TUTTI_MPI(Type_get_contents, type, lengths[0], 0, 1, &repeats, &unused, &recipe.inner);
#endif
  return recipe;
}

MPI_Datatype base_of(MPI_Datatype type) {
  auto [combiner, inner] = recipe_of(type);
  const bool predefined = combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
                          combiner == MPI_COMBINER_F90_COMPLEX ||
                          combiner == MPI_COMBINER_F90_INTEGER;
  if (inner == MPI_DATATYPE_NULL) return predefined ? type : MPI_DATATYPE_NULL;
  MPI_Datatype base = base_of(inner);
  if (base != inner) TUTTI_MPI(Type_free, &inner);
  return base;
}

// MPI has no query for this, but refuses to send such a datatype, even to nobody.
bool has_been_committed(MPI_Datatype type) {
  static MPI_Comm returning_errors = [] {
    MPI_Comm comm = MPI_COMM_NULL;
    TUTTI_MPI(Comm_split, MPI_COMM_SELF, 0, 0, &comm);
    TUTTI_MPI(Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    return comm;
  }();
  const char unread = 0;
  return TUTTI_PMPI(Send)(&unread, 1, type, MPI_PROC_NULL, 0, returning_errors) == MPI_SUCCESS;
}

// MPICH's MPI_Pack refuses MPI_BOTTOM. This describes the same items from an address that it takes.
struct Anchored {
  Anchored(const void* items, MPI_Datatype original) : address(items), type(original) {
    if (items != MPI_BOTTOM) return;
    const MPI_Aint back = -reinterpret_cast<MPI_Aint>(this);
    TUTTI_MPI(Type_create_hindexed_block, 1, 1, &back, original, &type);
    TUTTI_MPI(Type_commit, &type);
    address = this;
  }
  Anchored(const Anchored&) = delete;
  Anchored& operator=(const Anchored&) = delete;
  ~Anchored() {
    if (address == this) TUTTI_PMPI(Type_free)(&type);
  }

  const void* address;
  MPI_Datatype type;
};

// MPI_Pack counts bytes in an int. `convert` gets an offset in items, a count, and its bytes.
template <class Convert>
void in_batches(std::size_t count, std::size_t item_size, Convert convert) {
  if (item_size == 0 || count == 0) return;
  if (item_size > INT_MAX) throw Error("one item of a derived datatype holds 2 GiB or more");
  for (std::size_t done = 0; done < count;) {
    const std::size_t batch = std::min(count - done, INT_MAX / item_size);
    convert(done, static_cast<int>(batch), static_cast<int>(batch * item_size));
    done += batch;
  }
}

}  // namespace

std::byte* displaced(const void* address, MPI_Aint bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on a null pointer is undefined
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(address) + bytes);
}

// Asking MPI takes longer than a tiny collective. A predefined type's handle never changes meaning.
Datatype Datatype::of(MPI_Datatype handle) {
  constinit static thread_local std::optional<Datatype> last;
  if (last && last->handle_ == handle) return *last;
  const Datatype type{handle};
  if (type.base_ == handle) last = type;
  return type;
}

Datatype::Datatype(MPI_Datatype handle)
    : handle_(handle),
      base_(base_of(handle)),
      is_committed_(base_ == handle || has_been_committed(handle)) {
  MPI_Count size = 0;
  MPI_Aint lower_bound = 0;
  TUTTI_MPI(Type_size_x, handle, &size);
  TUTTI_MPI(Type_get_extent, handle, &lower_bound, &extent_);
  size_ = static_cast<std::size_t>(size);
}

void Datatype::pack(const void* items, std::size_t count, std::byte* bytes) const {
  const Anchored from{items, handle_};
  in_batches(count, size_, [&](std::size_t first, int batch, int length) {
    int position = 0;
    TUTTI_MPI(Pack, displaced(from.address, static_cast<MPI_Aint>(first) * extent_), batch,
              from.type, bytes + (first * size_), length, &position, MPI_COMM_SELF);
  });
}

void Datatype::unpack(const std::byte* bytes, std::size_t count, void* items) const {
  const Anchored to{items, handle_};
  in_batches(count, size_, [&](std::size_t first, int batch, int length) {
    int position = 0;
    TUTTI_MPI(Unpack, bytes + (first * size_), length, &position,
              displaced(to.address, static_cast<MPI_Aint>(first) * extent_), batch, to.type,
              MPI_COMM_SELF);
  });
}

Bytewise::Bytewise(const void* items, std::size_t count, const Datatype& type)
    : type_(type), whole_{displaced(items, 0), count} {
  settle(true);
}

Bytewise::Bytewise(const void* items, std::span<const MPI_Count> counts,
                   std::span<const MPI_Count> displacements, const Datatype& type)
    : type_(type), whole_{displaced(items, 0), 0} {
  bool in_order = true;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto count = static_cast<std::size_t>(counts[i]);
    in_order =
        in_order && (count == 0 || static_cast<std::size_t>(displacements[i]) == whole_.count);
    blocks_.push_back({displaced(items, displacements[i] * type.extent()), count});
    whole_.count += count;
  }
  settle(in_order);
}

void Bytewise::settle(bool in_order) {
  size_ = whole_.count * type_.size();
  data_ = whole_.items;
  if (in_order && type_.is_plain() && data_ != nullptr) return;
  copy_ = std::make_unique_for_overwrite<std::byte[]>(size_);
  data_ = copy_.get();
}

void Bytewise::keep_apart_from(const Bytewise& other) {
  const std::less<const std::byte*> before;
  if (!copy_ && before(data_, other.data_ + other.size_) && before(other.data_, data_ + size_))
    settle(/*in_order=*/false);
}

std::vector<std::size_t> Bytewise::block_sizes() const {
  std::vector<std::size_t> sizes;
  for (const Block& block : blocks()) sizes.push_back(block.count * type_.size());
  return sizes;
}

void Bytewise::load() const {
  if (!copy_) return;
  std::byte* bytes = data_;
  for (const Block& block : blocks()) {
    type_.pack(block.items, block.count, bytes);
    bytes += block.count * type_.size();
  }
}

void Bytewise::store() const {
  if (!copy_) return;
  const std::byte* bytes = data_;
  for (const Block& block : blocks()) {
    type_.unpack(bytes, block.count, block.items);
    bytes += block.count * type_.size();
  }
}

}  // namespace tutti::preload
