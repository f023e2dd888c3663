#pragma once

// Every parser that Tapeline has of its own, behind one signature.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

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

/// Whatever format the bytes are of, compressed or not.
void parse_file(std::string_view bytes, Lines& records);
/// A byte for the feed, and then datagrams, each after two bytes of its size and its line.
void parse_datagrams(std::string_view bytes, Lines& records);
/// The same two, for a run that wants every kind of record.
void parse_quotes(std::string_view bytes, Lines& records);
void parse_orders(std::string_view bytes, Lines& records);
/// As a tape file, as a block's records, and as NATS messages with their checksums mended.
void parse_tape(std::string_view bytes, Lines& records);
void parse_expression(std::string_view bytes, Lines& records);
void parse_symbols(std::string_view bytes, Lines& records);
void parse_job(std::string_view bytes, Lines& records);
/// As an input, an output, and each kind of a flag's value.
void parse_argument(std::string_view bytes, Lines& records);

}  // namespace tapeline::fuzz
