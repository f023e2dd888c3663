#include "feeds/wire/streams/feed_candidates.hpp"

#include <bit>
#include <cstddef>
#include <stdexcept>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {
namespace {

/// Throws std::length_error if there are more than a set has bits for.
std::uint32_t every_feed() {
  const std::size_t count = catalogue().protocols.size() + catalogue().look_alikes.size();
  if (count > 32) {
    throw std::length_error("FeedCandidates::Set is too narrow for the catalogue");
  }
  return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
}

auto visit_feed(std::size_t place, const auto& visit) {
  const Catalogue& all = catalogue();
  return place < all.protocols.size() ? visit(*all.protocols[place])
                                      : visit(*all.look_alikes[place - all.protocols.size()]);
}

std::size_t first_place(std::uint32_t set) noexcept {
  return static_cast<std::size_t>(std::countr_zero(set));
}

std::uint32_t feeds_where(std::uint32_t among, const auto& holds) {
  std::uint32_t set = 0;
  for (; among != 0; among &= among - 1) {
    const std::size_t place = first_place(among);
    set |= visit_feed(place, holds) ? 1U << place : 0U;
  }
  return set;
}

std::uint32_t protocols_where(const auto& holds) {
  const std::vector<const Protocol*>& protocols = catalogue().protocols;
  std::uint32_t set = 0;
  for (std::size_t place = 0; place < protocols.size(); ++place) {
    set |= holds(protocols[place]) ? 1U << place : 0U;
  }
  return set;
}

bool is_version_of(const Protocol& protocol, const Protocol& named) noexcept {
  return !named.feed.empty() && protocol.feed.starts_with(named.feed) &&
         protocol.feed.substr(named.feed.size()).starts_with('-');
}

}  // namespace

FeedCandidates::FeedCandidates(const Transport& transport, const Protocol* named)
    : left_(feeds_where(every_feed(),
                        [&](const auto& feed) { return feed.transport == &transport; })),
      named_(protocols_where([&](const Protocol* protocol) { return protocol == named; })),
      readable_(named_ | protocols_where([&](const Protocol* protocol) {
                  return named == nullptr || is_version_of(*protocol, *named);
                })) {}

bool FeedCandidates::narrow(std::string_view message) {
  const Set knowing = feeds_where(left_, [&](const auto& feed) { return feed.knows(message); });
  left_ = knowing != 0 ? knowing : left_;
  return knowing != 0;
}

void FeedCandidates::break_tie(std::string_view message, std::optional<std::int64_t> received) {
  const Set timed = protocols_where([](const Protocol* one) { return one->is_timely != nullptr; });
  if (is_one() || (left_ & ~timed) != 0) {
    return;
  }
  if ((left_ & named_) != 0) {
    left_ = named_;
  } else if (received) {
    const Set timely = protocols_where(
        [&](const Protocol* one) { return has(one) && one->is_timely(message, *received); });
    left_ = std::has_single_bit(timely) ? timely : left_;
  }
}

bool FeedCandidates::is_one() const noexcept { return std::has_single_bit(left_); }

bool FeedCandidates::has(const Protocol* protocol) const noexcept {
  return (left_ & protocols_where([&](const Protocol* one) { return one == protocol; })) != 0;
}

const Protocol* FeedCandidates::presumed() const noexcept {
  const Set readable = (left_ & named_) != 0 ? named_ : left_ & readable_;
  return std::has_single_bit(readable) ? catalogue().protocols[first_place(readable)] : nullptr;
}

bool FeedCandidates::would_print(std::string_view message) const {
  const Set printing = protocols_where([&](const Protocol* protocol) {
    return protocol->takes_for_trade != nullptr && protocol->takes_for_trade(message);
  });
  return (printing & left_ & readable_) != 0;
}

std::string FeedCandidates::names() const {
  std::string text;
  for (Set rest = left_; rest != 0; rest &= rest - 1) {
    text += text.empty() ? "" : " or ";
    text += visit_feed(first_place(rest), [](const auto& feed) { return feed.name; });
  }
  return text;
}

std::string FeedCandidates::advice() const {
  const std::size_t place = first_place(left_);
  const std::vector<const Protocol*>& protocols = catalogue().protocols;
  if (place >= protocols.size()) {
    return std::string(catalogue().look_alikes[place - protocols.size()]->advice);
  }
  std::string text;
  for (const Protocol* const protocol : protocols) {
    if (has(protocol)) {
      text += fmt::format("{}To read it as {}, give ,feed={}.", text.empty() ? "" : " ",
                          protocol->name, protocol->feed);
    }
  }
  return text;
}

}  // namespace tapeline::feeds
