#include "feeds/io/input/catalogue.hpp"

#include <algorithm>
#include <iterator>

#include "feeds/io/input/own_protocol.hpp"

namespace tapeline::feeds {
namespace {

template <class Entry>
const Entry* entry_for(std::string_view feed, const std::vector<const Entry*>& entries) noexcept {
  const auto found = std::ranges::find(entries, feed, &Entry::feed);
  return found == entries.end() ? nullptr : *found;
}

template <class Entry>
void add_once(std::vector<Entry>& entries, Entry entry) {
  if (std::ranges::find(entries, entry) == entries.end()) {
    entries.push_back(entry);
  }
}

Catalogue catalogue_of(const std::vector<Venue>& venues) {
  Catalogue all;
  for (const Venue& venue : venues) {
    for (const Protocol* const protocol : venue.protocols) {
      all.protocols.push_back(protocol);
      add_once(all.transports, protocol->transport);
      add_once(all.feeds, protocol->feed);
    }
    for (const FileFormat* const file : venue.files) {
      all.files.push_back(file);
      add_once(all.feeds, file->feed);
    }
    for (const LookAlike* const look_alike : venue.look_alikes) {
      all.look_alikes.push_back(look_alike);
      add_once(all.transports, look_alike->transport);
    }
    std::ranges::copy(venue.sale_rules, std::back_inserter(all.sale_rules));
  }
  all.sale_rules.push_back(&consolidated_sale_rules);
  // A MoldUDP64 header has no fixed bytes, so other packets can pass for one.
  std::ranges::stable_partition(
      all.transports, [](const Transport* transport) { return transport != &mold_udp64; });
  return all;
}

}  // namespace

const Protocol* Catalogue::protocol_of(std::string_view feed) const noexcept {
  return entry_for(feed, protocols);
}

const FileFormat* Catalogue::file_of(std::string_view feed) const noexcept {
  return entry_for(feed, files);
}

const Catalogue& catalogue() {
  static const Catalogue all = catalogue_of(built_in_venues());
  return all;
}

const Protocol* protocol_named_by(const FeedOptions& options) {
  const Catalogue& all = catalogue();
  return options.feed ? all.protocol_of(*options.feed) : options.own_protocol.get();
}

}  // namespace tapeline::feeds
