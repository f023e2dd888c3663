#include <algorithm>
#include <utility>

#include "feeds/outputs/shm/publisher.hpp"

namespace tapeline::feeds {
namespace {

class Publishing final : public Operator<Trade, Trade> {
 public:
  Publishing(std::function<std::vector<Publisher*>()> find, const NameTable& names,
             StatusBoard* board) noexcept
      : find_(std::move(find)), names_(&names), board_(board) {}

  void open(const Context& /*context*/) override {
    publishers_ = find_();
    for (Publisher* const publisher : publishers_) {
      publisher->use(*names_);
    }
    statuses_ = board_ != nullptr ? &board_->subscribe() : nullptr;
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    publish_statuses();
    batch = batch.first(std::min(batch.size(), output.room()));
    for (Publisher* const publisher : publishers_) {
      publisher->publish(batch);
    }
    return output.emit_while_room(batch);
  }

  // Only sinks follow, and a mark would cost the writer a cache line of theirs.
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<Trade>& /*output*/) override {
    return true;
  }
  bool finish(std::size_t /*input*/, Output<Trade>& /*output*/) override {
    publish_statuses();
    return true;
  }
  Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& /*output*/) override {
    publish_statuses();
    return {};
  }

 private:
  void publish_statuses() {
    while (const auto status = statuses_ != nullptr ? statuses_->pop() : std::nullopt) {
      for (Publisher* const publisher : publishers_) {
        publisher->publish(*status);
      }
    }
  }

  std::function<std::vector<Publisher*>()> find_;
  const NameTable* names_;
  StatusBoard* board_;
  std::vector<Publisher*> publishers_;
  StatusQueue* statuses_ = nullptr;
};

}  // namespace

std::unique_ptr<Operator<Trade, Trade>> make_publishing(
    std::function<std::vector<Publisher*>()> find, const NameTable& names, StatusBoard* statuses) {
  return std::make_unique<Publishing>(std::move(find), names, statuses);
}

}  // namespace tapeline::feeds
