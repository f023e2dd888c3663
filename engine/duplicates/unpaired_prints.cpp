#include "engine/duplicates/unpaired_prints.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <tapeline/core/detail/merge/keys.hpp>

#include "feeds/io/input/symbols.hpp"

namespace tapeline::feeds {
namespace {

/// Each feed may keep its own spelling of a share's suffix. An option's name is longer.
std::int64_t hash_of_symbol(const Instrument& named) {
  constexpr std::size_t longest_share = 11;
  const auto is_in_root = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return named.symbol.size() > longest_share || std::ranges::all_of(named.symbol, is_in_root)
             ? named.symbol_hash
             : hash_of(nasdaq_spelling(named.symbol));
}

bool may_be_equal(std::int64_t a, std::int64_t b) noexcept {
  return a == b || a == UnpairedPrints::any || b == UnpairedPrints::any;
}

}  // namespace

UnpairedPrints::UnpairedPrints(const NameTable& names, StreamOf stream_of, Options options)
    : names_(&names),
      stream_of_(std::move(stream_of)),
      options_(options),
      ring_(options.is_live ? options.window : 0),
      buckets_(ring_.size()) {}

std::optional<UnpairedPrints::Print> UnpairedPrints::pair(const Print& print) {
  (print.is_consolidated ? has_consolidated_ : has_direct_) = true;
  if (has_direct_ && has_consolidated_) {
    if (std::optional<Print> copy = take_copy_of(print)) {
      return copy;
    }
  }
  if (ring_.size() < options_.window) {
    ring_.emplace_back();
  }
  at(added_++) = {print};
  return std::nullopt;
}

UnpairedPrints::Link& UnpairedPrints::bucket_of(const Print& print, bool is_consolidated) {
  const bool is_exact = options_.reach == 0;
  const std::array<std::int64_t, 4> key{hash_of_symbol(names_->instrument(print.instrument)),
                                        is_exact ? print.time : 0, is_exact ? print.size : 0,
                                        is_consolidated ? 1 : 0};
  const auto bytes = std::bit_cast<std::array<char, sizeof key>>(key);
  return buckets_[static_cast<std::size_t>(hash_of({bytes.data(), bytes.size()})) &
                  (options_.window - 1)];
}

bool UnpairedPrints::are_copies(const Print& ours, const Print& theirs) const {
  const auto [early, late] = std::minmax(ours.time, theirs.time);
  if (ours.is_consolidated == theirs.is_consolidated || ours.role != theirs.role ||
      late > tapeline::detail::saturating_add(early, options_.reach) ||
      !may_be_equal(ours.price, theirs.price) || !may_be_equal(ours.size, theirs.size)) {
    return false;
  }
  const Instrument& a = names_->instrument(ours.instrument);
  const Instrument& b = names_->instrument(theirs.instrument);
  return a.venue == b.venue && hash_of_symbol(a) == hash_of_symbol(b) &&
         stream_of_(a) != stream_of_(b);
}

std::optional<UnpairedPrints::Print> UnpairedPrints::take_copy_of(const Print& print) {
  buckets_.resize(options_.window);
  const std::uint64_t remembered = std::min<std::uint64_t>(added_, options_.window);
  for (indexed_ = std::max(indexed_, added_ - remembered); indexed_ < added_; ++indexed_) {
    Entry& entry = at(indexed_);
    entry.older = std::exchange(bucket_of(entry.print, entry.print.is_consolidated),
                                static_cast<Link>(indexed_));
  }
  const auto age_of = [this](Link link) -> std::uint64_t {
    return static_cast<Link>(added_ - link);
  };
  Link* link = &bucket_of(print, !print.is_consolidated);
  for (std::uint64_t age = 0; age < age_of(*link) && age_of(*link) <= remembered;) {
    age = age_of(*link);
    Entry& entry = at(*link);
    if (!entry.is_paired && are_copies(print, entry.print)) {
      entry.is_paired = true;
      *link = entry.older;
      return entry.print;
    }
    link = &entry.older;
  }
  return std::nullopt;
}

}  // namespace tapeline::feeds
