#include "engine/duplicates/coverage.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>

#include "engine/duplicates/copy_rules.hpp"
#include "engine/duplicates/roles.hpp"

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
        number(static_cast<std::uint32_t>(has_trade_id(trade) ? trade.trade_id : trade.seq)),
        is_sale(trade.kind() == TradeKind::trade || trade.kind() == TradeKind::cross) {}

  [[nodiscard]] auto key() const noexcept { return std::tuple(time, size, price, is_sale); }

  std::int64_t time;
  std::int64_t size;
  std::int64_t price;
  std::uint32_t number;  ///< Enough of it to tell the look-alikes of an instant apart.
  bool is_sale;
};

/// Trades of one listing on one channel, from times at which the channel may lack others. Each
/// displaces only one of another stream's.
class Prints {
 public:
  void add(const Print& print) { prints_.push_back(print); }

  void sort() {
    prints_.shrink_to_fit();
    std::ranges::sort(prints_, {}, in_full);
  }

  [[nodiscard]] bool has(const Print& print) const {
    return std::ranges::binary_search(prints_, in_full(print), {}, in_full);
  }
  [[nodiscard]] std::span<const Print> like(const Print& print) const {
    return std::ranges::equal_range(prints_, print.key(), {}, &Print::key);
  }
  [[nodiscard]] std::span<const Print> near(std::int64_t time, std::int64_t reach) const {
    using tapeline::detail::saturating_add;
    return {std::ranges::lower_bound(prints_, saturating_add(time, -reach), {}, &Print::time),
            std::ranges::upper_bound(prints_, saturating_add(time, reach), {}, &Print::time)};
  }

  /// Uses up the first of some of its own prints that fits, if this stream has yet to use one.
  template <class Fits>
  bool use_one_of(std::span<const Print> some, StreamName stream, Fits fits) {
    return std::ranges::any_of(some, [&](const Print& print) {
      std::vector<bool>& used = used_.try_emplace(stream, prints_.size()).first->second;
      const auto place = static_cast<std::size_t>(&print - prints_.data());
      const bool will_do = !used[place] && fits(print);
      used[place] = used[place] || will_do;
      return will_do;
    });
  }

 private:
  static constexpr auto in_full = [](const Print& print) {
    return std::pair(print.key(), print.number);
  };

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
  /// Those that have the time of their execution. Here each has the time of its message.
  std::map<ChannelName, Prints> restatements;

  [[nodiscard]] bool is_in(StreamName stream, const Print& print) const {
    return std::ranges::any_of(prints, [&](const auto& channel) {
      return std::get<StreamName>(channel.first) == stream && channel.second.has(print);
    });
  }
};

/// Counts the places at which a stream may have missed trades.
class Breaks {
 public:
  void follow(const Trade& trade, FeedChannel channel, bool is_capture) noexcept {
    const std::uint32_t session = channel.is_session ? channel.id : 0;
    const bool is_new_session = std::exchange(session_, session) != session;
    const bool steps_back =
        is_capture && trade.knows(TradeField::seq) && trade.seq < std::exchange(seq_, trade.seq);
    count_ += trade.has(TradeFlag::gap) || is_new_session || steps_back ? 1U : 0U;
  }
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

 private:
  std::uint64_t count_ = 0;
  std::uint64_t seq_ = 0;
  std::uint32_t session_ = 0;
};

}  // namespace

class Coverage::State {
 public:
  void learn(InputReader<Trade>& reader, const NameTable& names, Files files) {
    std::unordered_map<std::uint32_t, Place> places;  // By instrument.
    Roles roles;
    std::array<Trade, 256> batch;
    for (Read got; (got = reader.read(batch)).flow == Flow::data;) {
      for (const Trade& trade : std::span(batch).first(got.size)) {
        const Instrument& named = names.instrument(trade.instrument);
        const auto [entry, is_new] = places.try_emplace(trade.instrument);
        if (is_new) {
          entry->second = place_of(named, files);
        }
        Place& place = entry->second;
        place.breaks->follow(trade, named.channel, files.are_captures);
        if (named.channel.kind == FeedKind::direct && !trade.has(TradeFlag::bad_time)) {
          add_direct(trade, place, roles, files);
        }
      }
    }
    for (const auto& [instrument, place] : places) {
      place.channel->end_stretch();
    }
    for (const auto& [instrument, place] : places) {
      place.prints->sort();
      place.restatements->sort();
    }
  }

  bool covers(const Trade& trade, const NameTable& names) {
    const Instrument& named = names.instrument(trade.instrument);
    CoveredListing& listing = listing_asked_for(trade, named);
    const StreamName stream{named.input, named.stream};
    bool is_covered = std::ranges::any_of(listing.days, [&](const ChannelDay* day) {
      return day->stream != stream && day->spans(trade.ts_event);
    });
    // A direct trade that the stream has itself displaced its copy when that tape was made.
    const auto is_news = [&](const Print& print) { return !listing.is_in(stream, print); };
    // Every channel is asked, so that two copies of a trade displace only one between them.
    for (auto& [channel, prints] : listing.prints) {
      if (std::get<StreamName>(channel) != stream) {
        is_covered |= prints.use_one_of(prints.like(Print(trade)), stream, is_news);
      }
    }
    return is_covered;
  }

