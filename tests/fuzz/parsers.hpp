#pragma once

// Every parser that Tapeline has of its own, behind one signature.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::fuzz {

using Lines = std::vector<std::string>;

struct Parser {
  /// Also that of its folder in samples/.
  std::string_view name;
  /// Adds the records that any bytes at all give, as text. It throws only what a user is shown.
  void (*parse)(std::string_view bytes, Lines& records);
  /// If its input is cut short, it gives the start of the same records.
  bool gives_a_prefix = false;

  /// Swallows the errors that are meant for users, unless one has no words.
  [[nodiscard]] Lines operator()(std::string_view bytes) const;

  friend void PrintTo(const Parser& parser, std::ostream* out) { *out << parser.name; }
};

[[nodiscard]] const std::vector<Parser>& parsers();

/// Calls `take` with each piece and the top bit of its two-byte size.
void for_each_piece(std::string_view bytes, const auto& take) {
  while (bytes.size() >= 2) {
    const unsigned word = feeds::wire::little<std::uint16_t>(bytes, 0);
    const std::string_view piece = bytes.substr(2, word & 0x7fffU);
    const std::vector<char> exact(piece.begin(), piece.end());
    take(std::string_view(exact.data(), exact.size()), word >> 15U);
    bytes.remove_prefix(2 + piece.size());
  }
}

/// Whatever format the bytes are of, compressed or not.
void parse_file(std::string_view bytes, Lines& records);
/// A byte for the feed, and then datagrams, each after two bytes of its size and its line.
void parse_datagrams(std::string_view bytes, Lines& records);
/// The same two, for a run that wants every kind of record.
void parse_quotes(std::string_view bytes, Lines& records);
void parse_orders(std::string_view bytes, Lines& records);
/// A byte for the feed, and then what its snapshot server sends. A group's datagrams are pieces.
void parse_snapshot(std::string_view bytes, Lines& records);
/// What IEX's gap fill and NYSE's request server send by TCP.
void parse_gap_fill(std::string_view bytes, Lines& records);
void parse_responses(std::string_view bytes, Lines& records);
/// A byte for the feed, and then pieces: its messages, and with the top bit, requests for them.
void parse_requests(std::string_view bytes, Lines& records);
void parse_login_file(std::string_view bytes, Lines& records);
/// As a tape file, as a block's records, and as NATS messages with their checksums mended.
void parse_tape(std::string_view bytes, Lines& records);
void parse_expression(std::string_view bytes, Lines& records);
void parse_symbols(std::string_view bytes, Lines& records);
void parse_job(std::string_view bytes, Lines& records);
/// As an input, an output, and each kind of a flag's value.
void parse_argument(std::string_view bytes, Lines& records);

}  // namespace tapeline::fuzz
