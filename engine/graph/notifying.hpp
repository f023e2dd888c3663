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
/// output is ever ahead of a subscriber. Statuses that came beside the records go on among them, so
/// a recording has each where a strategy saw it.
class Notifying final : public Operator<Trade, Trade> {
 public:
  struct Audience {
    std::vector<EventHandler> handlers{};
    std::function<void()> at_end{};
  };

  struct Statuses {
    feeds::StatusBoard* beside = nullptr;
    bool are_recorded = false;  ///< Or else only losses are passed on.
  };

  /// `find` is called when it is opened. All must outlive it.
  Notifying(std::function<Audience()> find, std::size_t inputs, const NameTable& names,
            Statuses statuses)
      : find_(std::move(find)),
        open_inputs_(inputs),
        names_(&names),
        statuses_(statuses),
        recent_(names) {}

  void open(const Context& /*context*/) override {
    audience_ = find_();
    queue_ = statuses_.beside != nullptr ? &statuses_.beside->subscribe() : nullptr;
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    place_statuses(output);
    batch = batch.first(std::min(batch.size(), output.room()));
    for (const EventHandler& handler : audience_.handlers) {
      if (handler.trades && !batch.empty()) {
        handler.trades(batch, *names_);
      }
    }
    return output.emit_while_room(batch);
  }

  bool control(std::size_t /*input*/, const Item<Trade>& record, Output<Trade>& output) override {
    if (!place_statuses(output)) {
      return false;
    }
    const bool is_status = record.value.tag() == RecordTag::status;
    if (is_status && recent_.admits(record.value)) {
      show(status_in(record.value));
    }
    if (!is_status || statuses_.are_recorded || is_loss(status_in(record.value).kind)) {
      output.emit(record);
    }
    return true;
  }

  // Only sinks follow, and a mark would cost the writer a cache line of theirs.
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<Trade>& /*output*/) override {
    return true;
  }

  bool finish(std::size_t /*input*/, Output<Trade>& output) override {
    if (!place_statuses(output)) {
      return false;
    }
    if (--open_inputs_ == 0 && audience_.at_end) {
      audience_.at_end();
    }
    return true;
  }

  Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& output) override {
    place_statuses(output);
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

  /// Returns whether there is room left, and so no status.
  bool place_statuses(Output<Trade>& output) {
    while (output.room() > 0) {
      const std::optional<Status> status = queue_ != nullptr ? queue_->pop() : std::nullopt;
      if (!status) [[likely]] {
        return true;
      }
      show(*status);
      output.emit(status_record(*status, no_neighbour()));
    }
    return false;
  }

  std::function<Audience()> find_;
  std::size_t open_inputs_;
  const NameTable* names_;
  Statuses statuses_;
  feeds::RecentLosses recent_;
  Audience audience_;
  feeds::StatusQueue* queue_ = nullptr;
};

}  // namespace tapeline::engine
