#pragma once

#include <functional>
#include <vector>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/engine/job_settings.hpp>

#include "feeds/io/input/status_board.hpp"
#include "feeds/outputs/sink/recent_losses.hpp"

namespace tapeline::engine {

/// Shows each event to shm:// publishers and the user's handlers before it passes it on, so no
/// output is ever ahead of a subscriber.
class Notifying final : public Operator<Trade, Trade> {
 public:
  struct Audience {
    std::vector<EventHandler> handlers{};
    std::function<void()> at_end{};
  };

  /// `find` is called when it is opened. `board` may be null. All must outlive it.
  Notifying(std::function<Audience()> find, std::size_t inputs, const NameTable& names,
            feeds::StatusBoard* board)
      : find_(std::move(find)),
        open_inputs_(inputs),
        names_(&names),
        board_(board),
        recent_(names) {}

  void open(const Context& /*context*/) override {
    audience_ = find_();
    statuses_ = board_ != nullptr ? &board_->subscribe() : nullptr;
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    show_statuses();
    batch = batch.first(std::min(batch.size(), output.room()));
    for (const EventHandler& handler : audience_.handlers) {
      if (handler.trades && !batch.empty()) {
        handler.trades(batch, *names_);
      }
    }
    return output.emit_while_room(batch);
  }

  bool control(std::size_t /*input*/, const Item<Trade>& record, Output<Trade>& output) override {
    if (output.room() == 0) {
      return false;
    }
    show_statuses();
    if (record.value.tag() == RecordTag::loss && recent_.admits(record.value)) {
      show(loss_in(record.value));
    }
    output.emit(record);
    return true;
  }

  // Only sinks follow, and a mark would cost the writer a cache line of theirs.
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<Trade>& /*output*/) override {
    return true;
  }

  bool finish(std::size_t /*input*/, Output<Trade>& /*output*/) override {
    show_statuses();
    if (--open_inputs_ == 0 && audience_.at_end) {
      audience_.at_end();
    }
    return true;
  }

  Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& /*output*/) override {
    show_statuses();
    return {};
  }

 private:
  void show(const Status& status) const {
    for (const EventHandler& handler : audience_.handlers) {
      if (handler.status) {
        handler.status(status, *names_);
      }
    }
  }

  void show_statuses() {
    while (const auto status = statuses_ != nullptr ? statuses_->pop() : std::nullopt) {
      show(*status);
    }
  }

  std::function<Audience()> find_;
  std::size_t open_inputs_;
  const NameTable* names_;
  feeds::StatusBoard* board_;
  feeds::RecentLosses recent_;
  Audience audience_;
  feeds::StatusQueue* statuses_ = nullptr;
};

}  // namespace tapeline::engine
