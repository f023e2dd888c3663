// Picks a refresh of every symbol out of a refresh group, where other clients' answers come too.

#include <algorithm>

#include "feeds/venues/pillar/requests.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds::pillar {
namespace {

constexpr std::size_t short_refresh_header = 8;
constexpr std::size_t full_refresh_header = 16;

/// Every packet of the first symbol is flagged as the start, and every packet of the last as the
/// end. Mappings alone have no refresh headers, and their flags go by the packet.
class RefreshReader {
 public:
  explicit RefreshReader(bool wants_books) noexcept : wants_books_(wants_books) {}

  /// Returns whether the packet is part of the answer.
  bool take(Flag flag, const Frame& frame) {
    if (snapshot_ && frame.sequence != after_last_ && frame.sequence != last_ + 1) {
      throw ServiceFault(
          "a packet of its refresh was lost. Raise socket_buffer=, or check the network.");
    }
    // The documents do not say whether the group's numbers count messages or packets.
    last_ = frame.sequence;
    after_last_ = frame.sequence + frame.messages.size();
    const Message first{frame.messages.front()};
    const bool has_header = first.type() == Type::refresh_header;
    if (flag == Flag::only_refresh || has_header != wants_books_) {
      return false;
    }
    if (has_header && first.bytes.size() < short_refresh_header) {
      throw ServiceFault::sent("a refresh header that is too short");
    }
    const unsigned part = has_header ? first.at<std::uint16_t>(4) : 1;
    const unsigned parts = has_header ? first.at<std::uint16_t>(6) : 1;
    if (!follows(flag, part)) {
      return false;
    }
    add(frame, has_header && part == 1);
    flag_ = flag;
    next_part_ = part < parts ? part + 1 : 1;
    return true;
  }

  [[nodiscard]] std::optional<Snapshot> result() {
    return flag_ == Flag::refresh_end && next_part_ == 1 ? std::move(snapshot_) : std::nullopt;
  }

 private:
  /// Starts the snapshot or drops it, as the packet shows. Returns whether it has one.
  bool follows(Flag flag, unsigned part) {
    if (part == 1 && (flag == Flag::refresh_start || (flag == Flag::refresh_end && !snapshot_))) {
      // An end alone is a whole answer, unless its middle has been seen.
      const bool is_tail = std::exchange(has_missed_start_, false) && flag == Flag::refresh_end;
      snapshot_ = is_tail ? std::nullopt : std::optional(Snapshot());
    } else if (!snapshot_ || part != next_part_ || (part > 1 && flag != flag_)) {
      // Flags that change within a symbol are of a request for that symbol alone.
      snapshot_.reset();
      has_missed_start_ = flag != Flag::refresh_end;
    }
    return snapshot_.has_value();
  }

  void add(const Frame& frame, bool opens_symbol) {
    const std::span rest(frame.messages);
    if (opens_symbol) {
      open_symbol(rest);
    }
    for (const std::string_view bytes : rest.subspan(opens_symbol ? 2 : 0)) {
      const Type type = Message{bytes}.type();
      if (bytes.size() < least_size_for_books(type)) {
        throw ServiceFault::sent("a message that is too short for its type");
      }
      if (wants_books_ ? symbol_of(bytes) == symbol_ : type == Type::mapping) {
        snapshot_->add(bytes);
      }
    }
  }

  void open_symbol(std::span<const std::string_view> messages) {
    if (messages.size() < 2 || messages[0].size() < full_refresh_header ||
        Message{messages[1]}.type() != Type::mapping ||
        messages[1].size() < least_size_for_books(Type::mapping)) {
      throw ServiceFault::sent("a refresh that does not begin with a number and a mapping");
    }
    Snapshot& snapshot = *snapshot_;
    symbol_ = Message{messages[1]}.at(4);
    const std::uint64_t next = std::uint64_t{Message{messages[0]}.at(8)} + 1;
    snapshot.oldest_next =
        snapshot.symbol_of != nullptr ? std::min(snapshot.oldest_next, next) : next;
    snapshot.newest_next = std::max(snapshot.newest_next, next);
    snapshot.next_by_symbol[symbol_] = next;
    snapshot.symbol_of = symbol_of;
    snapshot.add(messages[1]);
    // A refresh that was asked for has no symbol clear of its own.
    std::string clear(8, '\0');
    wire::append_little<std::uint32_t>(clear, symbol_);
    wire::append_little<std::uint32_t>(clear, 0);
    snapshot.add(message_of(Type::symbol_clear, clear));
  }

  bool wants_books_;
  std::optional<Snapshot> snapshot_;
  bool has_missed_start_ = false;
  std::uint64_t last_ = 0;
  std::uint64_t after_last_ = 0;
  Flag flag_ = Flag::refresh_start;
  unsigned next_part_ = 1;
  std::uint32_t symbol_ = 0;
};

}  // namespace

std::optional<std::uint32_t> symbol_of(std::string_view message) {
  const Type type = message.size() < message_header_size ? Type::reset : Message{message}.type();
  if (least_size_for_books(type) == 0) {
    return std::nullopt;
  }
  const std::size_t later = takes_second_from_clock(type) ? 8 : 12;
  const std::size_t offset = type == Type::mapping ? 4 : later;
  return message.size() >= offset + 4 ? std::optional(Message{message}.at(offset)) : std::nullopt;
}

Snapshot read_refresh(AnswerGroup& group, const ServiceRequest& request) {
  RefreshReader reader(request.kind == ServiceRequest::Kind::snapshot);
  for (Frame frame;;) {
    const std::string_view datagram = group.next_datagram();
    if (!pillar_transport.split(datagram, frame).empty() || frame.kind != Frame::Kind::aside ||
        frame.messages.empty() || !reader.take(static_cast<Flag>(datagram[2]), frame)) {
      continue;
    }
    group.renew();
    if (std::optional<Snapshot> snapshot = reader.result()) {
      return std::move(*snapshot);
    }
  }
}

}  // namespace tapeline::feeds::pillar
