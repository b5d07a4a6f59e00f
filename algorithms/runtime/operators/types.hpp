// From a Type known at run time to the C++ type that it stands for.
#pragma once

#include <tutti/element.hpp>
#include <tutti/error.hpp>
#include <tutti/numbers.hpp>

namespace tutti::detail {

/// Calls `visit(T{})` with the built-in type T that `type` names.
template <class Visitor>
auto with_type(Type type, Visitor visit) {
  switch (type) {
    case Type::int8: return visit(std::int8_t{});
    case Type::int16: return visit(std::int16_t{});
    case Type::int32: return visit(std::int32_t{});
    case Type::int64: return visit(std::int64_t{});
    case Type::uint8: return visit(std::uint8_t{});
    case Type::uint16: return visit(std::uint16_t{});
    case Type::uint32: return visit(std::uint32_t{});
    case Type::uint64: return visit(std::uint64_t{});
    case Type::float16: return visit(Float16{});
    case Type::bfloat16: return visit(BFloat16{});
    case Type::float32: return visit(float{});
    case Type::float64: return visit(double{});
    default: throw InputError("built-in operators need a built-in element type");
  }
}

}  // namespace tutti::detail
