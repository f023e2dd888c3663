#include "engine/duplicates/coverage.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>

#include "feeds/io/input/symbols.hpp"

namespace tapeline::feeds {
namespace {

/// A silence longer than a regular session is a night, or days that the input lacks.
constexpr std::chrono::nanoseconds overnight = std::chrono::hours(7);

/// An input, and a stream of it.
using StreamName = std::pair<std::uint32_t, std::uint32_t>;

/// What a direct and a consolidated feed both say about a trade.
struct Print {
  explicit Print(const Trade& trade) noexcept
      : time(trade.ts_event),
        size(trade.size),
        price(trade.price),
        is_priced(!trade.has(TradeFlag::no_price)),
        is_sale(trade.kind() == TradeKind::trade || trade.kind() == TradeKind::cross) {}

  [[nodiscard]] auto key() const noexcept { return std::tuple(time, size, is_sale); }

  std::int64_t time;
  std::int64_t size;
  std::int64_t price;
  bool is_priced;
  bool is_sale;
};

/// Trades of one listing on one channel, from times at which the channel may lack others. Each
/// displaces only one of another stream's.
class Prints {
 public:
  void add(const Print& print) { prints_.push_back(print); }

  /// One with no price comes last, so that it is kept for a trade that no other matches.
  void sort() {
    prints_.shrink_to_fit();
    std::ranges::sort(prints_, {},
                      [](const Print& print) { return std::pair(print.key(), !print.is_priced); });
  }

  Cover cover_of(const Print& asked, StreamName stream) {
    Cover cover = Cover::none;
    for (const Print& print : std::ranges::equal_range(prints_, asked.key(), {}, &Print::key)) {
      if (print.is_priced && print.price != asked.price) {
        continue;
      }
      std::vector<bool>& used = used_.try_emplace(stream, prints_.size()).first->second;
      if (const auto place = static_cast<std::size_t>(&print - prints_.data()); !used[place]) {
        used[place] = true;
        return Cover::covered;
      }
      cover = Cover::missed;
    }
    return cover;
  }

 private:
  std::vector<Print> prints_;
  std::map<StreamName, std::vector<bool>> used_;
};

/// Times strictly between which a channel missed nothing.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// One venue's trades on one channel, for one day. Its stretches ascend.
struct ChannelDay {
  StreamName stream;
  std::vector<Stretch> stretches{};

  [[nodiscard]] bool spans(std::int64_t time) const noexcept {
    const auto stretch = std::ranges::upper_bound(stretches, time, {}, &Stretch::last);
    return stretch != stretches.end() && stretch->first < time;
  }
};

/// A stream, a venue, and the id of a channel, since a tape may have one trade from several.
using ChannelName = std::tuple<StreamName, std::string, std::uint32_t>;

/// What the direct feeds have of a venue's symbol.
struct CoveredListing {
  std::vector<const ChannelDay*> days;  ///< On which it was traded.
  std::map<ChannelName, Prints> prints;
};

}  // namespace

class Coverage::State {
 public:
  void learn(InputReader<Trade>& reader, const NameTable& names, bool is_partial) {
    std::unordered_map<std::uint32_t, Place> places;  // By instrument.
    std::array<Trade, 256> batch;
    for (Read got; (got = reader.read(batch)).flow == Flow::data;) {
      for (const Trade& trade : std::span(batch).first(got.size)) {
        const Instrument& named = names.instrument(trade.instrument);
        const auto [entry, is_new] = places.try_emplace(trade.instrument);
        if (is_new) {
          const StreamName stream{named.input, named.stream};
          const ChannelName channel{stream, named.venue, is_partial ? named.channel.id : 0};
          CoveredListing& listing = listings_[listing_name(named)];
          entry->second = {stream, &gaps_[stream], &channels_[channel], &listing,
                           &listing.prints[channel]};
        }
        Place& place = entry->second;
        *place.gaps += trade.has(TradeFlag::gap) ? 1U : 0U;
        if (named.channel.kind != FeedKind::direct || trade.has(TradeFlag::bad_time)) {
          continue;
        }
        if (is_partial) {
          place.prints->add(Print(trade));
        } else {
          extend_stretch(trade, place);
        }
      }
    }
    for (const auto& [instrument, place] : places) {
      place.channel->end_stretch();
    }
    for (const auto& [instrument, place] : places) {
      place.prints->sort();
    }
  }

