#include "engine/duplicates/stale_copies.hpp"

#include <algorithm>

#include "feeds/io/input/stream_end.hpp"

namespace tapeline::feeds {
namespace {

// A relayed quote is whole again at its next change, and relayed levels never are.
constexpr unsigned bit_of(RecordTag tag) noexcept {
  if (tag == RecordTag::level) {
    return 1;
  }
  return tag == RecordTag::nbbo ? 2 : 4;
}

}  // namespace

bool StaleCopies::is_one(const Trade& record) {
  Book& book = book_of(record.instrument, record.ts_event);
  const unsigned bit = bit_of(record.tag());
  const bool is_stale = may_be_one(record);
  book.whole = static_cast<std::uint8_t>(is_stale ? book.whole & ~bit : book.whole | bit);
  return is_stale && is_whole_elsewhere(record.instrument, record.tag(), record.ts_event, false);
}

bool StaleCopies::absorbs(const Trade& record) {
  const StreamEnd end = stream_end_in(record);
  if (record.tag() == RecordTag::end_of_stream) {
    span_of(end.instrument).last = end.ts_event;
    return true;
  }
  return is_whole_elsewhere(end.instrument, end.is_of_nbbo ? RecordTag::nbbo : RecordTag::quote,
                            end.ts_event, true);
}

bool StaleCopies::is_whole_elsewhere(std::uint32_t instrument, RecordTag kind, std::int64_t now,
                                     bool must_outlast) {
  // Files that meet inside an instant are not copies of each other.
  must_outlast = must_outlast || span_of(instrument).first >= now;
  for (std::uint32_t twin = book_of(instrument, now).twin; twin != instrument;
       twin = books_[twin].twin) {
    if ((books_[twin].whole & bit_of(kind)) != 0 &&
        names_->instrument(twin).input != names_->instrument(instrument).input &&
        (must_outlast ? span_of(twin).last > now : span_of(twin).last >= now)) {
      return true;
    }
  }
  return false;
}

StaleCopies::Span& StaleCopies::span_of(std::uint32_t instrument) {
  const Instrument& named = names_->instrument(instrument);
  return spans_[{named.input, named.stream}];
}

inline StaleCopies::Book& StaleCopies::book_of(std::uint32_t instrument, std::int64_t now) {
  if (instrument < books_.size() && books_[instrument].twin != unmet) [[likely]] {
    return books_[instrument];
  }
  books_.resize(std::max(books_.size(), std::size_t{instrument} + 1));
  books_[instrument].twin = instrument;
  Span& span = span_of(instrument);
  span.first = std::min(span.first, now);
  const Instrument& named = names_->instrument(instrument);
  const auto [first, last] = by_symbol_.equal_range(named.symbol);
  const auto known = std::find_if(first, last, [&](const auto& entry) {
    return names_->instrument(entry.second).venue == named.venue;
  });
  if (known != last) {
    std::swap(books_[instrument].twin, books_[known->second].twin);
  } else if (!named.venue.empty()) {  // Nothing shows that two inputs with none are of one venue.
    by_symbol_.emplace(named.symbol, instrument);
  }
  return books_[instrument];
}

}  // namespace tapeline::feeds
