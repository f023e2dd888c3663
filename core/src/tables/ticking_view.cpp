#include <atomic>
#include <exception>
#include <utility>

#include <tapeline/core/tables/ticking_view.hpp>

namespace tapeline {
namespace {

std::atomic<std::uint64_t> latest_version{0};

}  // namespace

std::vector<RowKey> KeyedRows::keys() const {
  std::vector<RowKey> all;
  all.reserve(values.rows());
  for (const Run& run : runs) {
    for (const std::uint64_t row : run.rows) {
      all.emplace_back(run.source).push_back(row);
    }
  }
  return all;
}

TickingView::Subscription TickingView::listen(Listener listener) {
  return subscribe([call = std::move(listener)](const TableUpdate& update, Version /*version*/) {
    call(update);
  });
}

TickingView::Subscription TickingView::subscribe(
    std::function<void(const TableUpdate&, Version)> call) {
  std::erase_if(subscribers_, [](const auto& subscriber) { return subscriber.expired(); });
  auto subscriber = std::make_shared<const Subscriber>(Subscriber{std::move(call), latest_version});
  subscribers_.push_back(subscriber);
  return subscriber;
}

void TickingView::publish(TableUpdate update) { publish(std::move(update), ++latest_version); }

// A change that a listener makes waits its turn, so that all hear of changes in one order.
void TickingView::publish(TableUpdate update, Version version) {
  untold_.emplace_back(std::move(update), version);
  if (untold_.size() > 1) {
    return;
  }
  const auto kept_alive = weak_from_this().lock();  // A listener may drop the last other owner.
  std::exception_ptr first_failure;
  for (; !untold_.empty(); untold_.pop_front()) {
    const auto& [next, its_version] = untold_.front();
    for (const std::weak_ptr<const Subscriber>& weak : std::vector(subscribers_)) {
      try {
        if (const auto subscriber = weak.lock(); subscriber && subscriber->since < its_version) {
          subscriber->call(next, its_version);
        }
      } catch (...) {
        first_failure = first_failure ? first_failure : std::current_exception();
      }
    }
  }
  if (first_failure) {
    std::rethrow_exception(first_failure);
  }
}

}  // namespace tapeline
