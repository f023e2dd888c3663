#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/batch_options.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/status.hpp>

#include "feeds/io/input/column.hpp"
#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

class Commit;

using Trades = std::span<const Item<Trade>>;
using Rows = std::span<const Item<Row>>;

/// What a writer must know of the records that it will be given.
struct RecordSchema {
  const NameTable* names = nullptr;   ///< For trades. It must last until end().
  std::vector<Column> columns{};      ///< For rows. With none, the output has nothing in it.
  std::vector<std::string> inputs{};  ///< Their names, by number.
  /// The name of a last column, which holds the name of each record's input.
  std::optional<std::string> source_column{};
  BatchOptions batch{};       ///< With none set, each format has its own.
  bool is_recording = false;  ///< The run is live, or a replay.
  Kinds kinds{};              ///< Among the trades. A table has the columns of the first.
};

/// One output. It takes records, and spells each of them once in its own format.
///
/// Any call may block, so it belongs on a cold thread. Failures throw FeedError. Calls come in the
/// order below, and a replay repeats begin() to end() for each loop.
class RecordWriter {
 public:
  struct Counts {
    std::uint64_t taken = 0;
    std::uint64_t written = 0;  ///< Of those. The rest are in its batch, or were dropped.
    std::uint64_t dropped = 0;
    std::uint64_t batches = 0;
    bool is_up = true;
  };

  RecordWriter() = default;
  RecordWriter(const RecordWriter&) = delete;
  RecordWriter& operator=(const RecordWriter&) = delete;
  virtual ~RecordWriter() = default;

  virtual void begin(const RecordSchema& schema) = 0;
  /// These take records from the front, and return how many. They take none only while the output
  /// is down. Rows are copied, and stay the caller's to release.
  virtual std::size_t add(Trades trades) = 0;
  virtual std::size_t add(Rows rows) = 0;
  /// False while the output is down. A format that has no place for statuses passes over them.
  virtual bool add(const Status& status) = 0;
  /// Takes the control record with the NBBO before the trades that come next.
  void prevail(const Trade& record) noexcept { prevailing_ = record; }
  /// Writes a batch that is due, and returns when the next will be.
  virtual std::chrono::nanoseconds poll(std::chrono::nanoseconds now) = 0;
  /// Writes the last batch.
  virtual void end() = 0;
  /// As a ByteSink's.
  virtual void finish() = 0;
  virtual void stage(Commit& commit) = 0;

  /// Whether nobody sees its records before the commit.
  [[nodiscard]] virtual bool is_private() const noexcept = 0;
  /// Whether all that was written so far can be taken back.
  [[nodiscard]] virtual bool can_rewind() const noexcept = 0;
  /// Takes it back. begin() comes next.
  virtual void rewind() = 0;

  [[nodiscard]] virtual bool takes_statuses() const noexcept = 0;
  /// Since the last begin().
  [[nodiscard]] virtual Counts counts() const noexcept = 0;

 protected:
  [[nodiscard]] const Trade& prevailing() const noexcept { return prevailing_; }

 private:
  Trade prevailing_{};
};

}  // namespace tapeline::feeds
