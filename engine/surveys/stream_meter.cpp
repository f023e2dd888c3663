#include "engine/surveys/stream_meter.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/wire/lines/fingerprints.hpp"
#include "feeds/wire/lines/line.hpp"

namespace tapeline::engine {
namespace {

/// On the capture's corrected clock, and within the years that a Timeline takes.
std::int64_t time_of_receipt(const feeds::Arrival& arrival) noexcept {
  constexpr __int128_t year_2200 = 7'258'118'400'000'000'000;
  return static_cast<std::int64_t>(std::clamp<__int128_t>(
      __int128_t{arrival.time} + arrival.input->options.clock_offset, 0, year_2200));
}

}  // namespace

void StreamMeter::on_line(const feeds::Address& address) {
  if (std::ranges::find(lines_, address, &Line::address) == lines_.end()) {
    lines_.push_back({address});
  }
}

[[gnu::flatten]] void StreamMeter::on_packet(const feeds::Address& address, const Frame& frame,
                                             const feeds::Arrival& arrival) {
  // Messages that are sent again say nothing of how quick the line is.
  if (!feeds::is_own(frame) || frame.restates || !arrival.timed) {
    return;
  }
  const auto line = std::ranges::find(lines_, address, &Line::address);
  const auto number = static_cast<std::uint16_t>(line - lines_.begin());
  const std::int64_t received = time_of_receipt(arrival);
  // A sender with no clock writes 0.
  const std::int64_t sent = frame.sent.value_or(0) > 0 ? *frame.sent : no_time;
  has_send_times_ |= frame.sent.has_value();
  if (frame.sequence == 0) [[unlikely]] {
    for (std::size_t count = frame.messages.size(); count > 0; --count) {
      add_delay(*line, sent, received);
    }
    return;
  }
  line->next = frame.sequence + frame.messages.size();
  std::uint64_t sequence = frame.sequence;
  for (const std::string_view bytes : frame.messages) {
    Message& message = place_of(sequence);
    const std::uint64_t fingerprint = feeds::fingerprint(bytes);
    if (message.sequence != sequence || message.fingerprint != fingerprint) {
      make_room_for(sequence) = {sequence, fingerprint, no_time, {received, 0}, {number, 0}, 1};
      add_delay(*line, sent, received);
    } else if (add_copy(message, number, received)) {
      add_delay(*line, frame.sent ? sent : message.event_time, received);
    }
    ++sequence;
  }
}

StreamMeter::Message& StreamMeter::make_room_for(std::uint64_t sequence) {
  std::uint64_t awaited = next_decoded_;
  for (const Line& line : lines_) {
    awaited = std::min(awaited, line.next);
  }
  const auto is_still_needed = [&](const Message& old) {
    return old.sequence >= awaited && old.sequence < sequence && old.copies > 0;
  };
  while (is_still_needed(place_of(sequence)) && recent_.size() < longest_lag) [[unlikely]] {
    grow();
  }
  return place_of(sequence);
}

void StreamMeter::grow() {
  mask_ = (2 * mask_) + 1;
  for (const Message& old : std::exchange(recent_, std::vector<Message>(mask_ + 1))) {
    if (old.copies > 0) {
      place_of(old.sequence) = old;
    }
  }
}

bool StreamMeter::add_copy(Message& message, std::uint16_t line, std::int64_t received) {
  if (message.line[0] == line || (message.copies == 2 && message.line[1] == line)) {
    return false;
  }
  ++lines_[line].paired;
  if (message.copies == 1) {
    message.copies = 2;
    message.line[1] = line;
    message.received[1] = received;
    Line& first = lines_[message.line[0]];
    ++first.paired;
    // A capture's times may step back, so the copy that was read first need not be the earlier.
    if (const std::int64_t lead = received - message.received[0]; lead != 0) {
      (lead > 0 ? first : lines_[line]).lead.add(std::abs(lead));
    }
  }
  return true;
}

void StreamMeter::add_delay(Line& line, std::int64_t from, std::int64_t received) {
  if (from > 0) {
    const std::int64_t delay = received - from;
    line.delay.add(delay);
    line.delays.at(received) += {1, static_cast<double>(delay), delay};
  }
}

[[gnu::flatten]] void StreamMeter::on_messages(const feeds::Delivery& delivery,
                                               std::span<const std::int64_t> event_times) {
  const std::uint64_t count = delivery.messages.size();
  next_decoded_ = delivery.sequence + count;
  if (!delivery.arrival.timed) {
    return;
  }
  const std::int64_t received = time_of_receipt(delivery.arrival);
  seconds_.add(received, count);
  traffic_.at(received) += {count, milliseconds_.add(received, count)};
  for (std::size_t index = 0; index < event_times.size(); ++index) {
    Message& message = place_of(delivery.sequence + index);
    if (delivery.sequence == 0 || message.sequence != delivery.sequence + index ||
        message.fingerprint != feeds::fingerprint(delivery.messages[index])) {
      continue;
    }
    message.event_time = event_times[index];
    for (std::size_t copy = 0; copy < message.copies; ++copy) {
      add_delay(lines_[message.line[copy]], message.event_time, message.received[copy]);
    }
  }
}

void StreamMeter::on_gap(const feeds::Gap& gap, const feeds::Arrival& revealed_by) {
  if (revealed_by.timed && revealed_by.input != nullptr) {
    traffic_.at(time_of_receipt(revealed_by)).missing +=
        static_cast<double>(gap.last - gap.first) + 1;
  }
}

StreamTiming StreamMeter::timing() const {
  StreamTiming timing{.has_send_times = has_send_times_,
                      .busiest_millisecond = milliseconds_.peak,
                      .busiest_second = seconds_.peak,
                      .start = traffic_.start(),
                      .interval = traffic_.interval(),
                      .traffic = traffic_.sums()};
  for (const Line& line : lines_) {
    timing.lines.push_back({line.address, line.delay.distribution(), line.paired,
                            line.lead.distribution(), line.delays.sums()});
  }
  std::ranges::sort(timing.lines, {}, &LineTiming::address);
  return timing;
}

void StreamMeters::watch(feeds::CaptureFeed& feed) {
  feed.watch([this, first = meters_.size()](std::size_t stream) {
    return first + stream < meters_.size() ? &meters_[first + stream] : &meters_.emplace_back();
  });
}

std::vector<StreamTiming> StreamMeters::finish() {
  const auto for_each_timeline = [this](const auto& visit) {
    for (StreamMeter& meter : meters_) {
      visit(meter.traffic_);
      std::ranges::for_each(meter.lines_, visit, &StreamMeter::Line::delays);
    }
  };
  std::int64_t first = feeds::never;
  std::int64_t last = 0;
  std::int64_t interval = 0;
  for_each_timeline([&](const auto& timeline) {
    if (!timeline.sums().empty()) {
      first = std::min(first, timeline.start());
      last = std::max(last, timeline.last_start());
      interval = std::max(interval, timeline.interval());
    }
  });
  if (first <= last) {
    for_each_timeline([&](auto& timeline) { timeline.cover(first, last, interval); });
  }
  std::vector<StreamTiming> timings(meters_.size());
  std::ranges::transform(meters_, timings.begin(), &StreamMeter::timing);
  return timings;
}

}  // namespace tapeline::engine
