// Converts containers and operators to a RawCall, and converts its result back.
#pragma once

#include <functional>
#include <memory>
#include <tutti/basic_communicator.hpp>
#include <tutti/buffers.hpp>
#include <tutti/detail/mean.hpp>
#include <tutti/detail/merge.hpp>
#include <tutti/detail/mistakes.hpp>
#include <tutti/detail/partitions.hpp>
#include <tutti/detail/serialise.hpp>
#include <vector>

namespace tutti::detail {

struct Operand {
  void* data = nullptr;
  std::size_t size = 0;
  std::span<const std::size_t> counts{};
  std::span<const std::size_t> offsets{};
};

/// A call whose buffers have sizes, from which its count is derived and against which it is
/// checked.
struct SizedCall {
  Collective collective = Collective::barrier;
  Rank root = 0;
  bool in_place = false;
  bool keyed = false;  ///< its elements are a container's hash partitions
  Element element{};
  Operand input{};
  Operand output{};
};

/// A callback that gets the range of output elements that hold results, on the ranks that have any.
/// It may be empty.
using Landing = std::function<void(std::size_t first, std::size_t last)>;

void run_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options);
void run_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options,
               Landing landing);
Pending start_sized(const BasicCommunicator& world, const SizedCall& call, const Options& options,
                    Landing landing);

using NoOperator = BuiltIn<Op::none>;

template <class T>
concept Fixed = std::is_trivially_copyable_v<T>;

/// The type of a call's elements, deduced from its whole vector.
template <class T, class Operator>
constexpr auto item_type() {
  if constexpr (is_instance<T, Blocked>) {
    return std::type_identity<typename decltype(T::items)::value_type>{};
  } else if constexpr (is_instance<T, Whole>) {
    return std::type_identity<std::remove_cvref_t<decltype(*std::declval<T>().value)>>{};
  } else if constexpr (MergedByIndex<T, Operator>) {
    return std::type_identity<std::ranges::range_value_t<T>>{};
  } else {
    return std::type_identity<T>{};
  }
}

template <class Item, class T>
auto items_of(T& buffer) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::same_as<Plain, InPlace>) {
    return Blocked<const Item>{};
  } else if constexpr (is_instance<Plain, Blocked>) {
    return buffer;
  } else if constexpr (is_instance<Plain, Whole>) {
    return blocks(std::span{buffer.value, 1}, {});
  } else if constexpr (std::same_as<Plain, Item>) {
    return blocks(std::span{&buffer, 1}, {});
  } else {
    static_assert(
        std::ranges::contiguous_range<T> && std::same_as<std::ranges::range_value_t<T>, Item>,
        "the input and the output must hold the same type");
    return blocks(buffer, {});
  }
}

template <class T, class Like>
Operand operand_of(std::span<T> items, const Blocked<Like>& like) {
  return {const_cast<std::remove_const_t<T>*>(items.data()), items.size(), like.counts,
          like.offsets};
}

template <class Item, class Operator>
void merge_kernel(void* out, const void* left, const void* right, std::size_t count,
                  const void* context) {
  const auto& op = *static_cast<const Operator*>(context);
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (Fixed<Item>) {
      Item result = static_cast<const Item*>(left)[i];
      Item other = static_cast<const Item*>(right)[i];
      merge(op, result, other);
      static_cast<Item*>(out)[i] = result;
    } else {
      auto result = deserialise<Item>(static_cast<const std::string*>(left)[i]);
      auto other = deserialise<Item>(static_cast<const std::string*>(right)[i]);
      merge(op, result, other);
      static_cast<std::string*>(out)[i] = serialise(result);
    }
  }
}

template <class Item, class Operator>
Element element_for(const Operator* op) {
  if constexpr (kernel_type<Item, Operator>() != Type::custom) {
    return built_in_element<Item, Operator>();
  } else {
    Element element{.size = Fixed<Item> ? sizeof(Item) : sizeof(std::string),
                    .type = Fixed<Item> ? Type::custom : Type::object,
                    .op = Op::custom,
                    .commutative = is_commutative<Operator>,
                    .context = op};
    if constexpr (BuiltInOperator<Operator>) element.op = Operator::op;
    if constexpr (!std::same_as<Operator, NoOperator>)
      element.kernel = merge_kernel<Item, Operator>;
    return element;
  }
}

/// The form in which an object travels and is combined.
template <class Operator, class Item>
decltype(auto) sent_form_of(const Item& item) {
  if constexpr (std::same_as<Operator, BuiltIn<Op::average>>) {
    return partial_means_of(item);
  } else {
    return item;
  }
}

template <class Item, class Sent>
Item received_object(const std::string& bytes) {
  if constexpr (std::same_as<Item, Sent>) {
    return deserialise<Item>(bytes);
  } else {
    return means_in<Item>(deserialise<Sent>(bytes));
  }
}

