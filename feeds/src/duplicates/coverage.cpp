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
#include <tapeline/feeds/detail/duplicates/coverage.hpp>
#include <tapeline/feeds/detail/trades/symbols.hpp>

namespace tapeline::feeds {
namespace {

/// A silence longer than a regular session is a night, or days that the input lacks.
constexpr std::chrono::nanoseconds overnight = std::chrono::hours(7);

/// An input, and a stream of it.
using StreamName = std::pair<std::uint32_t, std::uint32_t>;

/// Times between which a channel missed nothing.
struct Stretch {
  struct Print {
    const void* listing;
    Trade trade;
    std::vector<StreamName> displaced{};
  };

  std::int64_t first = 0;
  std::int64_t last = 0;
  std::vector<Print> at_first{};
  std::vector<Print> at_last{};  ///< Empty while that is the same instant.

  void add(const Print& print) {
    if (print.trade.ts_event > last) {
      last = print.trade.ts_event;
      at_last.clear();
    }
    if (print.trade.ts_event == first) {
      at_first.push_back(print);
    } else if (print.trade.ts_event == last) {
      at_last.push_back(print);
    }
  }

  /// At either end, each of its own trades displaces only one of another stream's.
  Cover cover_of(const void* listing, const Trade& trade, StreamName stream) {
    if (first < trade.ts_event && trade.ts_event < last) {
      return Cover::covered;
    }
    Cover cover = Cover::none;
    for (Print& print : trade.ts_event == first ? at_first : at_last) {
      if (print.listing != listing || print.trade.size != trade.size ||
          (!print.trade.has(TradeFlag::no_price) && print.trade.price != trade.price)) {
        continue;
      }
      if (std::ranges::count(print.displaced, stream) == 0) {
        print.displaced.push_back(stream);
        return Cover::covered;
      }
      cover = Cover::missed;
    }
    return cover;
  }
};

/// One venue's trades on one channel, for one day. Its stretches ascend.
struct ChannelDay {
  StreamName stream;
  std::vector<Stretch> stretches{};
};

/// The days on which a venue's symbol was traded on some channel.
using CoveredListing = std::vector<ChannelDay*>;

}  // namespace

class Coverage::State {
 public:
  void learn(InputReader<Trade>& reader, const NameTable& names, bool is_recording) {
    std::unordered_map<std::uint32_t, Place> places;  // By instrument.
    std::array<Trade, 256> batch;
    for (Read got; (got = reader.read(batch)).flow == Flow::data;) {
      for (const Trade& trade : std::span(batch).first(got.size)) {
        const Instrument& named = names.instrument(trade.instrument);
        const auto [entry, is_new] = places.try_emplace(trade.instrument);
        if (is_new) {
          const StreamName stream{named.input, named.stream};
          entry->second = {
              stream, &gaps_[stream],
              &channels_[{stream, std::string(named.venue), is_recording ? named.channel.id : 0}],
              &listings_[listing_name(named)]};
        }
        *entry->second.gaps += trade.has(TradeFlag::gap) ? 1U : 0U;
        if (named.channel.kind == FeedKind::direct && !trade.has(TradeFlag::bad_time)) {
          add(trade, entry->second);
        }
      }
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
    for (ChannelDay* const day : *entry->second) {
      auto stretch = std::ranges::lower_bound(day->stretches, trade.ts_event, {}, &Stretch::last);
      for (; day->stream != stream && stretch != day->stretches.end() &&
             stretch->first <= trade.ts_event;
           ++stretch) {
        best = std::max(best, stretch->cover_of(entry->second, trade, stream));
      }
    }
    return best;
  }

 private:
  struct OpenChannel {
    ChannelDay* day = nullptr;
    std::uint64_t gaps = 0;  ///< Of its stream, when its last trade came.
  };
  /// Where an instrument's trades are noted.
  struct Place {
    StreamName stream;
    std::uint64_t* gaps = nullptr;
    OpenChannel* channel = nullptr;
    CoveredListing* listing = nullptr;
    const ChannelDay* listed_in = nullptr;
  };

  static std::pair<std::string, std::string> listing_name(const Instrument& named) {
    return {std::string(named.venue), nasdaq_spelling(named.symbol)};
  }

  void add(const Trade& trade, Place& place) {
    OpenChannel& channel = *place.channel;
    const std::int64_t time = trade.ts_event;
    if (channel.day == nullptr ||
        time > tapeline::detail::saturating_add(channel.day->stretches.back().last,
                                                overnight.count())) {
      channel = {&days_.emplace_back(ChannelDay{place.stream, {{time, time}}}), *place.gaps};
    }
    std::vector<Stretch>& stretches = channel.day->stretches;
    if (channel.gaps != *place.gaps && time >= stretches.back().last) {
      stretches.push_back({time, time});
      channel.gaps = *place.gaps;
    }
    stretches.back().add({place.listing, trade});
    // A symbol that has no name is not known to be any other input's.
    if (!trade.has(TradeFlag::no_symbol) &&
        std::exchange(place.listed_in, channel.day) != channel.day) {
      place.listing->push_back(channel.day);
    }
  }

  std::map<StreamName, std::uint64_t> gaps_;
  std::map<std::tuple<StreamName, std::string, std::uint32_t>, OpenChannel> channels_;
  std::deque<ChannelDay> days_;
  std::map<std::pair<std::string, std::string>, CoveredListing> listings_;
  std::unordered_map<std::uint32_t, const CoveredListing*> asked_;  // By instrument.
};

Coverage::Coverage() : state_(std::make_unique<State>()) {}
Coverage::Coverage(Coverage&& other) noexcept = default;
Coverage& Coverage::operator=(Coverage&& other) noexcept = default;
Coverage::~Coverage() = default;

void Coverage::learn(InputReader<Trade>& reader, const NameTable& names, bool is_recording) {
  state_->learn(reader, names, is_recording);
}

Cover Coverage::cover_of(const Trade& trade, const NameTable& names) {
  return state_->cover_of(trade, names);
}

}  // namespace tapeline::feeds
