#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/input/input_reader.hpp"
#include "feeds/text/table/csv_cursor.hpp"
#include "feeds/text/table/table_head.hpp"
#include "feeds/text/table/table_options.hpp"

namespace tapeline::feeds {

class RowCondition;

/// The rows of one text table, however it was saved. Each is taken, filtered or refused.
///
/// Threads: one at a time.
class TextTable {
 public:
  using Reject =
      std::function<void(std::uint64_t line, std::string_view reason, std::string_view record)>;
  using IsFooter = std::function<bool(std::span<const std::string_view> fields)>;

  /// The pool must outlive the table.
  TextTable(std::string name, std::unique_ptr<ByteStream> stream, BlockPool& pool,
            TableOptions options);

  /// Without this, a bad row stops the run.
  void send_bad_rows_to(Reject reject) { reject_ = std::move(reject); }
  /// find_row() asks this of each record, whatever its width. A footer is no row, and is passed.
  void pass_footers(IsFooter is_footer) noexcept { is_footer_ = std::move(is_footer); }

  /// Flow::data once head() is known, and Flow::end for an input that has none.
  Flow read_head();
  [[nodiscard]] bool has_head() const noexcept { return has_head_; }
  [[nodiscard]] const TableHead& head() const noexcept { return head_; }
  /// Frees the head's sample, once all has been learnt from it.
  void forget_sample() noexcept { head_.sample = {}; }

  /// Moves to the next row that has its columns and meets where=. False if more must be read first.
  [[nodiscard]] bool find_row();
  [[nodiscard]] std::string_view value(std::size_t column) const noexcept {
    return cursor_.record().fields()[head_.fields[column]];
  }
  /// With no spaces around it, and empty if there is no such column.
  [[nodiscard]] std::string_view text_of(std::optional<std::size_t> column) const noexcept {
    return column ? trimmed(value(*column)) : std::string_view();
  }
  /// Whether where= reads the column, so that the user has said what its values mean.
  [[nodiscard]] bool is_selected_by(std::size_t column) const;
  /// Each of these three passes the row that find_row() found.
  void take_row() noexcept {
    ++tally_.taken;
    cursor_.pass_record();
  }
  void filter_row() noexcept {
    ++tally_.filtered;
    cursor_.pass_record();
  }
  [[gnu::cold]] void refuse_value(std::size_t column, std::string_view cause);
  /// For a reader that scans the window by itself. These are rows of one line each.
  void take_rows(std::size_t bytes, std::size_t count) noexcept {
    tally_.taken += count;
    cursor_.pass(bytes, count);
  }

  [[nodiscard]] const std::string& name() const noexcept { return cursor_.name(); }
  [[nodiscard]] const TableOptions& options() const noexcept { return options_; }
  [[nodiscard]] BlockPool& pool() const noexcept { return *pool_; }
  [[nodiscard]] CsvCursor& cursor() noexcept { return cursor_; }
  [[nodiscard]] const CsvCursor& cursor() const noexcept { return cursor_; }
  [[nodiscard]] const Tally& tally() const noexcept { return tally_; }

  /// Something that the user should know about how it was read: a sentence that follows its name.
  void note(std::string sentence);
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] bool has_its_columns() const noexcept;
  [[nodiscard]] bool select_row();
  [[nodiscard]] bool may_be_no_row() const noexcept;
  [[gnu::cold]] bool is_decoration();
  [[nodiscard, gnu::cold]] std::string explain_width() const;
  [[nodiscard, gnu::cold]] std::string guess_at_row() const;
  [[gnu::cold]] void refuse_row(std::string_view reason);

  CsvCursor cursor_;
  BlockPool* pool_;
  TableOptions options_;
  HeadReader head_reader_;
  TableHead head_;
  bool has_head_ = false;
  std::vector<std::string> sorted_names_;  // Folded.
  std::shared_ptr<RowCondition> where_;
  Reject reject_;
  IsFooter is_footer_;
  Tally tally_;
  std::vector<std::string> notes_;
};

}  // namespace tapeline::feeds
