#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::feeds {

/// What only a venue knows about cutting one of its streams. There is one for each session that has
/// a name, or else for the whole stream. Any bytes must be safe, but no message is empty.
class Cutter {
 public:
  /// The venue's own number for a symbol.
  using Key = std::uint64_t;

  Cutter() = default;
  Cutter(const Cutter&) = delete;
  Cutter& operator=(const Cutter&) = delete;
  virtual ~Cutter() = default;

  /// Empty for a message that every symbol may need, such as a time.
  [[nodiscard]] virtual std::optional<Key> key_of(std::string_view message) const = 0;
  /// The symbol that a message gives its key, as a tape spells it. Empty if it has none, and it may
  /// be empty if that is no news.
  [[nodiscard]] virtual std::string symbol_in(std::string_view message) = 0;
  /// Those that the input's options name. Throws FeedError if a file is unusable.
  [[nodiscard]] virtual std::vector<std::pair<Key, std::string>> listed() const { return {}; }
  /// Whether it gives both sides of its symbol's top, and so ends the doubt after a gap.
  [[nodiscard]] virtual bool is_quote(std::string_view /*message*/) const { return false; }

  /// Each message about the cut's symbols, from the first.
  virtual void add(std::string_view message) = 0;
  /// As a FeedDecoder's.
  virtual void prefetch(std::span<const std::string_view> /*messages*/) const noexcept {}
  virtual void on_gap() {}
  virtual void on_session_start() {}

  /// Messages that bear no trade, and bring a new decoder to where those so far have left one.
  /// `last` is the stream's latest message, of any symbol, and their times are not after it.
  [[nodiscard]] virtual std::vector<std::string> restate(std::string_view last) const = 0;
  /// For a message that has yet to be added: one that has its effects but bears no trade. It is
  /// empty if the trade was all that it had.
  [[nodiscard]] virtual std::string without_trade(std::string_view message) const = 0;
};

}  // namespace tapeline::feeds
