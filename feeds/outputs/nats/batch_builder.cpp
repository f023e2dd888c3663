#include "feeds/outputs/nats/batch_builder.hpp"

#include <array>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/core/loss.hpp>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds::nats {
namespace {

std::uint64_t new_run(const std::string& url) {
  std::uint64_t run = 0;
  if (::getentropy(&run, sizeof run) != 0) {
    throw file_error(url, "draw a number for the run", errno);
  }
  return run | 1U;  // 0 stands for none.
}

}  // namespace

BatchBuilder::BatchBuilder(const Place& place, std::size_t usual_size, std::size_t largest_message)
    : url_(place.url),
      usual_size_(usual_size),
      largest_message_(largest_message),
      parts_(place.parts()),
      scratch_(tape::RecordEncoder::room),
      header_{.partitions = static_cast<std::uint16_t>(place.parts()), .run = new_run(url_)} {}

void BatchBuilder::use(const Supply& supply) {
  supply_ = supply;
  header_.version = tape::version_for(supply.kinds);
  header_.is_keyed_by_receive_time = supply.key == &Trade::ts_recv;
  header_.promise = promised_ = Header::no_promise;
  for (Part& part : parts_) {
    part.encoder.emplace(*supply.names);
  }
}

bool BatchBuilder::has_room_for(const Instrument& instrument, std::uint16_t text) const {
  constexpr std::size_t lengths_and_place = 40;
  const std::size_t most = Message::overhead + tape::longest_trade + tape::channel_field_size +
                           lengths_and_place + instrument.venue.size() + instrument.symbol.size() +
                           (text == 0 ? 0 : supply_.names->conditions(text).size());
  if (most > largest_message_) [[unlikely]] {
    throw FeedError(url_,
                    fmt::format("a record of {} needs {} bytes, and a message may have {}. Raise "
                                "the server's max_payload and the stream's max_msg_size.",
                                excerpt(instrument.symbol), most, largest_message_));
  }
  return size_ < usual_size_ && size_ + most <= largest_message_ &&
         header_.trades_in_batch < Header::most_trades;
}

void BatchBuilder::put(Part& part, const auto& record) {
  const auto size =
      static_cast<std::size_t>(part.encoder->put(scratch_.data(), record) - scratch_.data());
  part.records.append(scratch_.data(), size);
  size_ += size;
}

bool BatchBuilder::add(const Trade& trade) {
  if (trade.tag() == RecordTag::status) [[unlikely]] {
    // Readers put a batch's statuses before its trades, so a loss keeps its place by starting one.
    return header_.trades_in_batch == 0 && add(status_in(trade));
  }
  const Instrument& instrument = supply_.names->instrument(trade.instrument);
  if (!has_room_for(instrument, trade.conditions)) {
    return false;
  }
  Part& part = parts_[partition_of(instrument, parts_.size())];
  put(part, trade);
  if (parts_.size() > 1) {
    std::array<char, Message::place_size> place{};
    wire::put_little(place.data(), static_cast<std::uint16_t>(header_.trades_in_batch));
    part.places.append(place.data(), place.size());
    size_ += place.size();
  }
  ++part.trades;
  ++header_.trades_in_batch;
  if (supply_.is_ordered && !trade.has(TradeFlag::late) && !trade.has(TradeFlag::bad_time)) {
    promise(trade.*supply_.key);
  }
  return true;
}

bool BatchBuilder::add(const Status& status) {
  if (!has_room_for(supply_.names->instrument(status.instrument), status.reason)) {
    return false;
  }
  for (Part& part : parts_) {
    put(part, status);
  }
  return true;
}

bool BatchBuilder::count_dropped(std::size_t partition, std::uint64_t trades) noexcept {
  if (header_.trades_in_batch > 0) {
    return false;
  }
  header_.before_in_run += trades;
  parts_[partition].before += trades;
  has_untold_drops_ = true;
  return true;
}

Batch BatchBuilder::seal(Ending ending) {
  Batch batch{header_.run, header_.batch, header_.trades_in_batch};
  Header header = header_;
  header.is_caught_up = ending == Ending::caught_up;
  header.has_failed = ending == Ending::failed;
  header.is_end = ending == Ending::done || header.has_failed;
  for (Part& part : parts_) {
    header.before_in_partition = part.before;
    header.trades = part.trades;
    batch.messages.push_back(Message{header, part.places, part.records}.bytes());
    ++header.partition;
    part.before += std::exchange(part.trades, 0);
    part.places.clear();
    part.records.clear();
    part.encoder->begin_run();
  }
  ++header_.batch;
  header_.before_in_run += std::exchange(header_.trades_in_batch, 0);
  size_ = 0;
  promised_ = header_.promise;
  has_untold_drops_ = false;
  return batch;
}

}  // namespace tapeline::feeds::nats
