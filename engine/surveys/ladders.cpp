#include <map>

#include <tapeline/core/book.hpp>
#include <tapeline/core/consolidator.hpp>
#include <tapeline/engine/job.hpp>
#include <tapeline/engine/ladders.hpp>

namespace tapeline::engine {
namespace {

class BooksByVenue {
 public:
  void operator()(const Level& level, const NameTable& names) {
    Venue& venue = venue_of(level, names);
    venue.book.apply(level);
    venue.has_levels = true;
  }
  void operator()(const Quote& quote, const NameTable& names) {
    venue_of(quote, names).quote = quote;
  }

  void forget() noexcept {
    venues_.clear();
    by_instrument_.clear();
  }

  [[nodiscard]] std::vector<Ladder> ladders() const {
    std::vector<Ladder> all;
    all.reserve(venues_.size());
    for (const auto& [name, venue] : venues_) {
      all.push_back({name, venue.ts_event, venue.side(Side::buy, venue.quote.bid),
                     venue.side(Side::sell, venue.quote.ask), venue.is_stale,
                     venue.quote.flags.has(QuoteFlag::halted)});
    }
    return all;
  }

 private:
  struct Venue {
    [[nodiscard]] std::vector<PriceLevel> side(Side which, PriceLevel quoted) const {
      const std::span<const PriceLevel> levels =
          has_levels ? book.levels(which)
                     : std::span<const PriceLevel>(&quoted, quoted.is_empty() ? 0 : 1);
      return {levels.rbegin(), levels.rend()};
    }

    Book book;
    Quote quote;
    std::int64_t ts_event = 0;
    std::uint64_t seq = 0;
    std::uint32_t input = 0;
    bool has_levels = false;
    bool is_stale = false;
  };

  Venue& venue_of(const auto& event, const NameTable& names) {
    const Instrument& named = names.instrument(event.instrument);
    Venue*& known = by_instrument_[event.instrument];
    if (known == nullptr) {
      known = &venues_[named.venue.empty() ? "input " + std::to_string(named.input + 1)
                                           : std::string(named.venue)];
    }
    Venue& venue = *known;
    // A day's file or session begins with an empty book, and says nothing of the last day's.
    if ((named.input != venue.input || event.seq.value_or(venue.seq) < venue.seq) &&
        Consolidator::is_overnight(venue.ts_event, event.ts_event)) {
      venue = {};
    }
    venue.seq = event.seq.value_or(0);
    venue.input = named.input;
    venue.ts_event = event.ts_event;
    venue.is_stale = event.flags.has(QuoteFlag::stale);
    return venue;
  }

  std::map<std::string, Venue> venues_;
  std::map<std::uint32_t, Venue*> by_instrument_;
};

}  // namespace

Ladders ladders_of(JobSettings settings, Progress& progress) {
  BooksByVenue books;
  settings.on_restart = [&books] { books.forget(); };
  Job job(std::move(settings));
  if (job.inputs().any_is_live) {
    throw UsageError(
        "book reads files, and a live input has no end. Record it with <<as=quotes,levels>>, and "
        "name the tape.");
  }
  Report report = job.on(books).run(progress);
  return {books.ladders(), std::move(report)};
}

}  // namespace tapeline::engine
