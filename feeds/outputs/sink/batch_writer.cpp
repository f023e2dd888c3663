// How a writer moves from one file of a recording to the next.
#include "feeds/outputs/sink/batch_writer.hpp"

#include <algorithm>
#include <optional>

#include "feeds/io/files/file_series.hpp"
#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {
namespace {

/// How soon a request or the clock is noticed while no records come.
constexpr std::chrono::milliseconds between_looks{100};

// One false time must not date the rest of the run, so live none is believed past its receipt.
std::optional<std::int64_t> time_of(const Trade& record, bool is_live) noexcept {
  if (record.has(TradeFlag::bad_time)) {
    return std::nullopt;
  }
  return is_live && record.knows(TradeField::ts_recv) ? std::min(record.ts_event, record.ts_recv)
                                                      : record.ts_event;
}

}  // namespace

Trades BatchWriter::for_one_file(Trades trades) {
  if (trades.empty()) {
    return trades;
  }
  Rotation& rotation = series_->rotation();
  rotation.before_records(time_of(trades.front().value, rotation.is_live()), series_->size());
  rotate_if_due();
  series_->open_for_records();
  const auto cut = std::find_if(trades.begin() + 1, trades.end(), [&](const Item<Trade>& item) {
    const std::optional<std::int64_t> time = time_of(item.value, rotation.is_live());
    return time && rotation.is_cut_by(*time);
  });
  return {trades.begin(), cut};
}

Rows BatchWriter::for_one_file(Rows rows) {
  series_->rotation().before_records(std::nullopt, series_->size());
  rotate_if_due();
  series_->open_for_records();
  return rows;
}

std::chrono::nanoseconds BatchWriter::poll_series(std::chrono::nanoseconds now) {
  series_->rotation().pass_time(utc_now());
  rotate_if_due();
  // Statuses wait for the first record, which dates their file.
  if (!series_->is_open() && !series_->rotation().is_dated()) {
    return now + between_looks;
  }
  return std::min(poll_batch(now), now + between_looks);
}

void BatchWriter::rotate_if_due() {
  const Rotation::Cause cause = series_->close_if_due([this] {
    flush();
    end_file();
  });
  if (cause == Rotation::Cause::none) {
    return;
  }
  begin_file(/*is_new_day=*/cause != Rotation::Cause::limit);
  // A day on which nothing comes has no file. Any other shows at once that the run goes on.
  if (cause != Rotation::Cause::midnight) {
    series_->open();
    hurry();
  }
}

}  // namespace tapeline::feeds
