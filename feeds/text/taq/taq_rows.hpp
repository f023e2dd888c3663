#pragma once

#include <optional>

#include "feeds/text/taq/columns.hpp"
#include "feeds/text/taq/row_names.hpp"
#include "feeds/text/taq/row_times.hpp"
#include "feeds/text/taq/taq_reader.hpp"
#include "feeds/text/taq/trailer.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds::taq {

/// What the readers of trade files and of quote files share: the date, the trailer and the names.
class TaqRows : public TradeRows {
 public:
  TaqRows(const TaqRows&) = delete;
  TaqRows& operator=(const TaqRows&) = delete;
  ~TaqRows() override { table().pass_footers({}); }

 protected:
  explicit TaqRows(TaqSetup setup);

  /// Before the first row.
  void use(const Columns& found);

  [[nodiscard]] const Columns& columns() const noexcept { return columns_; }
  [[nodiscard]] FeedInput& input() const noexcept { return *input_; }
  // NOLINTBEGIN(bugprone-unchecked-optional-access): use() made them
  [[nodiscard]] RowTimes& times() noexcept { return *times_; }
  [[nodiscard]] RowNames& names() noexcept { return *names_; }
  // NOLINTEND(bugprone-unchecked-optional-access)

  /// False if the row has been refused.
  [[nodiscard]] bool read_seq(Trade& record);
  /// Returns false.
  [[gnu::cold]] bool refuse(std::size_t column, std::string_view expected);

 private:
  void end_rows() override { trailers_.value().end(); }
  [[nodiscard]] std::chrono::sys_days date_of_file() const;

  FeedInput* input_;
  std::function<std::unique_ptr<ByteStream>()> reopen_;
  Columns columns_;
  std::optional<Trailers> trailers_;
  std::optional<RowTimes> times_;
  std::optional<RowNames> names_;
};

[[nodiscard]] std::unique_ptr<TableReader<Trade>> open_quotes(TaqSetup setup);

}  // namespace tapeline::feeds::taq
