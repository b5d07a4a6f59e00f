#include "real/preload/reduction.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "algorithms/runtime/operators/kernels.hpp"

namespace tutti::preload {
namespace {

constexpr std::size_t batch_bytes = std::size_t{64} << 10;

std::optional<Op> predefined(MPI_Op op) {
  static const std::array<std::pair<MPI_Op, Op>, 14> known{{{MPI_SUM, Op::sum},
                                                            {MPI_MAX, Op::max},
                                                            {MPI_MIN, Op::min},
                                                            {MPI_PROD, Op::product},
                                                            {MPI_BAND, Op::bit_and},
                                                            {MPI_BOR, Op::bit_or},
                                                            {MPI_BXOR, Op::bit_xor},
                                                            {MPI_LAND, Op::logical_and},
                                                            {MPI_LOR, Op::logical_or},
                                                            {MPI_LXOR, Op::logical_xor},
                                                            {MPI_MINLOC, Op::minloc},
                                                            {MPI_MAXLOC, Op::maxloc},
                                                            {MPI_REPLACE, Op::none},
                                                            {MPI_NO_OP, Op::none}}};
  for (const auto& [handle, own] : known) {
    if (handle == op) return own;
  }
  return std::nullopt;
}

Type number_type_of(const Datatype& type) {
  static const std::array signed_types{MPI_INT,         MPI_LONG,   MPI_LONG_LONG, MPI_SHORT,
                                       MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INT16_T,   MPI_INT32_T,
                                       MPI_INT64_T,     MPI_INTEGER};
  static const std::array unsigned_types{
      MPI_UNSIGNED,       MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG,
      MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR, MPI_UINT8_T,
      MPI_UINT16_T,       MPI_UINT32_T,      MPI_UINT64_T};
  const auto sized = [&](Type one_byte) {
    return static_cast<Type>(static_cast<int>(one_byte) + std::countr_zero(type.size()));
  };
  static const std::array real_types{MPI_DOUBLE, MPI_FLOAT, MPI_REAL, MPI_DOUBLE_PRECISION};
  if (std::ranges::count(real_types, type.handle()) != 0)
    return type.size() == 8 ? Type::float64 : type.size() == 4 ? Type::float32 : Type::custom;
  if (std::ranges::count(signed_types, type.handle()) != 0) return sized(Type::int8);
  if (std::ranges::count(unsigned_types, type.handle()) != 0) return sized(Type::uint8);
  return Type::custom;
}

// What the standard allows on common types that tutti has no kernel for. MPI gets all else, since
// an operator that does not apply must fail there, in the caller's own communicator.
bool applies_in_mpi(Op op, MPI_Datatype type) {
  const auto is_among = [&](std::initializer_list<MPI_Datatype> types) {
    return std::ranges::count(types, type) != 0;
  };
  if (op == Op::minloc || op == Op::maxloc)
    return is_among({MPI_DOUBLE_INT, MPI_FLOAT_INT, MPI_LONG_INT, MPI_2INT, MPI_SHORT_INT});
  if (op == Op::sum || op == Op::product)
    return is_among({MPI_C_DOUBLE_COMPLEX, MPI_C_FLOAT_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX});
  return type == MPI_BYTE && (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor);
}

// Room for `count` items as the application lays them out, which may start below their address.
class Items {
 public:
  Items(const Datatype& type, const std::byte* bytes, std::size_t count) {
    MPI_Aint first = 0;
    MPI_Aint span = 0;
    TUTTI_MPI(Type_get_true_extent, type.handle(), &first, &span);
    // Operators may assign whole structures, padding included.
    const MPI_Aint margin = (std::max(type.extent(), span) + 63) / 64 * 64;
    memory_.resize((static_cast<MPI_Aint>(count) * type.extent()) + (2 * margin) + 64);
    address = displaced(memory_.data(), margin - (first / 64 * 64));
    type.unpack(bytes, count, address);
  }

  std::byte* address;

 private:
  std::vector<std::byte> memory_;
};

}  // namespace

Reduction::Reduction(const BasicCommunicator& ranks, MPI_Datatype type, MPI_Op op)
    : type_(Datatype::of(type)), op_(op) {
  // Of predefined types and operators alone, whose handles never change meaning.
  constinit static thread_local struct {
    MPI_Datatype type;
    MPI_Op op;
    Element element;
  } last{};
  if (last.type == type && last.op == op) {
    element_ = last.element;
    return;
  }
  if (!type_.is_committed()) return;
  const std::optional<Op> own = predefined(op);
  int commutative = 1;
  if (own) {
    // The standard defines these on predefined types only. What else it takes is up to each MPI.
    if (own == Op::none || type_.base() != type) return;
    const Type number = number_type_of(type_);
    if (number != Type::custom) {
      const bool applies =
          own != Op::minloc && own != Op::maxloc && detail::kernel_for(number, *own) != nullptr;
      if (applies) element_ = element_of(number, *own);
      last = {type, op, element_};
      return;
    }
    if (!applies_in_mpi(*own, type_.handle())) return;
  } else {
    // Only items of one size can be cut into the same segments everywhere.
    TUTTI_MPI(Op_commutative, op, &commutative);
    const auto size = static_cast<std::int64_t>(type_.size());
    std::array<std::int64_t, 4> least{size, -size, commutative, type_.extent()};
    ranks.run({Collective::allreduce, element_of(Type::int64, Op::min), least.size(), nullptr,
               least.data()});
    if (least[0] != -least[1] || size == 0 || least[3] <= 0) return;
    commutative = static_cast<int>(least[2]);
  }
  element_ = {.size = type_.size(),
              .type = Type::custom,
              .op = Op::custom,
              .commutative = commutative != 0,
              .kernel = combine,
              .context = this};
}

void Reduction::combine(void* out, const void* left, const void* right, std::size_t count,
                        const void* self) {
  const auto& reduction = *static_cast<const Reduction*>(self);
  const Datatype& type = reduction.type_;
  const std::size_t batch = 1 + (batch_bytes / std::max<std::size_t>(type.size(), type.extent()));
  for (std::size_t done = 0; done < count; done += batch) {
    const auto offset = static_cast<MPI_Aint>(done * type.size());
    reduction.combine_batch(displaced(out, offset), displaced(left, offset),
                            displaced(right, offset), std::min(batch, count - done));
  }
}

// MPI_Reduce_local leaves its result in the right operand.
void Reduction::combine_batch(std::byte* out, const std::byte* left, const std::byte* right,
                              std::size_t count) const {
  const auto reduce = [&](const std::byte* first, std::byte* second) {
    TUTTI_MPI(Reduce_local, first, second, static_cast<int>(count), type_.handle(), op_);
  };
  const std::size_t bytes = count * type_.size();
  if (!type_.is_plain()) {
    const Items first{type_, left, count};
    const Items second{type_, right, count};
    reduce(first.address, second.address);
    type_.pack(second.address, count, out);
  } else if (out == left) {
    std::vector<std::byte> result(right, right + bytes);
    reduce(left, result.data());
    std::memcpy(out, result.data(), bytes);
  } else {
    if (out != right) std::memcpy(out, right, bytes);
    reduce(left, out);
  }
}

}  // namespace tutti::preload
