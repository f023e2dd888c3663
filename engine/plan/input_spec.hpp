#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/engine/quantities.hpp>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/live_input.hpp"
#include "feeds/io/values/zone.hpp"
#include "feeds/outputs/nats/options.hpp"
#include "feeds/outputs/shm/shared_tape_input.hpp"
#include "feeds/text/table/table_options.hpp"
#include "feeds/wire/live/udp_feed.hpp"

namespace tapeline::engine {

struct InputSpec {
  std::string path;
  std::optional<std::string> alias{};  ///< name=.
  bool from_pattern = false;
  std::size_t file_number = 0;          ///< What {n} in that pattern stands for, or 0.
  std::optional<std::uint64_t> size{};  ///< Empty for a pipe.
  feeds::TableOptions table{};
  feeds::FeedOptions feed{};
  /// One of its options that only a text table has a use for, as it was written.
  std::optional<std::string> text_option{};
  std::optional<std::string> encoding{};
  std::optional<KeySpan> reorder{};
  std::size_t argument = 0;  ///< Which of the job's inputs named it.
  bool has_error_port = false;
  /// Captures are read together only with others of the same number.
  std::size_t joins = 0;

  std::optional<feeds::UdpFeedOptions> udp{};
  std::optional<feeds::SharedTapeOptions> shm{};
  std::optional<feeds::nats::ReaderOptions> nats{};
  /// In messages, the ledger and the source column.
  [[nodiscard]] std::string name() const;
  /// It is the tape of another run.
  [[nodiscard]] bool is_published() const noexcept { return shm || nats; }
  [[nodiscard]] bool is_live() const noexcept { return udp || is_published(); }
};

/// The inputs that one argument names. A pattern gives its matches in byte order.
/// Throws UsageError, or feeds::FeedError if a pattern matches nothing.
[[nodiscard]] std::vector<InputSpec> parse_input(const std::string& argument,
                                                 const JobSettings& job);

[[nodiscard]] feeds::Zone parse_zone(std::string_view flag, std::string_view text);

}  // namespace tapeline::engine
