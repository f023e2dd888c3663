#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include <unistd.h>

#include <tapeline/engine/job.hpp>

#include "trade_columns.hpp"

namespace tapeline::python {

using Options = std::vector<std::pair<std::string, std::string>>;

/// A merge of trades with these options and no output. Relative paths start in `folder`.
/// Throws UsageError.
[[nodiscard]] Job job_of(const Options& options, std::vector<std::string> inputs,
                         std::string folder);

/// An option as a keyword argument of `read`: `late="pass"`.
[[nodiscard]] std::string as_keyword(std::string_view option, std::string_view value);

/// A merge on threads of its own, which waits while a few batches are unread. A job that has
/// an output gives none.
///
/// Threads: any. None of it touches Python.
class TapeRun {
 public:
  struct Batching {
    bool floats = false;
    std::size_t batch_rows = 0;
    /// A batch that is not full is given once its first trade has waited this long.
    std::chrono::nanoseconds batch_age{};
    bool may_restart = false;
  };

  /// Nothing has come yet.
  struct Quiet {};
  /// The batches so far are void, and will come again.
  struct Restart {};
  struct Finished {
    std::string stats_json;
    std::vector<std::string> notes;
  };
  /// A string is a sentence for the user.
  using Event = std::variant<Quiet, RowBatch, std::string, Restart, Finished>;

  /// A forked child has a copy of a run and none of its threads, and so must leave it alone.
  struct Deleter {
    void operator()(TapeRun* run) const noexcept { delete (run->is_forked() ? nullptr : run); }
  };
  using Owner = std::unique_ptr<TapeRun, Deleter>;

  /// Throws what Job::inputs() does.
  TapeRun(Job job, Batching options);
  TapeRun(const TapeRun&) = delete;
  TapeRun& operator=(const TapeRun&) = delete;
  ~TapeRun() { close(); }

  [[nodiscard]] const Schema& schema() const noexcept { return schema_; }

  /// After the last batch, it throws what the merge threw.
  [[nodiscard]] Event next(std::chrono::nanoseconds patience);
  /// After Finished: says that the trades are safe, so that a broker's position may move past them.
  void commit();
  /// Ends a live run with all that it has received.
  void stop() noexcept { progress_.stop = true; }
  /// Ends any run, and discards what is unread.
  void close() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_forked() const noexcept { return ::getpid() != process_; }
  class Collector;

  void run() noexcept;
  void take(std::span<const Item<Trade>> trades, const Trade& prevailing, const NameTable& names);
  void await_commit(const Report& summary);
  void join() noexcept;
  void post(Event event);
  void seal();

  pid_t process_ = ::getpid();
  Job job_;
  Batching options_;
  TradeStyle style_;
  Schema schema_;
  Progress progress_;
  std::atomic<bool> closed_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<TradeColumns> open_batch_;
  Clock::time_point opened_at_;
  std::size_t last_rows_ = 0;
  std::deque<Event> events_;
  std::exception_ptr failure_;
  bool may_commit_ = false;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace tapeline::python
