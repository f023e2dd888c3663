#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/inputs/input_format.hpp"
#include "engine/plan/plan.hpp"
#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/bytes/peeked_stream.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::engine {

/// One input, open at its start, and the blocks that its records borrow.
class OpenInput {
 public:
  /// The plan and the count must outlive it.
  OpenInput(const Plan& plan, std::size_t input, std::atomic<std::uint64_t>& bytes_read);

  /// Reads until its format is known, and for a table, its first rows. It never waits.
  feeds::Flow read_head();
  /// For a pipe that has said too little to be recognised, and can be waited for no longer.
  void assume_table();

  [[nodiscard]] bool is_recognised() const noexcept { return format_.has_value(); }
  /// What to wait on after Flow::wait.
  [[nodiscard]] int descriptor() const noexcept;

  /// The rest is for an input that is recognised.
  [[nodiscard]] const feeds::InputFormat& format() const noexcept { return *format_; }
  [[nodiscard]] bool is_capture() const noexcept {
    return format_->kind == feeds::InputFormat::Kind::capture;
  }
  [[nodiscard]] bool is_taq() const;
  /// Null unless it is text.
  [[nodiscard]] feeds::TextTable* table() noexcept { return table_ ? &*table_ : nullptr; }
  [[nodiscard]] feeds::ByteWindow& bytes() noexcept {
    return table_ ? table_->cursor().window() : *bytes_;
  }
  [[nodiscard]] feeds::FeedInput& about() noexcept { return about_; }
  [[nodiscard]] const std::string& name() const noexcept { return about_.name; }
  /// "packet capture" and so on.
  [[nodiscard]] std::string description() const;

  /// After it has been read. A loss names the input, and a note does not.
  [[nodiscard]] std::vector<Diagnostic> notes() const;
  [[nodiscard]] std::vector<Diagnostic> losses() const;

  /// Another copy of a file's text.
  [[nodiscard]] std::unique_ptr<feeds::ByteStream> reopen_text() const;
  void send_bad_records_to(const feeds::FeedInput::Reject& reject);
  /// Throws the damage behind `error` if there is any. Returns a hint if that cannot be known.
  [[nodiscard]] std::string rule_out_damage(const feeds::ContentError& error);

 private:
  void adopt(feeds::InputFormat format);

  const InputSpec* spec_;
  bool wants_quotes_;  // If not, a TAQ file of quotes is a table like any other.
  feeds::FeedInput about_;
  feeds::BlockPool pool_;
  std::unique_ptr<feeds::PeekedStream> unrecognised_;
  std::optional<feeds::InputFormat> format_;
  std::optional<feeds::TextTable> table_;
  std::optional<feeds::ByteWindow> bytes_;
};

}  // namespace tapeline::engine
