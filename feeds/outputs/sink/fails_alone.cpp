#include "feeds/outputs/sink/fails_alone.hpp"

#include <utility>

namespace tapeline::feeds {

FailsAlone::FailsAlone(Setup setup) : setup_(std::move(setup)), outage_(setup_.outage) {
  if (!setup_.opens_slowly) {
    outage_.attempt([this] { writer_ = setup_.open(); }, [] { return true; },
                    /*is_last_chance=*/setup_.is_ending == nullptr);
  }
}

bool FailsAlone::attempt(const auto& action) {
  const auto open_and_act = [&] {
    if (!writer_) {
      writer_ = setup_.open();
    }
    if (!has_begun_) {
      writer_->begin(schema_.value());
      has_begun_ = true;
    }
    if (outage_.is_down()) {
      writer_->flush();
    }
    action();
  };
  const bool is_last_chance =
      setup_.is_ending == nullptr || setup_.is_ending->load(std::memory_order_relaxed);
  return outage_.attempt(open_and_act, [this] { return can_retry(); }, is_last_chance);
}

std::size_t FailsAlone::take(auto records) {
  attempt([&] {
    writer_->prevail(prevailing());
    writer_->add(records);
  });
  // A writer that throws may still have taken some.
  const std::uint64_t taken =
      failure() ? records.size() : (has_begun_ ? writer_->counts().taken : 0) - taken_;
  taken_ += taken;
  return taken;
}

std::size_t FailsAlone::add(Trades trades) { return take(trades); }
std::size_t FailsAlone::add(Rows rows) { return take(rows); }

bool FailsAlone::add(const Status& status) {
  return attempt([&] { writer_->add(status); }) || failure();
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
  if (!failure()) {
    writer_->stage(commit);
  }
}

RecordWriter::Counts FailsAlone::counts() const noexcept {
  Counts counts = has_begun_ ? writer_->counts() : Counts{};
  counts.taken = taken_;
  counts.is_up = !outage_.is_down();
  if (failure()) {
    // A private file is never committed, so all that it was given is lost.
    counts.written = has_begun_ && writer_->is_private() ? 0 : counts.written;
    counts.dropped = taken_ - counts.written;
  }
  return counts;
}

}  // namespace tapeline::feeds
