#include <fmt/core.h>

#include <array>
#include <span>
#include <tutti/element.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/runtime/operators/kernels.hpp"
#include "algorithms/runtime/operators/types.hpp"

namespace tutti {
namespace {

constexpr auto type_names = std::to_array<std::string_view>(
    {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
     "bfloat16", "float32", "float64", "custom", "object"});
constexpr auto op_names = std::to_array<std::string_view>(
    {"sum", "product", "min", "max", "average", "bit-and", "bit-or", "bit-xor", "logical-and",
     "logical-or", "logical-xor", "minloc", "maxloc", "custom", "none"});
constexpr auto built_in_types = static_cast<std::size_t>(Type::custom);
constexpr auto built_in_ops = static_cast<std::size_t>(Op::custom);

Element look_up(Type type, Op op) {
  const bool located = op == Op::minloc || op == Op::maxloc;
  const std::size_t size = detail::with_type(
      type, [located]<class T>(T) { return located ? sizeof(Located<T>) : sizeof(T); });
  return {.size = size, .type = type, .op = op, .kernel = detail::kernel_for(type, op)};
}

}  // namespace

Element element_of(Type type, Op op) {
  const Element element = look_up(type, op);
  if (element.kernel == nullptr && op != Op::none) {
    throw InputError(fmt::format("operator {} does not apply to {}", name_of(op), name_of(type)));
  }
  return element;
}

std::string_view name_of(Type type) {
  const auto index = static_cast<std::size_t>(type);
  return index < type_names.size() ? type_names[index] : "unknown";
}

std::string_view name_of(Op op) {
  const auto index = static_cast<std::size_t>(op);
  return index < op_names.size() ? op_names[index] : "unknown";
}

Type parse_type(std::string_view name) {
  return static_cast<Type>(
      detail::index_of_name("type", name, std::span{type_names}.first(built_in_types)));
}

Op parse_op(std::string_view name) {
  return static_cast<Op>(
      detail::index_of_name("operator", name, std::span{op_names}.first(built_in_ops)));
}

}  // namespace tutti
