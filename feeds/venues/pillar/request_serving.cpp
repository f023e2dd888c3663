// Answers as NYSE's request server does, for rehearsals. It takes any SourceID, and has no quotas.

#include <algorithm>
#include <array>

#include "feeds/venues/pillar/requests.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds::pillar {
namespace {

using Packet = std::vector<std::string>;

constexpr std::size_t most_in_packet = 255;
constexpr std::size_t room_in_packet = largest_packet - packet_header_size;

/// `channel` is a ProductID and a ChannelID. A capture that lacks its reset is taken for any.
ServedStream* stream_for(std::string_view channel, bool wants_image, const Caller& caller) {
  ServedStream* unnamed = nullptr;
  for (ServedStream* const stream : caller.streams) {
    if ((stream->image != nullptr) != wants_image) {
      continue;
    }
    if (stream->reset.size() < 14) {
      unnamed = stream;
    } else if (std::string_view(stream->reset).substr(12, 2) == channel) {
      return stream;
    }
  }
  return unnamed;
}

/// Returns whether it had any of the range.
bool retransmit(ServedStream& stream, const Gap& range, std::string_view channel) {
  std::uint64_t first = range.first;
  while (first <= range.last) {
    const std::uint64_t left = range.last - first + 1;
    const auto messages = stream.read(first, std::min(left, most_in_packet), room_in_packet);
    if (messages.empty()) {
      std::string body;
      wire::append_little<std::uint32_t>(body, first);
      wire::append_little<std::uint32_t>(body, range.last);
      stream.send_to_group(
          packet_of(Flag::unavailable, first, stream.sent,
                    std::array{message_of(Type::unavailable, body.append(channel))}));
      break;
    }
    const bool is_only = first == range.first && messages.size() == left;
    stream.send_to_group(packet_of(is_only ? Flag::only_retransmission : Flag::retransmission,
                                   first, stream.sent, messages));
    first += messages.size();
  }
  return first > range.first;
}

/// The packets of each symbol, less their refresh headers. Mappings alone count as one symbol.
std::vector<std::vector<Packet>> packed(const ServedStream& stream, std::uint32_t only,
                                        bool wants_books) {
  constexpr std::size_t room = room_in_packet - 16;
  std::vector<std::vector<Packet>> symbols;
  std::size_t size = 0;
  for (std::string& message : stream.image->messages()) {
    const bool is_mapping = Message{message}.type() == Type::mapping;
    if ((only != 0 && symbol_of(message) != only) || (!wants_books && !is_mapping)) {
      continue;
    }
    if (symbols.empty() || (wants_books && is_mapping)) {
      symbols.emplace_back();
    }
    if (symbols.back().empty() || size + message.size() > room) {
      symbols.back().emplace_back();
      size = 0;
    }
    size += message.size();
    symbols.back().back().push_back(std::move(message));
  }
  return symbols;
}

Flag flag_of(std::size_t place, std::size_t count) noexcept {
  if (place + 1 == count) {
    return Flag::refresh_end;
  }
  return place == 0 ? Flag::refresh_start : Flag::refresh_middle;
}

std::string refresh_header(std::size_t part, std::size_t parts, std::uint64_t last) {
  std::string body;
  wire::append_little<std::uint16_t>(body, part + 1);
  wire::append_little<std::uint16_t>(body, parts);
  if (part == 0) {
    wire::append_little<std::uint32_t>(body, last);
    wire::append_little<std::uint32_t>(body, 0);  // The image keeps no SymbolSeqNum.
  }
  return message_of(Type::refresh_header, body);
}

void refresh(ServedStream& stream, std::uint32_t only, bool wants_books) {
  std::vector<std::vector<Packet>> symbols = packed(stream, only, wants_books);
  for (std::size_t symbol = 0; symbol < symbols.size(); ++symbol) {
    const std::size_t parts = symbols[symbol].size();
    for (std::size_t part = 0; part < parts; ++part) {
      Packet& packet = symbols[symbol][part];
      Flag flag = wants_books && only == 0 ? flag_of(symbol, symbols.size()) : flag_of(part, parts);
      flag = only != 0 && parts == 1 ? Flag::only_refresh : flag;
      if (wants_books) {
        packet.insert(packet.begin(), refresh_header(part, parts, stream.image_next - 1));
      }
      stream.send_to_group(packet_of(flag, stream.group_sequence, stream.sent, packet));
      stream.group_sequence += packet.size();
    }
  }
}

/// Returns its status. `asker` is a SourceID, a ProductID and a ChannelID.
char carry_out(const Message& request, std::string_view asker, Caller& caller) {
  const bool is_range = request.type() == Type::retransmission_request;
  const std::string_view channel = asker.substr(source_id_size);
  ServedStream* const stream = stream_for(channel, !is_range, caller);
  if (stream == nullptr) {
    return '7';
  }
  if (!is_range) {
    refresh(*stream, request.at(4), request.type() == Type::refresh_request);
    caller.is_answered = true;
    return '0';
  }
  const Gap range{request.at(4), request.at(8)};
  if (range.last - range.first >= most_per_request) {
    return '3';
  }
  caller.is_answered = retransmit(*stream, range, channel);
  return '0';
}

void respond(const Message& request, std::uint64_t sequence, Caller& caller) {
  const Type type = request.type();
  const bool is_range = type == Type::retransmission_request;
  const std::size_t asker_at = is_range ? 12 : 8;
  constexpr std::size_t asker_size = source_id_size + 2;
  std::string body;
  wire::append_little<std::uint32_t>(body, sequence);
  if ((is_range || type == Type::refresh_request || type == Type::mapping_request) &&
      request.bytes.size() >= asker_at + asker_size) {
    const std::string_view asker = request.bytes.substr(asker_at, asker_size);
    wire::append_padded(body, is_range ? request.bytes.substr(4) : std::string_view(), 8, '\0');
    body.append(asker).push_back(carry_out(request, asker, caller));
  } else {
    body.append(8 + asker_size, '\0').push_back('9');
  }
  caller.send(packet_of(Flag::original, sequence, caller.streams.back()->sent,
                        std::array{message_of(Type::request_response, body)}));
}

}  // namespace

std::size_t serve_request(std::string_view bytes, Caller& caller) {
  Frame frame;
  if (bytes.size() < packet_header_size || static_cast<Flag>(bytes[2]) != Flag::original) {
    return 0;
  }
  const std::string_view packet = bytes.substr(0, wire::little<std::uint16_t>(bytes, 0));
  if (!pillar_transport.split(packet, frame).empty()) {
    return 0;
  }
  for (const std::string_view message : frame.messages) {
    if (Message{message}.type() != Type::heartbeat_response) {
      respond({message}, frame.sequence, caller);
    }
  }
  return packet.size();
}

}  // namespace tapeline::feeds::pillar
