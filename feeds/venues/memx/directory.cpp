#include "feeds/venues/memx/directory.hpp"

#include <algorithm>

#include <tapeline/core/names.hpp>

#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {

Spelling spelling_in(std::string_view directory_message) noexcept {
  // Text may be padded with nulls or spaces, which must not pass for a change of symbol.
  constexpr std::size_t width = Spelling().size() / 2;
  Spelling spelling{};
  wire::text(directory_message, security_end, width).copy(spelling.data(), width);
  wire::text(directory_message, security_end + width, width).copy(&spelling[width], width);
  return spelling;
}

std::string symbol_spelled(const Spelling& spelling) {
  const std::string_view both(spelling.data(), spelling.size());
  const std::size_t width = both.size() / 2;
  std::string symbol(wire::text(both, 0, width));
  if (const std::string_view suffix = wire::text(both, width, width);
      !symbol.empty() && !suffix.empty()) {
    symbol.append(1, ' ').append(suffix);
  }
  return symbol;
}

void Directory::learn(std::string_view message) {
  const Spelling spelling = spelling_in(message);
  Entry& entry = entry_of(security_of(message));
  if (spelling[0] != '\0' && spelling != entry.spelling) {
    entry = {spelling};
  }
}

std::uint64_t Directory::lasting_key_of(std::uint16_t security) const noexcept {
  return is_named(security) ? static_cast<std::uint64_t>(
                                  hash_of({entries_[security].spelling.data(), Spelling().size()}))
                            : security;
}

Directory::Entry& Directory::entry_of(std::uint16_t security) {
  entries_.resize(std::max(entries_.size(), std::size_t{security} + 1));
  return entries_[security];
}

std::uint32_t Directory::intern(std::uint16_t security) {
  constexpr std::string_view venue = "MEMX";
  Entry& entry = entry_of(security);
  return entry.instrument.emplace(is_named(security)
                                      ? stream_.share(venue, symbol_spelled(entry.spelling))
                                      : stream_.unnamed(venue, security));
}

}  // namespace tapeline::feeds::memx
