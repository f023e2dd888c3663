#include "feeds/outputs/nats/assembler.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::feeds::nats {

using Cause = Missed::Cause;

Assembler::Assembler(const ReaderOptions& options, std::int64_t Trade::* key, tape::Naming naming,
                     Questions stream)
    : options_(&options),
      is_keyed_by_receive_time_(key == &Trade::ts_recv),
      decoder_(std::move(naming)),
      stream_(std::move(stream)),
      at_(options.position),
      next_sequence_(at_.sequence + (at_.has_ended ? options.place.parts() : 0)),
      next_batch_(at_.batch + (at_.has_ended ? 1 : 0)),
      rereads_batch_(is_in_a_run()),
      joins_anywhere_(at_.run == 0 &&
                      (at_.sequence > 0 || options.start == ReaderOptions::Start::oldest)) {}

void Assembler::take(const Stored& stored, std::vector<Event>& events) {
  if (stored.sequence < next_sequence_) {
    return;
  }
  if (const std::optional<Message> message = read(stored, events);
      message && !is_stale(message->header, events)) {
    gather(*message, stored, events);
  }
  next_sequence_ = stored.sequence + 1;
}

// One that is damaged is passed over, and the numbers of the next tell what it held.
std::optional<Message> Assembler::read(const Stored& stored, std::vector<Event>& events) {
  const Place& place = options_->place;
  const auto refuse = [&](std::string_view why) {
    return error_at(place, fmt::format("message {} of the stream {}", stored.sequence, why));
  };
  if (is_whole_tape() && stored.subject.find_first_not_of("0123456789", place.subject.size() + 1) !=
                             std::string::npos) {
    return std::nullopt;  // Another tape's, which the wildcard also matches.
  }
  const auto read = read_message(stored.bytes);
  if (const auto* const message = std::get_if<Message>(&read)) {
    if (is_whole_tape() && message->header.partitions != place.partitions) {
      throw refuse(fmt::format("is of a tape in {0} partitions. Give partitions={0}.",
                               message->header.partitions));
    }
    if (is_sound(*message)) {
      return *message;
    }
  } else if (std::get<Unreadable>(read) == Unreadable::later_version) {
    throw refuse("is of a later version than this release reads. Upgrade Tapeline.");
  } else if (std::get<Unreadable>(read) == Unreadable::foreign) {
    if (!options_->skips_foreign) {
      throw refuse(
          fmt::format("is not Tapeline's: it holds {}. Check the subject, delete that message, or "
                      "add ,foreign=skip.",
                      excerpt(stored.bytes)));
    }
    events.emplace_back(Skipped::foreign);
    return std::nullopt;
  }
  last_damaged_ = stored.sequence;
  return std::nullopt;
}

bool Assembler::is_sound(const Message& message) {
  if (!decoder_.decode(message.records) || decoder_.trades().size() != message.header.trades) {
    return false;
  }
  for (std::size_t trade = 0; trade < message.header.trades; ++trade) {
    if (message.place_of(trade) >= message.header.trades_in_batch) {
      return false;
    }
  }
  return true;
}

bool Assembler::is_stale(const Header& header, std::vector<Event>& events) {
  const auto earlier = earlier_runs_.find(header.run);
  const bool is_of_earlier_run = earlier != earlier_runs_.end();
  if (is_of_earlier_run && header.batch >= earlier->second) {
    events.emplace_back(Missed{Cause::rival, header.trades});
    return true;
  }
  const bool is_repeat =
      is_of_earlier_run || (header.run == at_.run && header.batch < next_batch_) ||
      (gathering_ && header.run == gathering_->header.run &&
       (header.batch < gathering_->header.batch ||
        (header.batch == gathering_->header.batch && gathering_->has_part[header.partition])));
  if (is_repeat || has_overtaken(header)) {
    events.emplace_back(Skipped::duplicate);
    return true;
  }
  return false;
}

// Another writer's message can fill the slot of one that is in flight, and let its successors in.
// The sender then sends them all again. So what was neither removed nor damaged is yet to come.
bool Assembler::has_overtaken(const Header& header) const {
  const std::uint64_t run = gathering_ ? gathering_->header.run : at_.run;
  const std::uint64_t due =
      gathering_ ? gathering_->header.batch : next_batch_ + (rereads_batch_ ? 1 : 0);
  const std::uint64_t since = gathering_ ? gathering_->sequence : at_.sequence;
  return header.run == run && header.batch > due && header.batch - due < most_in_flight &&
         !joins_anywhere_ && next_sequence_ > 0 && last_damaged_ < since &&
         stream_.holds_all_from(since);
}

