#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/input/findings.hpp"
#include "feeds/io/input/recordings.hpp"
#include "feeds/io/input/relayed_losses.hpp"
#include "feeds/io/values/zone.hpp"

namespace tapeline::feeds {

class OwnProtocol;

/// What the user has said about an input in an exchange's format.
struct FeedOptions {
  std::optional<std::string> feed{};
  std::optional<std::string> venue{};  ///< In place of any that the feed names.
  std::optional<std::chrono::sys_days> date{};
  std::optional<Zone> zone{};
  std::int64_t clock_offset = 0;    ///< Nanoseconds to add to its times.
  std::optional<Address> stream{};  ///< The only address to read, but for `line_b`.
  std::optional<Address> line_b{};  ///< It carries the same messages as `stream`.
  std::optional<std::string> symbol_map{};
  bool native_symbols = false;
  std::shared_ptr<const OwnProtocol> own_protocol{};  ///< In place of `feed`.

  /// The zone of times that name none: `zone`, or New York. Throws FeedError without tzdata.
  [[nodiscard]] Zone exchange_zone() const;
};

/// One input as its readers know it, and what they have to say about it.
///
/// Threads: its reader's, until the run has ended.
struct FeedInput {
  /// A `line` of 0 is unknown. `record` need not be text.
  using Reject =
      std::function<void(std::uint64_t line, std::string_view reason, std::string_view record)>;

  std::string name;
  std::uint32_t number = 0;
  FeedOptions options{};
  Findings findings{};
  Reject reject{};  ///< The error port, if there is one.
  RelayedLosses relayed{};
  Recordings recordings{};

  /// Those of its findings, and the missing ends of its recordings.
  [[nodiscard]] std::vector<Diagnostic> losses() const;
};

/// The name of a recording, with `{date}` as the trading date that it is now.
[[nodiscard]] std::string with_date(const std::string& name, const FeedOptions& options);

/// The one date in the name of a file, written YYYYMMDD, YYYY-MM-DD, MMDDYYYY, or SMMDDYY as in
/// Nasdaq's archive. Its directories are looked at if the name itself has none.
[[nodiscard]] std::optional<std::chrono::sys_days> date_in_name(std::string_view path);

}  // namespace tapeline::feeds
