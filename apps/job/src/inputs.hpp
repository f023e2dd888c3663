#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/bytes/block_pool.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/rows/groups.hpp>
#include <tapeline/feeds/detail/rows/row_source.hpp>
#include <tapeline/feeds/detail/text/schema.hpp>
#include <tapeline/job/merge_job.hpp>

namespace tapeline::job {

/// A job's inputs, and all that their sources and rows borrow. It must outlive the graph.
class Inputs {
 public:
  /// Opens every input and reads each file as far as its first row, so that most mistakes are
  /// found before any output. It waits for a pipe only to learn the output's columns.
  explicit Inputs(const MergeJob& job);

  /// Waits until some input has shown its first key. Empty if none has any row.
  [[nodiscard]] std::optional<feeds::KeyFormat> await_key_format();
  /// Hands the sources over. They must stay alive for as long as cursor() is used.
  [[nodiscard]] std::vector<std::unique_ptr<feeds::RowSource>> take_sources() noexcept;

  [[nodiscard]] const feeds::Schema& schema() const noexcept { return schema_; }
  [[nodiscard]] const feeds::CsvCursor& cursor(std::size_t input) const noexcept {
    return readers_[input]->cursor();
  }
  [[nodiscard]] bool had_header(std::size_t input) const noexcept {
    return !readers_[input]->header().names.empty();
  }
  [[nodiscard]] bool has_pipe() const noexcept;

  /// Once no thread is reading: throws the damage behind `error` if there is any, or else `error`.
  [[noreturn]] void fail_with_cause(const feeds::ContentError& error);

 private:
  void open(const MergeJob& job);
  void adopt_first_header(std::optional<std::chrono::nanoseconds> patience);
  void group_by(const std::vector<std::string>& names);
  /// Returns the descriptors of the inputs that have shown no row yet.
  std::vector<int> read_ahead();

  feeds::Schema schema_;
  std::optional<feeds::GroupTable> groups_;
  std::deque<feeds::BlockPool> pools_;
  std::vector<std::unique_ptr<feeds::RowSource>> sources_;
  std::vector<feeds::RowReader*> readers_;
};

}  // namespace tapeline::job
