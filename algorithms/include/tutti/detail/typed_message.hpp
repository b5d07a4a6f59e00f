// Converts a container to a RawMessage, and converts what arrives back.
#pragma once

#include <tutti/detail/typed_call.hpp>

namespace tutti::detail {

Pending start_message(const BasicCommunicator& world, const RawMessage& message,
                      std::function<void()> on_completion);

/// One side of a message, with the serialised copies of any objects in it.
template <RawMessage::Direction direction, class Item>
class TypedMessage {
 public:
  static constexpr bool receives = direction == RawMessage::Direction::recv;
  using Items = std::span<std::conditional_t<receives, Item, const Item>>;

  TypedMessage(Items items, Rank peer, int tag) : items_(items), peer_(peer), tag_(tag) {
    if constexpr (!Fixed<Item> && receives) {
      staged_.resize(items.size());
    } else if constexpr (!Fixed<Item>) {
      for (const Item& item : items) staged_.push_back(serialise(item));
    }
  }

  RawMessage raw() {
    void* data = const_cast<Item*>(items_.data());
    if constexpr (!Fixed<Item>) data = staged_.data();
    return {direction, element_for<Item, NoOperator>(nullptr), items_.size(), data, peer_, tag_};
  }

  /// Deserialises the received objects into the user's container.
  void finish() const {
    if constexpr (!Fixed<Item> && receives) {
      for (std::size_t i = 0; i < items_.size(); ++i) items_[i] = deserialise<Item>(staged_[i]);
    }
  }

  Pending start(const BasicCommunicator& world) && {
    if constexpr (Fixed<Item>) return world.start_transfer(raw());
    const auto kept = std::make_shared<TypedMessage>(std::move(*this));
    return start_message(world, kept->raw(), [kept] { kept->finish(); });
  }

 private:
  Items items_;
  Rank peer_;
  int tag_;
  std::vector<std::string> staged_;
};

template <RawMessage::Direction direction, class Data>
auto message_of(Data&& data, Rank peer, int tag) {
  using Plain = std::remove_cvref_t<Data>;
  constexpr bool receives = direction == RawMessage::Direction::recv;
  if constexpr (refuse_pointer<std::is_pointer_v<Plain>>() &&
                refuse_const_result<receives && is_read_only<Data>()>()) {
    using Item = typename decltype(item_type<Plain, NoOperator>())::type;
    static_assert(!receives || Lasting<Data>, "the result would go into a temporary");
    static_assert(!std::is_pointer_v<Item> && !std::ranges::borrowed_range<Item>,
                  "an address means nothing on another rank; pass the values");
    return TypedMessage<direction, Item>{items_of<Item>(data).items, peer, tag};
  } else {
    return TypedMessage<direction, char>{{}, peer, tag};
  }
}

template <class Data>
auto outgoing(Data&& data, Rank to, int tag) {
  return message_of<RawMessage::Direction::send>(std::forward<Data>(data), to, tag);
}

template <class Data>
auto incoming(Data&& data, Rank from, int tag) {
  return message_of<RawMessage::Direction::recv>(std::forward<Data>(data), from, tag);
}

}  // namespace tutti::detail
