// CTS and UTDF, in the forms that have fractional shares.

#include "perf/market/consolidated_feed.hpp"

#include <limits>

#include "perf/market/bytes.hpp"

namespace tapeline::market {
namespace {

using LongMessage = Bytes<std::endian::big, 192>;

class CtsFeed final : public ConsolidatedFeed {
 public:
  CtsFeed(const Clock& clock, Stream& stream) : clock_(&clock), stream_(&stream) {}

  void trade(const SaleReport& sale) override {
    LongMessage message = begin("TR", 76, sale);
    stream_->send(with_time(message.text("00").u8(facility_of(sale))).text(" N0 AA").view());
  }

  void cancel(const SaleReport& sale) override {
    LongMessage message = begin("TE", 165, sale);
    with_time(message.text("00").u8(facility_of(sale)).u64(sale.id)).u8('1');
    stream_->send(message.zeros_up_to(165).view());
  }

  void correct(const SaleReport& old, const SaleReport& sale) override {
    LongMessage message = begin("TO", 188, sale);
    with_time(message.text("000").u8(facility_of(sale))).u64(old.id).text(old.conditions);
    stream_->send(message.u64(millionths(old.price)).u64(old.volume).zeros_up_to(188).view());
  }

 private:
  static char facility_of(const SaleReport& sale) noexcept {
    return sale.participant == 'D' ? 'T' : ' ';
  }

  LongMessage& with_time(LongMessage& message) const noexcept {
    return message.u32(clock_->now / second).u32(clock_->now % second);
  }

  [[nodiscard]] LongMessage begin(std::string_view type, std::size_t size,
                                  const SaleReport& sale) const noexcept {
    LongMessage message;
    with_time(message.u16(size).text(type).u8(sale.participant)).zeros(5).u64(sale.id);
    message.text(sale.listing->consolidated_symbol, 11).u8('0').text(sale.conditions);
    return message.u64(millionths(sale.price)).u64(sale.volume).zeros(1);
  }

  const Clock* clock_;
  Stream* stream_;
};

class UtdfFeed final : public ConsolidatedFeed {
 public:
  UtdfFeed(const Clock& clock, Stream& stream) : clock_(&clock), stream_(&stream) {}

  void announce(Phase phase) override {
    if (phase != Phase::open) {
      stream_->send(header(phase == Phase::start ? "CI" : "CJ", 'E').view());
    }
  }

  void trade(const SaleReport& sale) override {
    if (sale.price % cent == 0 && sale.price / cent <= std::numeric_limits<std::uint16_t>::max()) {
      LongMessage message = begin("TM", sale, 5);
      message.u64(sale.id).u16(sale.price / cent).u64(sale.volume).text(sale.conditions);
      stream_->send(message.text(" 00").view());
    } else {
      LongMessage message = begin("TN", sale, 11);
      stream_->send(with_terms(message, sale).text("00").view());
    }
  }

  void cancel(const SaleReport& sale) override {
    LongMessage message = begin("TO", sale, 11);
    stream_->send(with_terms(message.u8('C'), sale).zeros_up_to(146).view());
  }

  void correct(const SaleReport& old, const SaleReport& sale) override {
    LongMessage message = begin("TP", sale, 11);
    stream_->send(with_terms(with_terms(message, old), sale).zeros_up_to(176).view());
  }

 private:
  static LongMessage& with_terms(LongMessage& message, const SaleReport& sale) noexcept {
    message.u64(sale.id).u64(millionths(sale.price)).u64(sale.volume);
    return message.text(sale.conditions).u8(' ').zeros(2);
  }

  [[nodiscard]] LongMessage header(std::string_view type, char participant) const noexcept {
    LongMessage message;
    message.u8('1').text(type).u8(participant == 'T' ? 'Q' : participant);
    return message.u8(participant == 'D' ? 'Q' : ' ').u64(clock_->now).u64(clock_->now).zeros(8);
  }

  [[nodiscard]] LongMessage begin(std::string_view type, const SaleReport& sale,
                                  std::size_t symbol_width) const noexcept {
    return header(type, sale.participant).u64(clock_->now).text(sale.listing->symbol, symbol_width);
  }

  const Clock* clock_;
  Stream* stream_;
};

}  // namespace

std::unique_ptr<ConsolidatedFeed> make_consolidated_feed(const Clock& clock, Stream& stream) {
  if (stream.channel().venue == Venue::cts) {
    return std::make_unique<CtsFeed>(clock, stream);
  }
  return std::make_unique<UtdfFeed>(clock, stream);
}

}  // namespace tapeline::market
