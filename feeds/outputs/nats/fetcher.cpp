#include "feeds/outputs/nats/fetcher.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <pthread.h>

#include "feeds/outputs/nats/streams.hpp"

namespace tapeline::feeds::nats {
namespace {

using namespace std::chrono_literals;

/// A message's checksum.
std::string_view ending_of(std::string_view bytes) noexcept {
  return bytes.substr(bytes.size() - std::min(bytes.size(), sizeof(std::uint64_t)));
}

}  // namespace

Fetcher::Fetcher(ReaderOptions options, std::int64_t Trade::* key, tape::Naming naming)
    : options_(std::move(options)), broker_(connect(options_.place)) {
  persist(options_.place, [this] { check_start(); });
  assembler_.emplace(
      options_, key, std::move(naming),
      Assembler::Questions{[this] { return may_have_lost(); },
                           [this](std::uint64_t first) { return holds_all_from(first); }});
}

// A purge or a limit of one subject leaves the stream's first number alone, but it too takes the
// oldest first, and so the last message that was read.
bool Fetcher::may_have_lost() {
  const std::uint64_t next = assembler_->next_sequence();
  const std::optional<StreamFacts> stream = broker_->facts_of(stream_name_);
  if (!stream || stream->last < next || stream->first == next) {
    return false;
  }
  return stream->first > next || !broker_->message_at(stream_name_, next - 1);
}

bool Fetcher::holds_all_from(std::uint64_t sequence) {
  const std::optional<StreamFacts> stream = broker_->facts_of(stream_name_);
  return stream && stream->first <= sequence &&
         stream->first + stream->messages == stream->last + 1;
}

// The servers of a cluster need not agree on when it was made, so a message has the last word.
bool Fetcher::was_replaced(const StreamFacts& stream) {
  if (stream.last + options_.place.parts() < assembler_->next_sequence()) {
    return true;
  }
  if (stream.made_at == made_at_.value_or(stream.made_at)) {
    return false;
  }
  const auto again =
      last_sequence_ > 0 ? broker_->message_at(stream.name, last_sequence_) : std::nullopt;
  return again ? ending_of(again->bytes) != last_ending_ : assembler_->next_sequence() > 0;
}

void Fetcher::check_start() {
  const Place& place = options_.place;
  first_found_ = find_stream(*broker_, place);
  if (first_found_) {
    if (options_.start == ReaderOptions::Start::now) {
      options_.position = {.sequence = first_found_->last + 1};
    }
    check_position(*first_found_);
    return;
  }
  if (options_.position.sequence > 1 || options_.position.run != 0) {
    throw error_at(place,
                   "no stream holds the subject, so there is nothing to resume. Check the subject "
                   "and partitions=, or leave the position out.");
  }
  if (place.partitions == 0 && place.stream.empty() && broker_->stream_of(place.subject + ".0")) {
    throw error_at(place, fmt::format("it is sent in partitions. Add ,partitions=N to read them "
                                      "all, or name one, as in {}.0.",
                                      place.subject));
  }
}

void Fetcher::check_position(const StreamFacts& stream) {
  const Place& place = options_.place;
  const Position& position = options_.position;
  bool fits = position.sequence <= stream.last + (position.run == 0 ? 1 : 0);
  // If its message has expired, the numbers of the next will tell what was lost.
  if (const auto stored = fits && position.run != 0
                              ? broker_->message_at(stream.name, position.sequence)
                              : std::nullopt) {
    const auto read = read_message(stored->bytes);
    const auto* const message = std::get_if<Message>(&read);
    fits = message != nullptr && message->header.run == position.run &&
           message->header.batch == position.batch &&
           stored->subject == place.subject_of(message->header.partition);
  }
  if (!fits || (position.run != 0 && position.partitions != place.partitions)) {
    throw error_at(place,
                   fmt::format("the position {} is not in the stream {}: it is of another subject, "
                               "or the stream was made anew. Leave it out to read from the start.",
                               position.text(), stream.name));
  }
}

std::string Fetcher::last_outage() const {
  const std::scoped_lock lock(outage_mutex_);
  return outage_;
}

void Fetcher::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Fetcher::run(const std::stop_token& stop) noexcept {
  ::pthread_setname_np(::pthread_self(), "nats_reader");
  heard_at_ = Clock::now();
  while (!has_ended_ && !stop.stop_requested()) {
    try {
      fetch();
      judge_lull();
    } catch (...) {
      failure_ = std::current_exception();
      found_.assign(1, End::failure);
      has_ended_ = true;
    }
    hand_over(stop);
  }
}

void Fetcher::fetch() {
  try {
    is_following_ = is_following_ || follow();
    has_contact_ = true;
    if (!is_following_) {
      std::this_thread::sleep_for(50ms);
    } else if (const std::optional<Stored> stored = broker_->next_message(20ms)) {
      assembler_->take(*stored, found_);
      last_sequence_ = stored->sequence;
      last_ending_ = ending_of(stored->bytes);
      heard_at_ = Clock::now();
      if (std::exchange(was_interrupted_, false)) {
        recovered_at_ = heard_at_;
      }
      has_successors_ = stored->has_successors;
    }
    look_for_end();
  } catch (const Outage& outage) {
    {
      const std::scoped_lock lock(outage_mutex_);
      outage_ = outage.what();
    }
    // The timeout is that of the outage, and not of the wait for a first run before it.
    if (has_contact_ && !was_interrupted_ && !assembler_->is_in_a_run()) {
      heard_at_ = Clock::now();
    }
    is_following_ = has_contact_ = false;
    was_interrupted_ = true;
    std::this_thread::sleep_for(50ms);
  }
}

bool Fetcher::follow() {
  const std::optional<StreamFacts> stream = find_stream(*broker_, options_.place);
  if (!stream) {
    has_successors_ = false;
    return false;
  }
  if (was_replaced(*stream)) {
    found_.emplace_back(Missed{Missed::Cause::replaced_stream});
    assembler_->start_again();
  }
  stream_name_ = stream->name;
  made_at_ = stream->made_at;
  has_successors_ =
      broker_->follow(stream_name_, options_.place.all_subjects(), assembler_->next_sequence());
  return true;
}

void Fetcher::look_for_end() {
  const auto end = std::ranges::find_if(
      found_, [](const Event& event) { return std::holds_alternative<End>(event); });
  has_ended_ = end != found_.end();
  if (has_ended_) {
    *end = has_successors_ || end + 1 != found_.end() ? End::of_run : End::of_subject;
  } else if (!options_.follows && assembler_->is_after_a_run() && !has_successors_) {
    // It was resumed at the end of a run, and no other has begun.
    if (may_have_lost()) {
      found_.emplace_back(Missed{Missed::Cause::removed_runs});
    }
    found_.emplace_back(End::of_subject);
    has_ended_ = true;
  }
}

bool Fetcher::is_worth_waiting_for(Clock::duration silence) const noexcept {
  if (options_.is_beside_feeds) {
    return has_successors_ && !was_interrupted_ && silence < 250ms;
  }
  // The batch that an outage held up says that its sender was caught up, which it no longer is.
  const bool is_recovering = was_interrupted_ || Clock::now() - recovered_at_ < 500ms;
  return (is_recovering || !assembler_->is_caught_up()) && silence < options_.silence;
}

void Fetcher::judge_lull() {
  const Clock::duration silence = Clock::now() - heard_at_;
  const bool is_owed_more = assembler_->is_in_a_run() || !has_contact_;
  const bool has_timed_out = is_owed_more && !options_.follows && silence >= options_.place.timeout;
  Lull lull = is_worth_waiting_for(silence) ? Lull::backlog : Lull::quiet;
  if (is_owed_more && (silence >= options_.silence || has_timed_out)) {
    lull = has_contact_ ? Lull::no_sender : Lull::no_broker;
  }
  if (!has_ended_ && std::exchange(lull_, lull) != lull) {
    found_.emplace_back(lull);
  }
  if (!has_ended_ && has_timed_out) {
    found_.emplace_back(End::timed_out);
    has_ended_ = true;
  }
}

// A batch goes in at once, so the merge's thread never stops between its position and its statuses.
void Fetcher::hand_over(const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  for (auto next = found_.cbegin(); next != found_.cend() && !stop.stop_requested();) {
    if (events.write_available() >=
        std::min<std::size_t>(static_cast<std::size_t>(found_.cend() - next),
                              Header::most_trades)) {
      next = events.push(next, found_.cend());
    } else {
      std::this_thread::sleep_for(500us);
    }
  }
  found_.clear();
  heard_at_ += Clock::now() - start;  // Waiting for the merge is no silence of the sender's.
}

}  // namespace tapeline::feeds::nats
