#include "feeds/io/input/snapshot.hpp"

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/input/recovery_service.hpp"

namespace tapeline::feeds {

void Snapshot::add(std::string_view message) {
  // Nasdaq's whole book is a few million orders of 40 bytes.
  if (blocks_.size() > std::size_t{1} << 30U) {
    throw ServiceFault::sent("a snapshot of over 1 GiB");
  }
  wire::append_little<std::uint16_t>(blocks_, message.size());
  blocks_.append(message);
}

std::string_view Snapshot::take_block(std::string_view& blocks) noexcept {
  const std::string_view message = blocks.substr(2, wire::little<std::uint16_t>(blocks, 0));
  blocks.remove_prefix(2 + message.size());
  return message;
}

bool Snapshot::is_followed_by(std::uint64_t sequence, std::string_view message) const {
  if (symbol_of == nullptr) {
    return newest_next != 0 && sequence >= newest_next;
  }
  // The book of a symbol that the snapshot lacks has had the message already.
  const std::optional<std::uint32_t> symbol = symbol_of(message);
  const auto next = symbol ? next_by_symbol.find(*symbol) : next_by_symbol.end();
  return next != next_by_symbol.end() && sequence >= next->second;
}

}  // namespace tapeline::feeds
