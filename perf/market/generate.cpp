#include <algorithm>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include <tapeline/perf/market.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "perf/market/arrivals.hpp"
#include "perf/market/consolidated_tape.hpp"
#include "perf/market/manifest.hpp"
#include "perf/market/options_market.hpp"
#include "perf/market/order_flow.hpp"
#include "perf/market/quote_tables.hpp"
#include "perf/market/tables.hpp"
#include "perf/market/venues.hpp"

namespace tapeline::market {
namespace {

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

void require_between(std::string_view name, std::uint64_t value, std::uint64_t least,
                     std::uint64_t most) {
  if (value < least || value > most) {
    throw std::invalid_argument(
        fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
  }
}

void check(const MarketOptions& options) {
  require_between("events", options.events, 0, MarketOptions::most_events);
  require_between("symbols", options.symbols, 2, MarketOptions::most_symbols);
  require_between("live orders", options.live_orders, 1, MarketOptions::most_live_orders);
  const bool is_share = options.loss >= 0 && options.loss < 1;  // Not a NaN either.
  if (!is_share) {
    throw std::invalid_argument(
        fmt::format("loss must be at least 0 and below 1, not {}", options.loss));
  }
  // Options expire in a two-digit year.
  using std::chrono::year;
  if (options.date < year{2000} / 1 / 1 || options.date > year{2097} / 12 / 31) {
    throw std::invalid_argument("the date must be in the years 2000 to 2097");
  }
  if (options.venues.empty() || options.formats.empty()) {
    throw std::invalid_argument("there is nothing to write: choose a venue and a format");
  }
  if (options.formats == std::set{Format::day_file} && !options.venues.contains(Venue::psx)) {
    throw std::invalid_argument("only psx has a day file: add that venue, or another format");
  }
}

std::int64_t new_york_midnight(std::chrono::sys_days date) {
  const feeds::Zone zone = feeds::FeedOptions{}.exchange_zone();
  const std::int64_t midnight = zone.midnight_of(date);
  if (zone.midnight_of(date + std::chrono::days(1)) - midnight != 24 * 3600 * second) {
    throw std::invalid_argument(
        "New York's clocks change on that date, so its times of day are ambiguous: choose another");
  }
  return midnight;
}

std::string day_file_name(std::chrono::year_month_day date) {
  return fmt::format("{:02}{:02}{}.PSX_ITCH_50", static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), static_cast<int>(date.year()));
}

/// One run: the venues, their streams and files, and the timetable of the day.
class TradingDay {
 public:
  TradingDay(const MarketOptions& options, std::int64_t midnight,
             const std::filesystem::path& directory, std::atomic<std::uint64_t>* events_done)
      : options_(&options),
        events_done_(events_done),
        seeds_(options.seed),
        clock_{midnight},
        listings_(make_listings(options.symbols, seeds_.fork())),
        arrivals_(options.events, clock_, seeds_.fork()),
        directory_(directory) {
    clock_.now = clock_.opening_bell() - 3 * second;
    // With no directory to say otherwise, a receiver takes every round lot to be 100.
    if (std::ranges::none_of(options.venues, [](Venue one) { return facts_of(one).states_lots; })) {
      std::ranges::for_each(listings_, [](Listing& listing) { listing.round_lot = 100; });
    }
    for (const Venue venue : options.venues) {
      exchanges_.push_back(open_exchange(venue));
      arrivals_.add(*exchanges_.back(), trades_shares(venue) ? 24 : 1);
    }
    connect_tapes();
    if (writes(Format::tables)) {
      tables_.emplace(options, directory_);
    }
    if (writes(Format::quotes)) {
      quote_tables_.emplace(directory_);
    }
  }
  TradingDay(const TradingDay&) = delete;
  TradingDay& operator=(const TradingDay&) = delete;

