#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <tapeline/feeds/detail/text/header.hpp>
#include <tapeline/feeds/detail/text/key_agreement.hpp>
#include <tapeline/feeds/detail/text/key_parser.hpp>

namespace tapeline::feeds {

/// What the inputs of one merge must agree on: their columns and their kind of key.
///
/// Threads: adopt() comes before any thread starts. Inputs then join from their own threads, once
/// each, because a pipe's first row may come at any time.
class Schema {
 public:
  /// Without a `key`, it is the evident time column.
  explicit Schema(std::optional<std::string> key = {}) : wanted_key_(std::move(key)) {}

  /// Makes these the columns of the output, and finds the key among them.
  void adopt(const Header& first);
  [[nodiscard]] bool adopted() const noexcept { return !header_.names.empty(); }
  [[nodiscard]] const Header& header() const noexcept { return header_; }
  [[nodiscard]] std::size_t key_column() const noexcept { return key_column_; }

  /// Takes an input's first row, in the output's column order. Throws if its key is only half of
  /// a time, or cannot be compared with the other inputs'.
  void join(std::string_view input, std::uint64_t line, std::span<const std::string_view> values);
  /// Empty until an input has joined.
  [[nodiscard]] std::optional<KeyFormat> key_format() const;
  /// A warning, if the keys of the inputs that have joined may not be comparable.
  [[nodiscard]] std::optional<std::string> doubt() const;

 private:
  std::optional<std::string> wanted_key_;
  Header header_;
  std::size_t key_column_ = 0;

  mutable std::mutex mutex_;
  KeyAgreement keys_;
};

}  // namespace tapeline::feeds
