// Reads the bodies that come over rails. Each rail brings its pieces in the order of their headers.
#pragma once

#include <deque>
#include <memory>

#include "real/wire/rails.hpp"
#include "real/wire/transfer.hpp"

namespace tutti::real {

class RailReader {
 public:
  struct Arrival {
    bool is_complete() const { return missing == 0 && receive != nullptr; }

    std::size_t length = 0;
    std::size_t missing = 0;
    std::size_t credit = 0;                ///< to give back once it is delivered
    detail::Operation* receive = nullptr;  ///< null while the message is unexpected
    /// Holds the whole body if its pieces cannot go straight to the receive, and is otherwise
    /// empty.
    std::string buffer{};
  };

  explicit RailReader(const Rails& rails) : rails_(rails), pieces_(rails.count()) {}

  bool has(std::uint16_t rail) const { return rails_.has(rail); }
  /// For a header whose body is not empty, and is on rails that exist.
  std::shared_ptr<Arrival> expect(const Header& header);

  /// Reads from one adapter's link, and sets `moved` if anything came. Returns an arrival that this
  /// has completed, or null.
  std::shared_ptr<Arrival> read(std::size_t adapter, Link& link, Ledger& ledger, bool& moved);
  /// How much of the next piece on that adapter has yet to arrive; 0 if none is expected.
  std::size_t bytes_due(std::size_t adapter) const;
  /// A receive that waits for a piece, if there is one.
  const detail::Operation* pending() const;

 private:
  struct Piece {
    std::shared_ptr<Arrival> arrival;
    Transfer part;  ///< whose `arrived` and `length` are offsets in the whole body
  };

  static std::size_t read_some(Piece& piece, Link& link, Ledger& ledger);

  const Rails& rails_;
  std::vector<std::deque<Piece>> pieces_;  ///< by adapter
};

}  // namespace tutti::real
