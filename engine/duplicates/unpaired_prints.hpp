#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "engine/duplicates/roles.hpp"

namespace tapeline::feeds {

/// The latest direct and consolidated trades that have yet to meet their copy on the other kind of
/// feed. They are in a ring, and nothing is indexed until a copy is looked for.
class UnpairedPrints {
 public:
  static constexpr std::int64_t any = std::numeric_limits<std::int64_t>::min();

  struct Print {
    std::int64_t time = 0;
    std::int64_t price = any;
    std::int64_t size = any;
    std::uint64_t trade_id = 0;  ///< Neither this nor the next is compared.
    std::uint64_t place = 0;
    std::uint32_t instrument = 0;
    Role role = Role::sale;
    bool is_consolidated = false;
    bool is_named = true;      ///< If not, it may be of any symbol.
    bool is_recorded = false;  ///< It is from an earlier run, and so of none of this one's streams.

    [[nodiscard]] bool is_complete() const noexcept { return is_named && price != any; }
  };
  struct Options {
    std::size_t window = 0;  ///< How many it remembers. A power of two.
    std::int64_t reach = 0;  ///< How far apart two copies may be. If 0, no size is `any`.
    bool is_live = false;    ///< It takes all its memory at once.
  };
  using StreamOf = std::function<std::uint64_t(const Instrument&)>;

  /// The table must outlive it. Two prints of one stream are never copies.
  UnpairedPrints(const NameTable& names, StreamOf stream_of, Options options);

  /// Forgets a copy of this print, and returns it. Look-alikes are paired in their order, so every
  /// handler of the same feeds keeps the same ones. A copy that agrees in full comes first.
  [[nodiscard]] std::optional<Print> take_copy_of(const Print& print, bool at_same_time = false);
  void remember(const Print& print);
  /// For the duplicate of a remembered print. Its stream has that print too, and so has no copy.
  void note_duplicate(const Print& duplicate);

 private:
  /// The low bits of an entry's number. One that is out of date may come to name another entry,
  /// which does no harm, since each candidate is compared in full.
  using Link = std::uint32_t;

  struct Entry {
    Print print;
    Link older = 0;
    std::uint32_t also_in = 0;  ///< The instrument of a duplicate, or else its own.
    bool is_paired = false;
  };

  [[nodiscard]] Entry& at(std::uint64_t number) noexcept {
    return ring_[number & (options_.window - 1)];
  }
  [[nodiscard]] Link& bucket_of(const Print& print, bool is_consolidated);
  [[nodiscard]] bool are_copies(const Print& ours, const Entry& entry) const;
  /// Calls `visit` with the links to the unpaired entries of a bucket, the latest first.
  template <class Visit>
  void search(const Print& print, bool is_consolidated, Visit visit);

  const NameTable* names_;
  StreamOf stream_of_;
  Options options_;
  std::vector<Entry> ring_;
  std::vector<Link> buckets_;
  std::uint64_t added_ = 0;
  std::uint64_t indexed_ = 0;
  bool has_direct_ = false;
  bool has_consolidated_ = false;
};

}  // namespace tapeline::feeds