  Cover cover_of(const Trade& trade, const NameTable& names) {
    const Instrument& named = names.instrument(trade.instrument);
    const auto [entry, is_new] = asked_.try_emplace(trade.instrument);
    if (is_new) {
      entry->second = &listings_[listing_name(named)];
    }
    const StreamName stream{named.input, named.stream};
    Cover best = Cover::none;
    for (const ChannelDay* const day : entry->second->days) {
      if (day->stream != stream && day->spans(trade.ts_event)) {
        best = Cover::covered;
      }
    }
    // Every channel is asked, so that two copies of a trade displace only one between them.
    for (auto& [channel, prints] : entry->second->prints) {
      if (std::get<StreamName>(channel) != stream) {
        best = std::max(best, prints.cover_of(Print(trade), stream));
      }
    }
    return best;
  }

 private:
  struct OpenChannel {
    ChannelDay* day = nullptr;
    std::uint64_t gaps = 0;  ///< Of its stream, when its last trade came.
    /// The trades of its latest instant, unless the stretch began there, and where each belongs.
    std::vector<std::pair<Prints*, Print>> latest{};

    void end_stretch() {
      for (const auto& [prints, print] : latest) {
        prints->add(print);
      }
      latest.clear();
    }
  };
  /// Where an instrument's trades are noted.
  struct Place {
    StreamName stream;
    std::uint64_t* gaps = nullptr;
    OpenChannel* channel = nullptr;
    CoveredListing* listing = nullptr;
    Prints* prints = nullptr;
    const ChannelDay* listed_in = nullptr;
  };

  static std::pair<std::string, std::string> listing_name(const Instrument& named) {
    return {std::string(named.venue), nasdaq_spelling(named.symbol)};
  }

  void extend_stretch(const Trade& trade, Place& place) {
    OpenChannel& channel = *place.channel;
    const std::int64_t time = trade.ts_event;
    if (channel.day == nullptr ||
        time > tapeline::detail::saturating_add(channel.day->stretches.back().last,
                                                overnight.count())) {
      channel.end_stretch();
      channel = {&days_.emplace_back(ChannelDay{place.stream, {{time, time}}}), *place.gaps};
    }
    std::vector<Stretch>& stretches = channel.day->stretches;
    if (channel.gaps != *place.gaps && time >= stretches.back().last) {
      channel.end_stretch();
      stretches.push_back({time, time});
      channel.gaps = *place.gaps;
    }
    Stretch& stretch = stretches.back();
    if (time > stretch.last) {
      stretch.last = time;
      channel.latest.clear();
    }
    if (time <= stretch.first) {
      place.prints->add(Print(trade));
    } else if (time == stretch.last) {
      channel.latest.emplace_back(place.prints, Print(trade));
    }
    // A symbol that has no name is not known to be any other input's.
    if (!trade.has(TradeFlag::no_symbol) &&
        std::exchange(place.listed_in, channel.day) != channel.day) {
      place.listing->days.push_back(channel.day);
    }
  }

  std::map<StreamName, std::uint64_t> gaps_;
  std::map<ChannelName, OpenChannel> channels_;
  std::deque<ChannelDay> days_;
  std::map<std::pair<std::string, std::string>, CoveredListing> listings_;
  std::unordered_map<std::uint32_t, CoveredListing*> asked_;  // By instrument.
};

Coverage::Coverage() : state_(std::make_unique<State>()) {}
Coverage::Coverage(Coverage&& other) noexcept = default;
Coverage& Coverage::operator=(Coverage&& other) noexcept = default;
Coverage::~Coverage() = default;

void Coverage::learn(InputReader<Trade>& reader, const NameTable& names, bool is_partial) {
  state_->learn(reader, names, is_partial);
}

Cover Coverage::cover_of(const Trade& trade, const NameTable& names) {
  return state_->cover_of(trade, names);
}

}  // namespace tapeline::feeds
