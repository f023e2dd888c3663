#include "engine/duplicates/unpaired_prints.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <tapeline/core/detail/merge/keys.hpp>

#include "engine/duplicates/copy_rules.hpp"

namespace tapeline::feeds {
namespace {

/// It keeps the time linear, however many trades of an instant are alike.
constexpr std::size_t most_compared = 1024;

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

void UnpairedPrints::remember(const Print& print) {
  (print.is_consolidated ? has_consolidated_ : has_direct_) = true;
  if (ring_.size() < options_.window) {
    ring_.emplace_back();
  }
  at(added_++) = {.print = print, .also_in = print.instrument};
}

UnpairedPrints::Link& UnpairedPrints::bucket_of(const Print& print, bool is_consolidated) {
  const bool is_exact = options_.reach == 0;
  const std::array<std::int64_t, 3> key{
      is_exact ? print.time : hash_of_symbol(names_->instrument(print.instrument)),
      is_exact ? print.size : 0, is_consolidated ? 1 : 0};
  const auto bytes = std::bit_cast<std::array<char, sizeof key>>(key);
  return buckets_[static_cast<std::size_t>(hash_of({bytes.data(), bytes.size()})) &
                  (options_.window - 1)];
}

bool UnpairedPrints::are_copies(const Print& ours, const Entry& entry) const {
  const Print& theirs = entry.print;
  const auto [early, late] = std::minmax(ours.time, theirs.time);
  if (ours.role != theirs.role || late > tapeline::detail::saturating_add(early, options_.reach) ||
      !may_be_equal(ours.price, theirs.price) || !may_be_equal(ours.size, theirs.size)) {
    return false;
  }
  const Instrument& a = names_->instrument(ours.instrument);
  const Instrument& b = names_->instrument(theirs.instrument);
  const std::uint64_t stream = stream_of_(a);
  return a.venue == b.venue &&
         (!ours.is_named || !theirs.is_named || hash_of_symbol(a) == hash_of_symbol(b)) &&
         (theirs.is_recorded ||
          (stream != stream_of_(b) && stream != stream_of_(names_->instrument(entry.also_in))));
}

template <class Visit>
void UnpairedPrints::search(const Print& print, bool is_consolidated, Visit visit) {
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
  Link* link = &bucket_of(print, is_consolidated);
  for (std::uint64_t age = 0; age < age_of(*link) && age_of(*link) <= remembered;) {
    age = age_of(*link);
    Entry& entry = at(*link);
    if (!entry.is_paired && entry.print.is_consolidated == is_consolidated && !visit(*link)) {
      return;
    }
    link = &entry.older;
  }
}

std::optional<UnpairedPrints::Print> UnpairedPrints::take_copy_of(const Print& print,
                                                                  bool at_same_time) {
  if (!(print.is_consolidated ? has_direct_ : has_consolidated_)) {
    return std::nullopt;
  }
  Link* best = nullptr;
  std::size_t compared = 0;
  search(print, !print.is_consolidated, [&](Link& link) {
    const Entry& entry = at(link);
    if ((!at_same_time || entry.print.time == print.time) && are_copies(print, entry) &&
        (best == nullptr || entry.print.is_complete() || !at(*best).print.is_complete())) {
      best = &link;
    }
    return best == nullptr || ++compared < most_compared;
  });
  if (best == nullptr) {
    return std::nullopt;
  }
  Entry& entry = at(*best);
  entry.is_paired = true;
  *best = entry.older;
  return entry.print;
}

void UnpairedPrints::note_duplicate(const Print& duplicate) {
  if (!(duplicate.is_consolidated ? has_consolidated_ : has_direct_)) {
    return;
  }
  std::size_t compared = 0;
  search(duplicate, duplicate.is_consolidated, [&](Link link) {
    Entry& entry = at(link);
    const bool is_it = entry.print.time == duplicate.time && entry.print.size == duplicate.size &&
                       entry.print.trade_id == duplicate.trade_id;
    entry.also_in = is_it ? duplicate.instrument : entry.also_in;
    return !is_it && ++compared < most_compared;
  });
}

}  // namespace tapeline::feeds
