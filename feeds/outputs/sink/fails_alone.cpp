#include "feeds/outputs/sink/fails_alone.hpp"

#include <utility>

#include <tapeline/feeds/errors.hpp>

namespace tapeline::feeds {

FailsAlone::FailsAlone(Setup setup) : setup_(std::move(setup)) {
  try {
    writer_ = setup_.opens_slowly ? nullptr : setup_.open();
  } catch (const FeedError& error) {
    fail(error.diagnostic(), setup_.is_ending == nullptr);
  }
}

bool FailsAlone::is_ending() const noexcept {
  return setup_.is_ending != nullptr && setup_.is_ending->load(std::memory_order_relaxed);
}

bool FailsAlone::attempt(const auto& action) {
  const bool is_last_chance = setup_.is_ending == nullptr || is_ending();
  if (failure_ || (retry_at_ && !is_last_chance && Clock::now() < *retry_at_)) {
    return false;
  }
  try {
    if (!writer_) {
      writer_ = setup_.open();
    }
    if (!has_begun_) {
      writer_->begin(schema_.value());
      has_begun_ = true;
    }
    if (retry_at_) {
      writer_->flush();
    }
    action();
    if (std::exchange(retry_at_, std::nullopt)) {
      setup_.say({setup_.name, {}, "it is being written again."});
    }
    return true;
  } catch (const FeedError& error) {
    fail(error.diagnostic(), is_last_chance);
  } catch (const OutputClosed&) {
    fail({setup_.name, {}, "its reader has left."}, true);
  }
  return false;
}

void FailsAlone::fail(const Diagnostic& cause, bool was_last_chance) {
  const bool was_up = !std::exchange(retry_at_, Clock::now() + std::chrono::seconds(1));
  if (was_last_chance || (writer_ && !writer_->can_retry())) {
    if (--*setup_.survivors == 0) {
      throw;
    }
    failure_ = cause;
  }
  if (was_up) {
    setup_.say(
        ranked(Severity::error,
               {cause.input, cause.place,
                cause.cause + (failure_ ? " The run goes on without it."
                                        : " The run goes on, and tries it again every second.")}));
  }
}

std::size_t FailsAlone::take(auto records) {
  attempt([&] {
    writer_->prevail(prevailing());
    writer_->add(records);
  });
  // A writer that throws may still have taken some.
  const std::uint64_t taken =
      failure_ ? records.size() : (has_begun_ ? writer_->counts().taken : 0) - taken_;
  taken_ += taken;
  return taken;
}

std::size_t FailsAlone::add(Trades trades) { return take(trades); }
std::size_t FailsAlone::add(Rows rows) { return take(rows); }

bool FailsAlone::add(const Status& status) {
  return attempt([&] { writer_->add(status); }) || failure_;
}

std::chrono::nanoseconds FailsAlone::poll(std::chrono::nanoseconds now) {
  auto deadline = std::chrono::nanoseconds::max();
  attempt([&] { deadline = writer_->poll(now); });
  return deadline;
}

// It is finished here, so that a failure of that is still in time for the ledger.
void FailsAlone::end() {
  setup_.is_ending = nullptr;
  attempt([this] {
    writer_->end();
    writer_->finish();
  });
}

void FailsAlone::stage(Commit& commit) {
  if (!failure_) {
    writer_->stage(commit);
  }
}

RecordWriter::Counts FailsAlone::counts() const noexcept {
  Counts counts = has_begun_ ? writer_->counts() : Counts{};
  counts.taken = taken_;
  counts.is_up = !retry_at_;
  if (failure_) {
    // A private file is never committed, so all that it was given is lost.
    counts.written = has_begun_ && writer_->is_private() ? 0 : counts.written;
    counts.dropped = taken_ - counts.written;
  }
  return counts;
}

}  // namespace tapeline::feeds
