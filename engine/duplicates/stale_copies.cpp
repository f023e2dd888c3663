#include "engine/duplicates/stale_copies.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {
namespace {

// A relayed quote is whole again at its next change, and relayed levels never are.
constexpr unsigned bit_of(RecordTag tag) noexcept {
  if (tag == RecordTag::level) {
    return 1;
  }
  return tag == RecordTag::nbbo || tag == RecordTag::last_of_nbbo ? 2 : 4;
}

}  // namespace

bool StaleCopies::is_one(const Trade& record, const Instrument& named) {
  if (record.instrument >= books_.size() || books_[record.instrument].twin == unmet) [[unlikely]] {
    meet(record.instrument, named);
  }
  latest_[named.input] = record.ts_event;
  Book& book = books_[record.instrument];
  const unsigned bit = bit_of(record.tag());
  if (!may_be_one(record)) [[likely]] {
    book.whole = static_cast<std::uint8_t>(book.whole | bit);
    return false;
  }
  book.whole = static_cast<std::uint8_t>(book.whole & ~bit);
  for (std::uint32_t twin = book.twin; twin != record.instrument; twin = books_[twin].twin) {
    const std::uint32_t input = names_->instrument(twin).input;
    if ((books_[twin].whole & bit) != 0 && input != named.input &&
        record.ts_event <= after(latest_[input], usual_silence.count())) {
      return true;
    }
  }
  return false;
}

void StaleCopies::meet(std::uint32_t instrument, const Instrument& named) {
  books_.resize(std::max(books_.size(), std::size_t{instrument} + 1));
  latest_.resize(std::max(latest_.size(), std::size_t{named.input} + 1),
                 std::numeric_limits<std::int64_t>::min());
  books_[instrument].twin = instrument;
  // Nothing shows that two inputs with no venue are of the same one.
  if (named.venue.empty()) {
    return;
  }
  const auto [first, last] = by_symbol_.equal_range(named.symbol);
  const auto known = std::find_if(first, last, [&](const auto& entry) {
    return names_->instrument(entry.second).venue == named.venue;
  });
  if (known == last) {
    by_symbol_.emplace(named.symbol, instrument);
  } else {
    std::swap(books_[instrument].twin, books_[known->second].twin);
  }
}

}  // namespace tapeline::feeds
