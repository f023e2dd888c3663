#include "feeds/venues/itch/symbol_directory.hpp"

#include <array>

namespace tapeline::feeds::itch {
namespace {

constexpr std::size_t width = 8;

std::string_view symbol_in(const char* field) noexcept {
  return wire::text({field, width}, 0, width);
}

}  // namespace

void SymbolDirectory::identify(Trade& trade, std::uint16_t locate, const char* field,
                               FeedStream stream) {
  if (field != nullptr && locate == 0 && !symbol_in(field).empty()) {
    trade.instrument = stream.instrument(venue_, symbol_in(field));
    return;
  }
  if (field != nullptr) {
    learn(locate, field);
  } else if (locate >= spellings_.size()) {
    make_room(locate);
  }
  const bool is_named = spellings_[locate] != 0;
  std::uint32_t& instrument = instruments_[locate];
  if (instrument == not_interned) {
    std::array<char, width> spelling{};
    wire::put_little(spelling.data(), spellings_[locate]);
    instrument = is_named ? stream.instrument(venue_, symbol_in(spelling.data()))
                          : stream.unnamed(venue_, locate);
  }
  trade.instrument = instrument;
  trade.set(TradeFlag::no_symbol, !is_named);
}

void SymbolDirectory::make_room(std::uint16_t locate) {
  spellings_.resize(std::size_t{locate} + 1);
  instruments_.resize(spellings_.size(), not_interned);
}

void SymbolDirectory::rename(std::uint16_t locate, const char* field) {
  // Locate 0 stands for no stock in particular.
  if (locate != 0 && !symbol_in(field).empty()) {
    spellings_[locate] = wire::little<std::uint64_t>(field);
    instruments_[locate] = not_interned;
  }
}

}  // namespace tapeline::feeds::itch
