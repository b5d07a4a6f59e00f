// A symbolic buffer. Its cost grows with the number of distinct intervals, not with their length.
#pragma once

#include "verify/symbolic/terms.hpp"
#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

class Memory {
 public:
  /// All unwritten.
  Memory(const Trace& trace, const char* name, std::size_t count);

  const char* name() const { return name_; }

  /// Before the run: the elements from `first` on hold a rank's contribution.
  void fill(std::size_t first, std::size_t count, Rank rank, bool read_only);

  /// An operation that was just posted owns these elements until it is awaited. These throw a Fault
  /// if it may not: they are unwritten, read-only, or possibly still another operation's.
  void lend_to_reader(std::size_t first, std::size_t count, EntryId entry);
  void lend_to_writer(std::size_t first, std::size_t count, EntryId entry);
  /// Throws a Fault if `strand` frees elements that an operation may still own.
  void check_free(StrandId strand) const;

  Intervals load(std::size_t first, std::size_t count) const;
  void store(std::size_t first, const Intervals& runs, EntryId writer);
  EntryId last_writer(std::size_t element) const { return pieces_[find(element)].writer; }

 private:
  /// It ends where the next begins.
  struct Piece {
    std::size_t first = 0;
    std::size_t element = 0;
    TermId term = unwritten;
    EntryId writer = no_entry;
    std::uint32_t readers = 0;  ///< since the last write: the head of a list in readers_
    bool read_only = false;
  };
  struct Reader {
    EntryId entry = no_entry;
    std::uint32_t next = 0;
  };

  std::size_t find(std::size_t element) const;
  /// The index of a piece that starts at `element`.
  std::size_t split(std::size_t element);
  bool may_own(EntryId earlier, EntryId entry, StrandId strand) const;
  EntryId owner_of(const Piece& piece, EntryId entry, StrandId strand) const;
  std::string describe(std::size_t piece, StrandId strand) const;
  [[noreturn]] void throw_race(std::size_t piece, EntryId earlier, EntryId entry) const;

  const Trace* trace_;
  const char* name_;
  std::vector<Piece> pieces_;  // the last only marks the end
  std::vector<Reader> readers_;
  mutable std::size_t last_found_ = 0;
};

}  // namespace tutti::verify