  Generated run() {
    // The pauses before and after trading are long enough for a heartbeat.
    const std::int64_t bell = clock_.opening_bell();
    clock_.now += 100 * millisecond;
    announce(Phase::start);
    clock_.now = bell - second;
    trade_until(std::min<std::uint64_t>(options_->events / 10, 5'000), bell - 1);
    clock_.now = bell;
    hold(Auction::opening);
    announce(Phase::open);
    trade_until(options_->events, never);
    clock_.now += 1'200 * millisecond;
    hold(Auction::closing);
    announce(Phase::close);
    clock_.now += 100 * millisecond;
    for (Stream& stream : streams_) {
      stream.finish();
    }
    write_before(never);

    Generated generated = totals();
    write_manifest(directory_.open("manifest.json"), *options_, generated, streams_);
    generated.files = directory_.commit();
    return generated;
  }

 private:
  [[nodiscard]] bool writes(Format format) const { return options_->formats.contains(format); }

  OutputFile* open_if(Format format, std::string name) {
    return writes(format) ? &directory_.open(std::move(name)) : nullptr;
  }

  std::unique_ptr<Exchange> open_exchange(Venue venue) {
    OutputFile* const file = open_if(Format::captures, capture_name(venue));
    capture_ = file ? &captures_.emplace_back(*file) : nullptr;
    if (venue == Venue::phlx) {
      Stream& trade_feed = open_stream({venue, 1, "phlx-trade", &mold_framing, "PHLXTRADE1"});
      Stream& topo = open_stream({venue, 2, "phlx-topo", &mold_framing, "PHLXTOPO01"});
      return make_options_market(listings_, options_->date, clock_, trade_feed, topo,
                                 seeds_.fork());
    }
    if (is_consolidated(venue)) {
      Stream& stream = venue == Venue::cts
                           ? open_stream({venue, 1, "cts", &cts_framing})
                           : open_stream({venue, 1, "utdf", &mold_framing, "UTDF000001"});
      auto tape = std::make_unique<ConsolidatedTape>(listings_, clock_, stream, seeds_.fork());
      tapes_.push_back(tape.get());
      return tape;
    }
    std::unique_ptr<EquityFeed> feed = open_equity_feed(venue);
    return make_order_flow(venue, std::move(feed), listings_, options_->live_orders, seeds_.fork());
  }

  std::unique_ptr<EquityFeed> open_equity_feed(Venue venue) {
    const auto open_itch = [&](std::string_view session, OutputFile* day_file) {
      return make_itch_feed(listings_, clock_,
                            open_stream({venue, 1, "itch", &mold_framing, session}), day_file);
    };
    switch (venue) {
      case Venue::nyse: {
        Stream& first = open_stream({venue, 1, "pillar", &pillar_framing});
        Stream& other = open_stream({venue, 2, "pillar", &pillar_framing});
        return make_pillar_feed(listings_, clock_, first, other,
                                open_if(Format::captures, "nyse_symbols.txt"));
      }
      case Venue::psx:
        return open_itch("PSXITCH001", open_if(Format::day_file, day_file_name(options_->date)));
      case Venue::nasdaq:
        return open_itch("NASDAQ5201", nullptr);
      case Venue::texas:
        return open_itch("TVPLUS0001", nullptr);
      case Venue::iex:
        return make_deep_feed(listings_, clock_, open_stream({venue, 1, "iex", &iex_framing}));
      case Venue::memx:
        return make_memoir_feed(listings_, clock_,
                                open_stream({venue, 1, "memoir", &memx_framing}));
      default: {
        Stream& first = open_stream({venue, 1, "pitch", &pitch_framing});
        Stream& other = open_stream({venue, 2, "pitch", &pitch_framing});
        return make_pitch_feed(listings_, clock_, first, other);
      }
    }
  }

  Stream& open_stream(const Channel& channel) {
    return streams_.emplace_back(channel, *options_, clock_, capture_, seeds_.fork());
  }

  void connect_tapes() {
    for (Stream& stream : streams_) {
      if (const Venue venue = stream.channel().venue; trades_shares(venue) && !tapes_.empty()) {
        stream.report_to([this, venue](const Print& print) {
          std::ranges::for_each(tapes_,
                                [&](ConsolidatedTape* tape) { tape->repeat(venue, print); });
        });
      }
    }
  }

  void announce(Phase phase) {
    for (const auto& exchange : exchanges_) {
      clock_.now += 250 * microsecond;
      exchange->announce(phase);
    }
  }

  void hold(Auction auction) {
    for (const auto& exchange : exchanges_) {
      exchange->hold(auction);
    }
  }

  void trade_until(std::uint64_t events, std::int64_t latest) {
    constexpr std::uint64_t events_between_writes = 1'024;
    while (events_ < events) {
      for (const std::uint64_t end = std::min(events, events_ + events_between_writes);
           events_ < end; ++events_) {
        arrivals_.step(latest);
      }
      for (Stream& stream : streams_) {
        stream.catch_up();
      }
      write_before(clock_.now - Stream::longest_packing);
      if (events_done_) {
        events_done_->store(events_, std::memory_order_relaxed);
      }
    }
  }

  void write_before(std::int64_t horizon) {
    for (Capture& capture : captures_) {
      capture.write_before(horizon);
    }
    if (tables_) {
      tables_->write_before(horizon, streams_);
    }
    if (quote_tables_) {
      quote_tables_->write_before(horizon, streams_);
    }
  }

  [[nodiscard]] Generated totals() const {
    Generated sum;
    if (writes(Format::captures)) {
      for (const Venue venue : options_->venues) {
        sum.merge_inputs.push_back(
            capture_name(venue) +
            (facts_of(venue).needs_venue ? fmt::format(",venue={}", mic_of(venue)) : ""));
      }
    }
    for (const Stream& stream : streams_) {
      sum.trades += stream.trades();
      sum.messages += stream.messages();
      sum.packets += stream.packets();
      sum.lost_packets += stream.lost_packets();
      sum.lost_messages += stream.lost().messages();
    }
    if (quote_tables_) {
      sum.quotes = quote_tables_->quote_rows();
      sum.nbbo_changes = quote_tables_->nbbo_rows();
    }
    return sum;
  }

  const MarketOptions* options_;
  std::atomic<std::uint64_t>* events_done_;
  Random seeds_;
  Clock clock_;
  std::vector<Listing> listings_;
  Arrivals arrivals_;
  OutputDirectory directory_;
  std::deque<Capture> captures_;
  Capture* capture_ = nullptr;  ///< That of the venue which is being opened, if it has one.
  std::deque<Stream> streams_;  ///< By venue and then by address, as the tape breaks ties.
  std::vector<std::unique_ptr<Exchange>> exchanges_;
  std::vector<ConsolidatedTape*> tapes_;
  std::optional<Tables> tables_;
  std::optional<QuoteTables> quote_tables_;
  std::uint64_t events_ = 0;
};

}  // namespace

std::vector<std::pair<std::string_view, Venue>> named_venues() {
  std::vector<std::pair<std::string_view, Venue>> named;
  for (std::size_t index = 0; index < venue_count; ++index) {
    named.emplace_back(venue_facts[index].name, static_cast<Venue>(index));
  }
  return named;
}

Generated generate(const MarketOptions& options, const std::filesystem::path& directory,
                   std::atomic<std::uint64_t>* events_done) {
  check(options);
  const std::int64_t midnight = new_york_midnight(options.date);
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    throw feeds::file_error(directory.native(), "create the directory", error.value());
  }
  return TradingDay(options, midnight, directory, events_done).run();
}

}  // namespace tapeline::market
