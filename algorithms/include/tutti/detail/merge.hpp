// How an operator applies to a type: directly, by key, or element by element.
#pragma once

#include <concepts>
#include <functional>
#include <ranges>
#include <string>
#include <tutti/error.hpp>
#include <tutti/operators.hpp>

namespace tutti::detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class Operator>
concept BuiltInOperator = std::same_as<Operator, BuiltIn<Operator::op>>;
template <class Operator, class T>
concept FunctionOf = std::is_invocable_r_v<T, const Operator&, const T&, const T&>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Set = requires { typename T::key_type; } && !Map<T>;
template <class T>
concept Array = std::ranges::contiguous_range<T> && !is_instance<T, std::basic_string>;

template <class T>
constexpr Type type_of() {
  if constexpr (std::integral<T> && sizeof(T) <= 8) {
    constexpr int width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::int8 : Type::uint8) +
                             width);
  }
  if (std::same_as<T, float>) return Type::float32;
  if (std::same_as<T, double>) return Type::float64;
  if (std::same_as<T, Float16>) return Type::float16;
  return std::same_as<T, BFloat16> ? Type::bfloat16 : Type::custom;
}

/// The built-in type whose kernel applies `Operator` to T, or Type::custom.
template <class T, class Operator>
constexpr Type kernel_type() {
  if constexpr (BuiltInOperator<Operator>) {
    constexpr bool located = Operator::op == Op::minloc || Operator::op == Op::maxloc;
    if constexpr (!located) return type_of<T>();
    if constexpr (located && is_instance<T, Located>) return type_of<decltype(T::value)>();
  }
  return Type::custom;
}

/// The operator to use on bools. `min` and `bit_and` give the same results as `logical_and`, but
/// their identity for a byte, 255, is not a valid bool.
constexpr Op op_on_bools(Op op) {
  return op == Op::min || op == Op::bit_and ? Op::logical_and : op;
}

template <class T, class Operator>
const Element& built_in_element() {
  static_assert(!std::same_as<T, bool> || (Operator::op != Op::sum && Operator::op != Op::average),
                "a bool cannot hold a sum; use logical_or, or an integer");
  constexpr Op op = std::same_as<T, bool> ? op_on_bools(Operator::op) : Operator::op;
  static const Element element = element_of(kernel_type<T, Operator>(), op);
  return element;
}

template <class Operator>
inline constexpr bool is_commutative =
    BuiltInOperator<Operator> || is_instance<Operator, Commutative> ||
    std::same_as<Operator, SetUnion> || std::same_as<Operator, SetIntersection>;

/// Whether `Operator` takes a container's items one by one, or else the container as a whole.
template <class Operator, class Container, class Item>
constexpr bool applies_to_items() {
  if constexpr (FunctionOf<Operator, Item>) {
    return true;
  } else {
    return !FunctionOf<Operator, Container> &&
           (Map<Container> || !std::same_as<Operator, Concatenate>);
  }
}

template <class T, class Operator>
concept MergedByKey =
    (Map<T> && applies_to_items<Operator, T, typename T::mapped_type>()) ||
    (Set<T> && (std::same_as<Operator, SetUnion> || std::same_as<Operator, SetIntersection>));
template <class T, class Operator>
concept MergedByIndex = Array<T> && applies_to_items<Operator, T, std::ranges::range_value_t<T>>();

template <class T, class Function>
inline constexpr bool narrows = false;
// NOLINTBEGIN(misc-redundant-expression): T and Left are often one type
template <class T, class Result, class Left, class Right>
inline constexpr bool narrows<T, std::function<Result(Left, Right)>> =
    std::is_arithmetic_v<T> && std::is_arithmetic_v<std::decay_t<Left>> &&
    (sizeof(Left) < sizeof(T) ||
     (std::is_floating_point_v<T> && std::is_integral_v<std::decay_t<Left>>));
// NOLINTEND(misc-redundant-expression)

/// Whether a function's parameters cannot hold every T.
template <class T, class Operator>
constexpr bool takes_less_than() {
  if constexpr (is_instance<Operator, Commutative>) {
    return takes_less_than<T, decltype(Operator::function)>();
  } else if constexpr (requires(Operator op) { std::function{op}; }) {
    return narrows<T, decltype(std::function{std::declval<Operator>()})>;
  } else {
    return false;
  }
}

/// left = left ∘ right. It may move from `right`.
template <class T, class Operator>
void merge(const Operator& op, T& left, T& right) {
  if constexpr (kernel_type<T, Operator>() != Type::custom) {
    static_assert(Operator::op != Op::average, "average needs a plain range of numbers");
    built_in_element<T, Operator>().kernel(&left, &left, &right, 1, nullptr);
  } else if constexpr (MergedByKey<T, Operator> && Map<T>) {
    left.merge(right);  // leaves behind the keys that both have
    for (auto& [key, value] : right) merge(op, left.find(key)->second, value);
  } else if constexpr (Set<T> && std::same_as<Operator, SetUnion>) {
    left.merge(right);
  } else if constexpr (Set<T> && std::same_as<Operator, SetIntersection>) {
    erase_if(left, [&](const auto& key) { return !right.contains(key); });
  } else if constexpr (MergedByIndex<T, Operator>) {
    if (std::size(left) != std::size(right)) {
      throw Error("cannot combine lists of " + std::to_string(std::size(left)) + " and " +
                  std::to_string(std::size(right)) + " elements");
    }
    for (std::size_t i = 0; i < std::size(left); ++i) merge(op, left[i], right[i]);
  } else if constexpr (std::same_as<Operator, Concatenate>) {
    left.insert(left.end(), std::make_move_iterator(right.begin()),
                std::make_move_iterator(right.end()));
  } else {
    static_assert(FunctionOf<Operator, T>, "this operator does not apply to this type");
    static_assert(!takes_less_than<T, Operator>(),
                  "the operator's parameters are narrower than the elements, which it truncates");
    left = op(std::as_const(left), std::as_const(right));
  }
}

}  // namespace tutti::detail
