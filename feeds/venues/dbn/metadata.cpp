#include "feeds/venues/dbn/metadata.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds::dbn {
namespace {

constexpr std::size_t version_part_size = 8;
constexpr std::size_t fixed_part_size = 104;
constexpr std::size_t version_1_symbol_width = 22;
constexpr std::uint8_t by_instrument_id = 0;

/// The name of a schema that is known to hold no trades. Empty for any other.
std::string_view name_if_tradeless(std::uint16_t schema) noexcept {
  constexpr std::array<std::string_view, 20> names{
      "",         "",         "",           "",           "",       "ohlcv-1s",  "ohlcv-1m",
      "ohlcv-1h", "ohlcv-1d", "definition", "statistics", "status", "imbalance", "ohlcv-eod",
      "",         "cbbo-1s",  "cbbo-1m",    "",           "bbo-1s", "bbo-1m"};
  return schema < names.size() ? names[schema] : "";
}

std::optional<std::uint32_t> as_id(std::string_view text) noexcept {
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  return error == std::errc{} && end == text.end() ? std::optional(id) : std::nullopt;
}

}  // namespace

std::size_t MetadataReader::read(std::string_view bytes) {
  std::size_t used = 0;
  while (!done()) {
    const std::size_t size = size_of_part();
    if (size > left_) {
      refuse("holds more than its length allows");
    }
    if (size > bytes.size() - used) {
      break;
    }
    left_ -= size;
    read_part(bytes.substr(used, size));
    used += size;
  }
  return used;
}

std::size_t MetadataReader::size_of_part() const noexcept {
  switch (part_) {
    case Part::version:
      return version_part_size;
    case Part::fixed:
      return fixed_part_size;
    case Part::list_size:
    case Part::mapping_count:
      return 4;
    case Part::listed_symbol:
      return symbol_width_;
    case Part::mapping:
      return symbol_width_ + 4;
    case Part::interval:
      return 8 + symbol_width_;
    case Part::padding:
      break;
  }
  return 1;
}

void MetadataReader::read_part(std::string_view bytes) {
  switch (part_) {
    case Part::version:
      read_version(bytes);
      part_ = Part::fixed;
      break;
    case Part::fixed:
      read_fixed(bytes);
      part_ = Part::list_size;
      break;
    case Part::list_size:
      --lists_left_;
      items_left_ = wire::little<std::uint32_t>(bytes, 0);
      part_ = next_in_lists();
      break;
    case Part::listed_symbol:
      --items_left_;
      part_ = next_in_lists();
      break;
    case Part::mapping_count:
      mappings_left_ = wire::little<std::uint32_t>(bytes, 0);
      part_ = next_in_mappings();
      break;
    case Part::mapping:
      --mappings_left_;
      mapped_ = wire::text(bytes, 0, symbol_width_);
      items_left_ = wire::little<std::uint32_t>(bytes, symbol_width_);
      part_ = next_in_mappings();
      break;
    case Part::interval:
      --items_left_;
      read_interval(bytes);
      part_ = next_in_mappings();
      break;
    case Part::padding:
      if (bytes.front() != '\0') {  // Or a wrong length would swallow records unseen.
        refuse("ends before its length says");
      }
      break;
  }
}

void MetadataReader::read_version(std::string_view bytes) {
  encoding_.version = wire::little<std::uint8_t>(bytes, magic.size());
  if (encoding_.version == 0 || encoding_.version > latest_version) {
    throw FeedError(input_->name, at_byte(offset_),
                    fmt::format("this is DBN version {}, and only versions 1 to {} can be read. "
                                "Get the data in one of those, or use a later release of Tapeline.",
                                encoding_.version, latest_version));
  }
  left_ = wire::little<std::uint32_t>(bytes, 4);
  if (left_ > longest) {
    refuse(fmt::format("claims {} bytes, and the limit is {}", left_, longest));
  }
}

void MetadataReader::read_fixed(std::string_view bytes) {
  // Offsets are from the start of the metadata. Version 1 has a count of records at 50.
  const auto at = [](std::size_t offset) { return offset - version_part_size; };
  const std::size_t symbologies = at(encoding_.version == 1 ? 58 : 50);
  maps_from_ids_ = wire::little<std::uint8_t>(bytes, symbologies) == by_instrument_id;
  maps_to_ids_ = wire::little<std::uint8_t>(bytes, symbologies + 1) == by_instrument_id;
  encoding_.ts_out = bytes[symbologies + 2] != 0;
  constexpr std::uint64_t one_day = std::uint64_t{86'400} * 1'000'000'000;
  encoding_.starts_at_midnight = wire::little<std::uint64_t>(bytes, at(26)) % one_day == 0;
  symbol_width_ =
      encoding_.version == 1 ? version_1_symbol_width : wire::little<std::uint16_t>(bytes, at(53));
  if (symbol_width_ == 0) {
    refuse("leaves no room for symbols");
  }
  if (wire::little<std::uint32_t>(bytes, at(108)) != 0) {
    refuse("defines a schema of its own");
  }
  const std::string_view schema = name_if_tradeless(wire::little<std::uint16_t>(bytes, at(24)));
  if (!schema.empty() && (!wants_quotes_ || schema.find("bbo") == std::string_view::npos)) {
    input_->findings.note(
        fmt::format("its schema is {}, which holds no trades. Ask Databento for trades, tbbo, "
                    "mbp-1, mbp-10, mbo, tcbbo or cmbp-1.",
                    schema));
  }
}

void MetadataReader::read_interval(std::string_view bytes) {
  if (maps_from_ids_ == maps_to_ids_) {  // From an id to an id names nothing.
    return;
  }
  const std::string_view output = wire::text(bytes, 8, symbol_width_);
  const std::string_view symbol = maps_to_ids_ ? mapped_ : output;
  const std::optional<std::uint32_t> id = as_id(maps_to_ids_ ? output : mapped_);
  if (id && !symbol.empty()) {  // The output is empty for dates on which it did not resolve.
    symbols_.add(*id, wire::little<std::uint32_t>(bytes, 0), wire::little<std::uint32_t>(bytes, 4),
                 symbol);
  }
}

MetadataReader::Part MetadataReader::next_in_lists() const noexcept {
  if (items_left_ > 0) {
    return Part::listed_symbol;
  }
  return lists_left_ > 0 ? Part::list_size : Part::mapping_count;
}

MetadataReader::Part MetadataReader::next_in_mappings() const noexcept {
  if (items_left_ > 0) {
    return Part::interval;
  }
  return mappings_left_ > 0 ? Part::mapping : Part::padding;
}

void MetadataReader::refuse(std::string_view fault) const {
  throw FeedError(input_->name, at_byte(offset_),
                  fmt::format("the DBN metadata {}. The file is damaged; get it again.", fault));
}

}  // namespace tapeline::feeds::dbn
