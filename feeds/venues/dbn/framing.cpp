#include "feeds/venues/dbn/framing.hpp"

#include <algorithm>

namespace tapeline::feeds::dbn {
namespace {

constexpr std::uint16_t most_publishers = 2048;

bool is_likely_time(std::uint64_t time) noexcept {
  constexpr std::uint64_t start_of_1990 = 631'152'000'000'000'000;
  constexpr std::uint64_t start_of_2100 = 4'102'444'800'000'000'000;
  return time == unset_time || (time >= start_of_1990 && time < start_of_2100);
}

bool has_likely_header(Record record) noexcept {
  const Type type = record.type();
  const bool from_gateway = type == Type::error || type == Type::mapping || type == Type::system;
  return (record.publisher() != 0 || from_gateway) && record.publisher() < most_publishers &&
         is_likely_time(record.ts_event());
}

bool is_one_of(char letter, std::string_view letters) noexcept {
  return letters.find(letter) != std::string_view::npos;
}

}  // namespace

Framing::Framing(Encoding encoding) noexcept : encoding_(encoding) {
  const unsigned version = encoding.version != 0 ? encoding.version : latest_version;
  for (std::size_t type = 0; type < usual_.size(); ++type) {
    if (const std::size_t size = size_of(static_cast<Type>(type), version)) {
      usual_[type] = static_cast<std::uint16_t>(size + (encoding.ts_out ? ts_out_size : 0));
    }
  }
}

Piece Framing::next(std::string_view bytes, bool ended) const noexcept {
  if (bytes.starts_with(magic)) {  // As a header, it would be of a type that does not exist.
    return {Piece::Kind::metadata};
  }
  if (bytes.size() < header_size) {
    return {};
  }
  const Record record{bytes};
  const std::size_t length = record.length();
  if (length < header_size) {
    return {Piece::Kind::damage, 1};
  }
  if (has_usual_length(record)) {
    return length <= bytes.size() ? Piece{Piece::Kind::record, length} : Piece{};
  }

  // It is of a new type, or has grown, or is damaged.
  if (!ended && bytes.size() < length + telling_size) {
    return {};
  }
  for (std::size_t inside = 1; inside < std::min(length, bytes.size()); ++inside) {
    if (looks_like_start(bytes.substr(inside))) {
      return {Piece::Kind::damage, inside};
    }
  }
  const bool is_likely = has_likely_header(record);
  if (length > bytes.size()) {
    return is_likely ? Piece{} : Piece{Piece::Kind::damage, 1};
  }
  // A wrong length leads into the middle of a record, where a size of 12 reads as a trade's header.
  const std::string_view rest = bytes.substr(length);
  const bool fits = rest.empty() || looks_like_start(rest) ||
                    (is_likely && (rest.size() < header_size || has_likely_header({rest})));
  return fits ? Piece{Piece::Kind::record, length} : Piece{Piece::Kind::damage, 1};
}

std::size_t Framing::search(std::string_view bytes, bool ended) const noexcept {
  std::size_t at = 0;
  while (can_tell(bytes.substr(at), ended) && !looks_like_start(bytes.substr(at))) {
    ++at;
  }
  return at;
}

bool Framing::has_usual_length(Record record) const noexcept {
  const std::size_t length = record.length();
  if (encoding_.version != 0) {
    return length != 0 && length == usual_[static_cast<std::size_t>(record.type())];
  }
  for (unsigned version = 1; version <= latest_version; ++version) {
    const std::size_t size = size_of(record.type(), version);
    if (size != 0 && (length == size || length == size + ts_out_size)) {
      return true;
    }
  }
  return false;
}

bool Framing::looks_like_start(std::string_view bytes) const noexcept {
  if (bytes.size() < header_size) {
    return false;
  }
  const Record record{bytes};
  if (bytes.starts_with(magic)) {
    const unsigned version = record.at<std::uint8_t>(magic.size());
    const bool names_dataset = bytes[8] >= 'A' && bytes[8] <= 'Z';
    return version >= 1 && version <= latest_version && names_dataset;
  }
  if (!has_usual_length(record) || !has_likely_header(record)) {
    return false;
  }
  const TradeLayout* const layout = trade_layout_of(record.type());
  return layout == nullptr ||
         (bytes.size() >= telling_size && is_one_of(bytes[layout->action], "TFACMRN") &&
          is_one_of(bytes[layout->side], "ABN") &&
          is_likely_time(record.at<std::uint64_t>(layout->ts_recv)));
}

}  // namespace tapeline::feeds::dbn
