#include "feeds/venues/pillar/venue_request.hpp"

#include "feeds/venues/pillar/symbol_file.hpp"

namespace tapeline::feeds {

std::optional<std::string> request_for_venue(const FeedOptions& options) {
  if (options.venue || !options.symbol_map ||
      pillar::market_of_file(pillar::read_symbol_file(*options.symbol_map)) !=
          pillar::Market::unknown) {
    return std::nullopt;
  }
  return "its symbol file does not say which market it is for, so after a late start the venue may "
         "be empty. "
         "Add ,venue=XNYS for NYSE, or the MIC of another market.";
}

}  // namespace tapeline::feeds
