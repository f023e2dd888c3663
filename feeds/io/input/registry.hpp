#pragma once

// Every format that can be read. A new venue is one line here, and its word in `Feed`.

#include <algorithm>
#include <array>

#include "feeds/io/input/file_format.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// Those whose packets are hardest to mistake come first.
inline constexpr std::array transports{&iex_transport, &pillar_transport, &mold_udp64};

inline constexpr std::array protocols{
    &pillar_protocol, &itch_protocol, &phlx_trade_protocol, &phlx_topo_protocol, &iex_protocol,
};

inline constexpr std::array look_alikes{
    &nasdaq_night_feeds, &options_depth_2_1, &options_depth_1_5, &options_spread_feed,
    &options_top_2_2,    &options_itto,      &nyse_options,      &nyse_open_book,
};

inline constexpr std::array file_formats{&tape_file, &dbn_file, &itch_file};

/// The entry for a feed in one of these lists, or null.
template <class Entry, std::size_t size>
[[nodiscard]] const Entry* entry_for(Feed feed, const std::array<const Entry*, size>& entries) {
  const auto found = std::ranges::find(entries, feed, &Entry::feed);
  return found == entries.end() ? nullptr : *found;
}

/// The protocol that an input was said to be in, or null.
[[nodiscard]] inline const Protocol* protocol_named_by(const FeedOptions& options) {
  return options.feed ? entry_for(*options.feed, protocols) : options.own_protocol;
}

}  // namespace tapeline::feeds
