#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tapeline::feeds {

enum class KeyType : std::uint8_t { integer, iso_time };

enum class KeyFault : std::uint8_t {
  none,
  malformed,
  overflow,
  no_such_time,
  too_precise,
};

struct ParsedKey {
  std::int64_t value = 0;
  KeyFault fault = KeyFault::none;
};

/// Decimal digits with an optional sign, over the whole range of int64.
[[nodiscard]] ParsedKey parse_integer(std::string_view text) noexcept;

/// Reads `YYYY-MM-DD[(T| )hh:mm[:ss[.fffffffff]][zone]]` as nanoseconds since 1970 UTC. The zone is
/// `Z`, `UTC`, `+hh`, `+hhmm` or `+hh:mm`; a time without one is UTC.
class IsoTimeParser {
 public:
  [[nodiscard]] ParsedKey parse(std::string_view text) noexcept;

 private:
  // Sorted rows share their minute, so the calendar is consulted only when it changes.
  std::array<char, 16> minute_text_ = {'1', '9', '7', '0', '-', '0', '1', '-',
                                       '0', '1', 'T', '0', '0', ':', '0', '0'};
  std::int64_t minute_seconds_ = 0;
};

/// What an input's first key shows about all of them.
struct KeyFormat {
  KeyType type = KeyType::integer;
  /// The nanoseconds in one unit of the key, if it is evidently a time. An integer is, when it
  /// would fall between 1985 and 2128 as seconds, milliseconds, microseconds or nanoseconds.
  std::optional<std::int64_t> tick{};
};

[[nodiscard]] KeyFormat key_format_of(std::string_view text) noexcept;

/// "integers", "epoch milliseconds", "ISO 8601 times" and so on.
[[nodiscard]] std::string_view describe(const KeyFormat& format) noexcept;

/// A key for a message. A time is shown in UTC.
[[nodiscard, gnu::cold]] std::string show_key(std::int64_t key, KeyType type);

/// Why `text` is not a key of that type, and the remedy.
[[nodiscard, gnu::cold]] std::string explain(KeyFault fault, KeyType type, std::string_view text);

/// Reads the keys of one input, which are all of one type.
class KeyParser {
 public:
  explicit KeyParser(KeyType type) noexcept : type_(type) {}

  [[nodiscard]] ParsedKey parse(std::string_view text) noexcept {
    return type_ == KeyType::integer ? parse_integer(text) : times_.parse(text);
  }
  [[nodiscard]] KeyType type() const noexcept { return type_; }

 private:
  KeyType type_;
  IsoTimeParser times_;
};

}  // namespace tapeline::feeds
