#pragma once

// DBN's metadata and records, laid out field by field.

#include <cstdint>
#include <string>
#include <vector>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::testing::dbn {

/// The first instant of 2024-07-02 in UTC.
inline constexpr std::uint64_t midnight = 1'719'878'400'000'000'000;
inline constexpr std::uint64_t unset = ~std::uint64_t{0};

inline std::string little(std::uint64_t value, std::size_t size) {
  std::string bytes(8, '\0');
  feeds::wire::put_little(bytes.data(), value);
  return bytes.substr(0, size);
}

inline std::string padded(std::string bytes, std::size_t size) {
  bytes.resize(size);
  return bytes;
}

struct Mapping {
  std::string input;
  std::string output;
  std::uint32_t start = 20240702;
  std::uint32_t end = 20240703;
};

struct Metadata {
  unsigned version = 3;
  std::vector<Mapping> mappings{{"BRK B", "5"}};
  unsigned input_symbology = 1;
  unsigned output_symbology = 0;
  unsigned schema = 4;
  bool ts_out = false;

  [[nodiscard]] std::string bytes() const {
    const std::size_t width = version == 1 ? 22 : 71;
    std::string rest = padded("XNYS.PILLAR", 16) + little(schema, 2) +
                       std::string(version == 1 ? 32 : 24, '\x7f') + little(input_symbology, 1) +
                       little(output_symbology, 1) + little(ts_out ? 1 : 0, 1) +
                       little(version == 1 ? 0 : width, 2);
    rest = padded(rest, 104) + little(1, 4) + padded("ASKED", width) + little(0, 4) + little(1, 4) +
           padded("NOT FOUND", width) + little(mappings.size(), 4);
    for (const Mapping& mapping : mappings) {
      rest += padded(mapping.input, width) + little(1, 4) + little(mapping.start, 4) +
              little(mapping.end, 4) + padded(mapping.output, width);
    }
    rest.resize(version == 3 ? (rest.size() + 7) / 8 * 8 : rest.size());
    return "DBN" + little(version, 1) + little(rest.size(), 4) + rest;
  }
};

struct Record {
  unsigned type = 0;
  std::size_t length = 48;
  unsigned publisher = 9;
  std::uint32_t id = 5;
  std::uint64_t ts_event = midnight + 1;
  std::uint64_t ts_recv = midnight + 2;
  std::int64_t price = 410'250'000'000;
  std::uint32_t size = 12;
  char action = 'T';
  char side = 'B';
  unsigned flags = 0x80;
  std::uint32_t sequence = 77;

  [[nodiscard]] std::string with(const std::string& body) const {
    return padded(little(length / 4, 1) + little(type, 1) + little(publisher, 2) + little(id, 4) +
                      little(ts_event, 8) + body,
                  length);
  }

  [[nodiscard]] std::string bytes() const {
    const std::string terms = little(static_cast<std::uint64_t>(price), 8) + little(size, 4);
    const std::string tail = little(ts_recv, 8) + little(1000, 4) + little(sequence, 4);
    return with(type == 0xA0 ? little(999, 8) + terms + little(flags, 2) + action + side + tail
                             : terms + action + side + little(flags, 2) + tail);
  }
};

inline std::string live_mapping(unsigned version, const std::string& input,
                                const std::string& output) {
  const Record record{
      .type = 0x16, .length = version == 1 ? 80U : 176U, .publisher = 0, .ts_event = unset};
  return record.with(version == 1 ? padded(input, 22) + output
                                  : "\xff" + padded(input, 71) + "\xff" + output);
}

}  // namespace tapeline::testing::dbn