void Assembler::gather(const Message& message, const Stored& stored, std::vector<Event>& events) {
  const Header& header = message.header;
  const bool is_whole = is_whole_tape();
  if (!gathering_ || gathering_->header.run != header.run ||
      gathering_->header.batch != header.batch) {
    // No run's numbers can show that whole runs before it have gone.
    const bool follows_removal = header.run != at_.run && next_sequence_ > 0 &&
                                 stored.sequence > next_sequence_ && stream_.may_have_lost();
    release(events);
    gathering_ = {header, stored.sequence,
                  is_whole ? header.before_in_run : header.before_in_partition, follows_removal};
    gathering_->has_part.resize(options_->place.parts());
    gathering_->trades.resize(is_whole ? header.trades_in_batch : header.trades);
    gathering_->statuses.assign(decoder_.statuses().begin(), decoder_.statuses().end());
  } else if (header.trades_in_batch != gathering_->header.trades_in_batch) {
    return;
  }
  const std::span<const Trade> trades = decoder_.trades();
  for (std::size_t trade = 0; trade < trades.size(); ++trade) {
    gathering_->trades[is_whole ? message.place_of(trade) : trade] = trades[trade];
  }
  gathering_->has_part[is_whole ? header.partition : 0] = true;
  if (std::ranges::count(gathering_->has_part, false) == 0) {
    release(events);
    is_caught_up_ = (header.is_caught_up || header.is_end) && !stored.has_successors;
  }
}

void Assembler::release(std::vector<Event>& events) {
  const std::optional<Gathering> batch = std::exchange(gathering_, std::nullopt);
  if (!batch || (joins_anywhere_ && !batch->follows_removal &&
                 std::ranges::count(batch->has_part, false) > 0)) {
    return;
  }
  const Header& header = batch->header;
  if (header.run != at_.run) {
    begin_run(*batch, events);
  }
  const bool was_begun = rereads_batch_ && header.batch == next_batch_;
  const bool follows_on = header.batch <= next_batch_ + (rereads_batch_ ? 1 : 0);
  at_.sequence = batch->sequence;
  at_.batch = header.batch;
  events.emplace_back(at_);
  if (batch->before > at_.trades || !follows_on) {
    const std::uint64_t missed = std::max(batch->before, at_.trades) - at_.trades;
    // A batch that was being read again may have gone, with the rest of its trades.
    const bool is_all_there = header.batch == next_batch_;
    events.emplace_back(Missed{is_all_there ? Cause::dropped : Cause::removed, missed});
    at_.trades += missed;
  }
  if (!was_begun) {
    events.insert(events.end(), batch->statuses.begin(), batch->statuses.end());
  }
  release_trades(*batch, events);
  next_batch_ = header.batch + 1;
  rereads_batch_ = false;

  if (header.promise != Header::no_promise &&
      header.is_keyed_by_receive_time == is_keyed_by_receive_time_) {
    events.emplace_back(Promise{header.promise});
  }
  if (header.has_failed) {
    events.emplace_back(Missed{Cause::failed_run});
  }
  if (header.is_end) {
    at_.has_ended = true;
    events.emplace_back(at_);
    if (!options_->follows) {
      events.emplace_back(End::of_run);
    }
  }
}

void Assembler::begin_run(const Gathering& batch, std::vector<Event>& events) {
  if (is_in_a_run()) {
    events.emplace_back(Missed{Cause::unfinished_run});
  }
  if (batch.follows_removal) {
    events.emplace_back(Missed{Cause::removed_runs});
  }
  if (at_.run != 0) {
    earlier_runs_[at_.run] = next_batch_;
  }
  const bool joins_here = std::exchange(joins_anywhere_, false);
  at_ = {.run = batch.header.run,
         .trades = joins_here ? batch.before : 0,
         .partitions = options_->place.partitions};
  next_batch_ = joins_here ? batch.header.batch : 0;
  rereads_batch_ = false;
}

void Assembler::release_trades(const Gathering& batch, std::vector<Event>& events) {
  for (std::uint64_t place = at_.trades - batch.before; place < batch.trades.size(); ++place) {
    if (batch.trades[place]) {
      events.emplace_back(*batch.trades[place]);
    } else if (place > 0 && !batch.trades[place - 1] &&
               std::holds_alternative<Missed>(events.back())) {
      ++std::get<Missed>(events.back()).trades;
    } else {
      events.emplace_back(Missed{Cause::removed, 1});
    }
    ++at_.trades;
  }
}

}  // namespace tapeline::feeds::nats
