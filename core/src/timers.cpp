#include <algorithm>
#include <stdexcept>
#include <utility>

#include <tapeline/core/timers.hpp>

namespace tapeline {
namespace {

constexpr auto is_due_later = [](const auto& a, const auto& b) {
  return std::pair(a.timer.time, a.order) > std::pair(b.timer.time, b.order);
};

std::int64_t positive(std::chrono::nanoseconds time) {
  if (time.count() <= 0) {
    throw std::invalid_argument("a timer's delay or period must be above 0.");
  }
  return time.count();
}

}  // namespace

void Timers::at(std::int64_t time, std::uint64_t id) { set({.timer = {time, id}}); }

void Timers::after(std::chrono::nanoseconds delay, std::uint64_t id) {
  set({.timer = {.id = id}, .delay = positive(delay)});
}

void Timers::every(std::chrono::nanoseconds period, std::uint64_t id) {
  set({.timer = {.id = id}, .delay = positive(period), .repeats = true});
}

void Timers::cancel(std::uint64_t id) {
  for (std::vector<Entry>* const entries : {&heap_, &before_start_}) {
    std::erase_if(*entries, [id](const Entry& entry) { return entry.timer.id == id; });
  }
  std::ranges::make_heap(heap_, is_due_later);
}

void Timers::set(Entry entry) {
  entry.order = set_so_far_++;
  now_ ? schedule(entry) : before_start_.push_back(entry);
}

void Timers::schedule(Entry entry) {
  if (entry.delay > 0) {
    const std::int64_t now = now_.value_or(0);
    const std::int64_t rest = entry.repeats ? now % entry.delay : 0;
    const std::int64_t wait = rest < 0 ? -rest : entry.delay - rest;
    if (__builtin_add_overflow(now, wait, &entry.timer.time)) {
      return;  // No tape gets that far.
    }
  }
  heap_.push_back(entry);
  std::ranges::push_heap(heap_, is_due_later);
  next_due_ = std::min(next_due_, entry.timer.time);
}

std::optional<Timer> Timers::take_due(std::int64_t time) {
  if (!now_) {
    now_ = time;
    for (const Entry& entry : std::exchange(before_start_, {})) {
      schedule(entry);
    }
  }
  next_due_ = heap_.empty() ? std::numeric_limits<std::int64_t>::max() : heap_.front().timer.time;
  if (heap_.empty() || next_due_ > time) {
    return std::nullopt;
  }
  std::ranges::pop_heap(heap_, is_due_later);
  const Entry entry = heap_.back();
  heap_.pop_back();
  now_ = std::max(*now_, entry.timer.time);
  if (entry.repeats) {
    schedule(entry);
  }
  return entry.timer;
}

}  // namespace tapeline
