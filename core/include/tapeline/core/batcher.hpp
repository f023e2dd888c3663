#pragma once

// Sinks that send records to another system in batches. One that may block should be `cold`.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <tapeline/core/batch_options.hpp>
#include <tapeline/core/detail/batch_triggers.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline {

/// What came of a send. To stop the run instead, throw.
enum class Sent : std::uint8_t {
  done,
  retry,  ///< The same batch is sent again after a wait, and no record is taken meanwhile.
};

struct RetryOptions {
  /// It doubles after each failure, up to a second.
  std::chrono::nanoseconds first_wait = std::chrono::milliseconds(1);
  /// The run stops if this many sends of one batch fail. The default takes about half a minute.
  std::size_t max_tries = 40;
};

/// Adds each record to the other system's own batch, such as a prepared statement in a transaction,
/// and is told when to send it. It counts `batches` and `retries`.
template <class T>
class BatchingSink : public Sink<T> {
 public:
  /// Throws std::invalid_argument.
  explicit BatchingSink(const BatchOptions& options, RetryOptions retry = {})
      : triggers_(options), retry_(retry) {}

  /// Returns the record's size, for BatchOptions::bytes.
  virtual std::size_t add(const T& record) = 0;
  /// The batch is never empty.
  [[nodiscard]] virtual Sent send() = 0;
  /// Called before the first record, and after the last batch has been sent.
  virtual void begin(const Context& /*context*/) {}
  virtual void end() {}

  void open(const Context& context) final {
    name_ = context.name;
    batches_ = &context.counter("batches");
    retries_ = &context.counter("retries");
    begin(context);
  }

  std::size_t push(std::span<const Item<T>> batch) final {
    std::size_t taken = 0;
    while (taken < batch.size() && failures_ == 0) {
      triggers_.add(1, add(batch[taken++].value));
      if (triggers_.is_full()) {
        try_send();
      }
    }
    return taken;
  }

  Step poll(std::chrono::nanoseconds now) final {
    const bool is_due = failures_ == 0 ? triggers_.is_due(now) : now >= retry_at(now);
    if (is_due) {
      try_send();
    }
    return {.work = is_due ? 1U : 0U,
            .deadline = failures_ == 0 ? triggers_.deadline() : retry_at(now)};
  }

  bool finish() final {
    if (failures_ == 0 && triggers_.records() > 0) {
      try_send();
    }
    if (failures_ == 0) {
      end();
    }
    return failures_ == 0;
  }

 private:
  void try_send() {
    retry_at_.reset();
    if (send() == Sent::done) {
      batches_->add();
      triggers_.reset();
      failures_ = 0;
    } else if (++failures_ < retry_.max_tries) {
      retries_->add();
      wait_ = failures_ == 1
                  ? retry_.first_wait
                  : std::min<std::chrono::nanoseconds>(2 * wait_, std::chrono::seconds(1));
    } else {
      throw std::runtime_error("'" + name_ + "' failed " + std::to_string(failures_) +
                               " times to send a batch of " + std::to_string(triggers_.records()) +
                               " records. Check the system that it sends to.");
    }
  }

  // The wait runs from the first poll after the failure, or after the clock was set back.
  std::chrono::nanoseconds retry_at(std::chrono::nanoseconds now) noexcept {
    const std::chrono::nanoseconds latest = detail::saturating_add(now, wait_);
    return retry_at_.emplace(std::min(retry_at_.value_or(latest), latest));
  }

  detail::BatchTriggers triggers_;
  RetryOptions retry_;
  std::size_t failures_ = 0;
  std::chrono::nanoseconds wait_{};
  std::optional<std::chrono::nanoseconds> retry_at_;
  std::string name_;
  Counter* batches_ = nullptr;
  Counter* retries_ = nullptr;
};

/// Takes each batch as a span of records.
template <class T>
class SpanSink : public BatchingSink<T> {
 public:
  explicit SpanSink(const BatchOptions& options, RetryOptions retry = {})
      : BatchingSink<T>(options, retry) {
    constexpr std::size_t most_reserved = 65'536;
    records_.reserve(std::min(options.records.value_or(0), most_reserved));
  }

  /// The span is valid only during the call.
  [[nodiscard]] virtual Sent send_span(std::span<const T> records) = 0;
  /// For BatchOptions::bytes.
  [[nodiscard]] virtual std::size_t size_of(const T& /*record*/) const { return sizeof(T); }

  std::size_t add(const T& record) final { return size_of(records_.emplace_back(record)); }
  [[nodiscard]] Sent send() final {
    const Sent sent = send_span(records_);
    if (sent == Sent::done) {
      std::ranges::for_each(records_, RecordTraits<T>::discard);
      records_.clear();
    }
    return sent;
  }

 private:
  std::vector<T> records_;
};

}  // namespace tapeline
