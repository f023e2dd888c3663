#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/files/outage.hpp"
#include "feeds/outputs/sink/batch_writer.hpp"

namespace tapeline::feeds {

/// An output of a live run whose failure must not end the others' day.
///
/// While it is down it takes nothing, so its records wait in its backlog, and it tries again every
/// second. It gives up when that cannot help, and then counts all that it lacks as dropped.
class FailsAlone final : public RecordWriter {
 public:
  struct Setup {
    std::function<std::unique_ptr<BatchWriter>()> open;
    /// Opening it may wait for a lock, so that is left to its own thread.
    bool opens_slowly = false;
    /// Turns true when the run's last record has reached the backlog. Null if it has no backlog
    /// that could drop, and then it never holds records up by waiting.
    const std::atomic<bool>* is_ending = nullptr;
    Outage::Setup outage;
  };

  explicit FailsAlone(Setup setup);

  void begin(const RecordSchema& schema) override { schema_ = schema; }
  std::size_t add(Trades trades) override;
  std::size_t add(Rows rows) override;
  bool add(const Status& status) override;
  std::chrono::nanoseconds poll(std::chrono::nanoseconds now) override;
  void end() override;
  void finish() override {}
  void stage(Commit& commit) override;

  [[nodiscard]] bool is_private() const noexcept override { return false; }
  [[nodiscard]] bool can_rewind() const noexcept override { return false; }
  void rewind() override {}
  [[nodiscard]] bool takes_statuses() const noexcept override {
    return !writer_ || writer_->takes_statuses();
  }
  [[nodiscard]] Counts counts() const noexcept override;

  /// Why it gave up, if it did.
  [[nodiscard]] const std::optional<Diagnostic>& failure() const noexcept {
    return outage_.failure();
  }

 private:
  std::size_t take(auto records);
  /// Whether the output is up and `action` was done.
  bool attempt(const auto& action);
  [[nodiscard]] bool can_retry() const noexcept { return !writer_ || writer_->can_retry(); }

  Setup setup_;
  std::unique_ptr<BatchWriter> writer_;
  std::optional<RecordSchema> schema_;
  bool has_begun_ = false;
  std::uint64_t taken_ = 0;
  Outage outage_;
};

}  // namespace tapeline::feeds
