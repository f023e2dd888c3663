#include <utility>

#include <tapeline/pinning/detail/resize_requests.hpp>
#include <tapeline/pinning/errors.hpp>

namespace tapeline::detail {

ResizeReport ResizeRequests::submit(std::string region, std::size_t width) {
  std::future<std::variant<ResizeReport, std::string>> answer;
  if (const std::scoped_lock lock(mutex_); !closed_) {
    answer = waiting_.emplace_back(Request{std::move(region), width}).answer.get_future();
    changed_.notify_one();
  }
  try {
    if (answer.valid()) {
      const auto given = answer.get();
      return given.index() == 0 ? std::get<0>(given) : throw ResizeError(std::get<1>(given));
    }
  } catch (const std::future_error&) {  // NOLINT(bugprone-empty-catch): it was dropped unanswered
  }
  throw ResizeError("the run has ended, so there is nothing to resize.");
}

std::optional<ResizeRequests::Request> ResizeRequests::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return woken_ || !waiting_.empty(); });
  if (std::exchange(woken_, false)) {
    return std::nullopt;
  }
  Request request = std::move(waiting_.front());
  waiting_.pop_front();
  return request;
}

void ResizeRequests::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

void ResizeRequests::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  waiting_.clear();
}

}  // namespace tapeline::detail