  bool covers_restatement(const Trade& trade, const NameTable& names) {
    const Instrument& named = names.instrument(trade.instrument);
    const auto has_its_terms = [&](const Print& print) {
      return print.price == trade.price && print.size == trade.size;
    };
    bool is_covered = false;
    for (auto& [channel, prints] : listing_asked_for(trade, named).restatements) {
      is_covered |= prints.use_one_of(prints.near(trade.ts_event, amendment_reach.count()),
                                      {named.input, named.stream}, has_its_terms);
    }
    return is_covered;
  }

  [[nodiscard]] bool has_incomplete_trades() const noexcept { return has_incomplete_trades_; }

 private:
  struct OpenChannel {
    ChannelDay* day = nullptr;
    std::uint64_t breaks = 0;  ///< Of its stream, when its last trade came.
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
    Breaks* breaks = nullptr;
    OpenChannel* channel = nullptr;
    CoveredListing* listing = nullptr;
    Prints* prints = nullptr;
    Prints* restatements = nullptr;
    const ChannelDay* listed_in = nullptr;
  };

  CoveredListing& listing_of(const Instrument& named) {
    return listings_[{std::string(named.venue), hash_of_symbol(named)}];
  }

  CoveredListing& listing_asked_for(const Trade& trade, const Instrument& named) {
    CoveredListing*& listing = asked_[trade.instrument];
    if (listing == nullptr) {
      listing = &listing_of(named);
    }
    return *listing;
  }

  Place place_of(const Instrument& named, Files files) {
    const StreamName stream{named.input, named.stream};
    const ChannelName channel{stream, named.venue, files.are_partial ? named.channel.id : 0};
    CoveredListing& listing = listing_of(named);
    return {stream,   &breaks_[stream],         &channels_[channel],
            &listing, &listing.prints[channel], &listing.restatements[channel]};
  }

  void add_direct(const Trade& trade, Place& place, Roles& roles, Files files) {
    const Role role = roles.of(trade, FeedKind::direct);
    const bool is_complete = !lacks_price_or_symbol(trade);
    has_incomplete_trades_ |= !is_complete && role == Role::sale;
    if (role == Role::restatement && is_complete && roles.time_sent(trade) != trade.ts_event) {
      Print print(trade);
      print.time = roles.time_sent(trade);
      place.restatements->add(print);
    } else if (!files.are_partial) {
      extend_stretch(trade, place);
    } else if (is_complete) {
      place.prints->add(Print(trade));
    }
  }

  void extend_stretch(const Trade& trade, Place& place) {
    OpenChannel& channel = *place.channel;
    const std::int64_t time = trade.ts_event;
    if (channel.day == nullptr ||
        time > tapeline::detail::saturating_add(channel.day->stretches.back().last,
                                                overnight.count())) {
      channel.end_stretch();
      channel = {&days_.emplace_back(ChannelDay{place.stream, {{time, time}}}),
                 place.breaks->count()};
    }
    std::vector<Stretch>& stretches = channel.day->stretches;
    if (channel.breaks != place.breaks->count() && time >= stretches.back().last) {
      channel.end_stretch();
      stretches.push_back({time, time});
      channel.breaks = place.breaks->count();
    }
    Stretch& stretch = stretches.back();
    if (time > stretch.last) {
      stretch.last = time;
      channel.latest.clear();
    }
    if (lacks_price_or_symbol(trade)) {
      if (time == stretch.last && time > stretch.first) {
        channel.end_stretch();
        stretches.push_back({time, time});
      }
    } else if (time <= stretch.first) {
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

  std::map<StreamName, Breaks> breaks_;
  std::map<ChannelName, OpenChannel> channels_;
  std::deque<ChannelDay> days_;
  std::map<std::pair<std::string, std::int64_t>, CoveredListing> listings_;
  std::unordered_map<std::uint32_t, CoveredListing*> asked_;  // By instrument.
  bool has_incomplete_trades_ = false;
};

Coverage::Coverage() : state_(std::make_unique<State>()) {}
Coverage::Coverage(Coverage&& other) noexcept = default;
Coverage& Coverage::operator=(Coverage&& other) noexcept = default;
Coverage::~Coverage() = default;

void Coverage::learn(InputReader<Trade>& reader, const NameTable& names, Files files) {
  state_->learn(reader, names, files);
}

bool Coverage::covers(const Trade& trade, const NameTable& names) {
  return state_->covers(trade, names);
}

bool Coverage::covers_restatement(const Trade& trade, const NameTable& names) {
  return state_->covers_restatement(trade, names);
}

bool Coverage::has_incomplete_trades() const noexcept { return state_->has_incomplete_trades(); }

}  // namespace tapeline::feeds