/// Makes a call on serialised copies of its objects. With `keyed`, they are the partitions of one.
template <class Result, bool keyed, class Item, class Input, class Operator>
Result issue_objects(const BasicCommunicator& world, SizedCall call, Blocked<Input> input,
                     Blocked<Item> output, const Operator& op, const Options& options) {
  using Sent = std::remove_cvref_t<decltype(sent_form_of<Operator>(std::declval<Item>()))>;
  struct Staged {
    Operator op;
    std::vector<std::string> input;
    std::vector<std::string> output;
  };
  const auto staged = std::make_shared<Staged>(Staged{op, {}, {}});
  const std::span<const Item> given =
      call.in_place ? std::span<const Item>{output.items} : input.items;
  std::vector<std::string>& bytes = call.in_place ? staged->output : staged->input;
  if constexpr (keyed) {
    for (const Item& part : partitions_of(given.front(), static_cast<std::size_t>(world.size())))
      bytes.push_back(serialise(sent_form_of<Operator>(part)));
  } else {
    for (const Item& item : given) bytes.push_back(serialise(sent_form_of<Operator>(item)));
  }
  staged->output.resize(keyed ? bytes.size() : output.items.size());
  call.keyed = keyed;
  call.element = element_for<Sent>(&staged->op);
  call.input = operand_of(std::span{staged->input}, input);
  call.output = operand_of(std::span{staged->output}, output);
  const Landing landing = [staged, items = output.items](std::size_t first, std::size_t last) {
    if constexpr (keyed) items.front().clear();
    for (std::size_t i = first; i < last; ++i) {
      if constexpr (keyed) {
        items.front().merge(received_object<Item, Sent>(staged->output[i]));
      } else {
        items[i] = received_object<Item, Sent>(staged->output[i]);
      }
    }
  };
  if constexpr (std::is_void_v<Result>) {
    run_sized(world, call, options, landing);
  } else {
    return start_sized(world, call, options, landing);
  }
}

/// Whether the data of an argument of this type outlives the full expression.
template <class T>
concept Lasting = std::is_lvalue_reference_v<T> || std::ranges::borrowed_range<T> ||
                  is_instance<T, Blocked> || is_instance<T, Whole>;

template <class Result, Collective collective, class In, class Out, class Operator>
Result issue_checked(const BasicCommunicator& world, In&& in, Out&& out, const Options& options,
                     Rank root, const Operator& op) {
  using enum Collective;
  static_assert(Lasting<Out>, "the result would go into a temporary");
  static_assert(std::is_void_v<Result> || Lasting<In>,
                "a temporary input would not outlive the call");
  constexpr bool is_in_place = std::same_as<std::remove_cvref_t<In>, InPlace>;
  constexpr bool input_is_whole =
      !is_in_place && (collective == scatter || collective == reduce_scatter);
  using Vector = std::remove_cvref_t<std::conditional_t<input_is_whole, In, Out>>;
  using Item = typename decltype(item_type<Vector, Operator>())::type;
  static_assert(!std::is_pointer_v<Item> && !std::ranges::borrowed_range<Item>,
                "an address means nothing on another rank; pass the values");

  const auto input = items_of<Item>(in);
  const Blocked<Item> output = items_of<Item>(out);
  SizedCall call{.collective = collective, .root = root, .in_place = is_in_place};
  if constexpr (Fixed<Item>) {
    call.input = operand_of(input.items, input);
    call.output = operand_of(output.items, output);
    if constexpr (std::is_void_v<Result>) {
      call.element = element_for<Item>(&op);
      run_sized(world, call, options);
    } else {
      const auto kept = std::make_shared<const Operator>(op);
      call.element = element_for<Item>(kept.get());
      return start_sized(world, call, options, [kept](std::size_t, std::size_t) {});
    }
  } else {
    constexpr bool keyed =
        MergedByKey<Vector, Operator> &&
        (collective == allreduce || collective == reduce || collective == reduce_scatter);
    static_assert(!keyed || is_in_place || collective != reduce_scatter,
                  "reduce_scatter of a map or a set works in place");
    return issue_objects<Result, keyed>(world, call, input, output, op, options);
  }
}

template <class Out>
constexpr bool is_read_only() {
  using Plain = std::remove_cvref_t<Out>;
  if constexpr (is_instance<Plain, Blocked>) {
    return std::is_const_v<typename decltype(Plain::items)::element_type>;
  } else if constexpr (is_instance<Plain, Whole>) {
    return std::is_const_v<std::remove_pointer_t<decltype(Plain::value)>>;
  } else if constexpr (Array<Out>) {
    return std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Out>>>;
  } else {
    return std::is_const_v<std::remove_reference_t<Out>>;
  }
}

/// Whether a call would need the elements of a vector<bool>. Treated as one value, it can be
/// broadcast, or reduced by an operator on whole vectors.
template <class Vector, class Operator>
concept NeedsItsBools = PackedBools<Vector> && !std::same_as<Operator, Concatenate> &&
                        !FunctionOf<Operator, std::vector<bool>>;

/// Whether the arguments are free of the mistakes in mistakes.hpp.
template <Collective collective, class In, class Out, class Operator>
constexpr bool has_no_mistake() {
  using enum Collective;
  constexpr bool text_as_options =
      Text<Operator> || (collective == allgather && Text<Out> &&
                         (is_read_only<Out>() || std::is_pointer_v<std::remove_cvref_t<Out>>));
  constexpr bool pointer =
      std::is_pointer_v<std::remove_cvref_t<In>> || std::is_pointer_v<std::remove_cvref_t<Out>>;
  using Vector =
      std::conditional_t<collective == scatter && !std::same_as<std::remove_cvref_t<In>, InPlace>,
                         In, Out>;
  constexpr bool packed = collective != broadcast && NeedsItsBools<Vector, Operator>;
  return refuse_string_as_options<text_as_options>() &&
         refuse_pointer<pointer && !text_as_options>() && refuse_packed_bools<packed>() &&
         refuse_const_result<is_read_only<Out>() && !text_as_options && !pointer>();
}

/// Makes a call. `Result` is void for a blocking one, and Pending otherwise.
template <class Result, Collective collective, class In, class Out, class Operator = NoOperator>
Result issue(const BasicCommunicator& world, In&& in, Out&& out, const Options& options,
             Rank root = 0, const Operator& op = {}) {
  if constexpr (has_no_mistake<collective, In, Out, Operator>()) {
    return issue_checked<Result, collective>(world, std::forward<In>(in), std::forward<Out>(out),
                                             options, root, op);
  } else {
    return Result();
  }
}

}  // namespace tutti::detail
