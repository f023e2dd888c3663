// MEMOIR Depth, of MEMX, LTSE and 24X. A gap changes nothing that a trade depends on, since an
// order keeps its side for as long as its id. Each session numbers its orders and securities anew.

#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/order_table.hpp"
#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/memx/cutter.hpp"
#include "feeds/venues/memx/depth.hpp"
#include "feeds/venues/memx/time_and_sales.hpp"
#include "feeds/venues/memx/venue.hpp"

namespace tapeline::feeds {
namespace memx {
namespace {

class MemoirDecoder final : public FeedDecoder, public SnapshotDecoder {
 public:
  explicit MemoirDecoder(FeedStream stream)
      : stream_(stream), directory_(stream), orders_(stream.memory()), sales_(stream, directory_) {
    forget_orders();
  }

  void decode_packet(const FeedPacket& packet) override try {
    packet.give_to(*this);
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*packet.arrival().input, packet.arrival().offset);
  }

  [[gnu::always_inline]] void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (!is_whole(bytes)) [[unlikely]] {
      if (is_malformed(bytes)) {
        reject(message);
        lose(message);
      }
      return;
    }
    if (!add_or_delete(bytes)) {
      const Side resting = follow(message);
      if (bears_trade(template_of(bytes))) {
        sales_.print(message, resting);
      }
    }
    if (depth_) {
      depth_->apply(message);
    }
    if (const std::int64_t time = time_of(bytes); time >= 0) [[likely]] {
      message.advance(time);
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    for (const std::string_view message : messages) {
      if (message.size() >= order_id_end) [[likely]] {
        orders_.prefetch(order_id_of(message));
        if (depth_) {
          depth_->prefetch(message);
        }
      }
    }
  }

  void start_snapshot() override {
    forget_orders();
    if (depth_) {
      stream_.books()->start_day(/*saw_opening=*/true);
    }
  }

  void restore(const FeedMessage& message) override try {
    if (is_whole(message.bytes())) {
      if (!add_or_delete(message.bytes())) {
        follow(message);
      }
      if (depth_) {
        depth_->apply(message);
      }
    } else if (is_malformed(message.bytes())) {
      lose(message);
    }
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*message.arrival().input, message.arrival().offset);
  }

  void on_session_start() override { on_session_end(); }
  void on_session_end() override {
    directory_ = Directory(stream_);
    forget_orders();
  }
  void on_input_end() override { sales_.finish(); }

 private:
  /// False for a message that does neither.
  [[gnu::always_inline]] bool add_or_delete(std::string_view message) {
    // It is 0 for a delete and 1 for an add, and nothing branches on which.
    const std::size_t adds = static_cast<std::size_t>(Template::order_deleted) -
                             static_cast<std::size_t>(template_of(message));
    if (adds > 1) {
      return false;
    }
    // A delete ends before the terms of an add, so its own first bytes are read and ignored.
    const char* const terms = &message[order_id_end * adds];
    orders_.put_or_erase(
        adds != 0, order_id_of(message),
        {.shares = wire::big<std::uint32_t>(terms + 1), .side = side_lettered(terms[0])});
    return true;
  }

  /// For any other whole message. Returns the side of the order that it takes shares from.
  [[gnu::noinline]] Side follow(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const Template type = template_of(bytes);
    if (type == Template::order_reduced || type == Template::order_executed) {
      return orders_.reduce(order_id_of(bytes), shares_taken_by(bytes))
          .value_or(CompactOrder{})
          .side;
    }
    if (type == Template::directory) {
      directory_.learn(bytes);
    } else if (type == Template::trading_status) {
      const std::uint16_t security = security_of(bytes);
      const std::string_view reason = wire::text(bytes, security_end + 1, 1);
      message.set_halted(directory_.lasting_key_of(security), is_halt(bytes),
                         reason == "X" ? "" : reason,
                         [&] { return directory_.instrument_of(security); });
    }
    return Side::unknown;
  }

  void forget_orders() {
    orders_ = OrderTable(stream_.memory());
    if (stream_.books() != nullptr) {
      depth_.emplace(stream_, directory_);
    }
  }

  void lose(const FeedMessage& message) {
    if (depth_ && message.bytes().size() >= security_end) {
      depth_->lose(message);
    }
  }

  /// For a message that is not whole.
  [[nodiscard]] static bool is_malformed(std::string_view message) noexcept {
    return !message.empty() && !is_unknown(message);
  }

  [[gnu::cold]] static void reject(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    if (const std::optional<Schema> schema = schema_of(bytes); !schema) {
      message.reject("a MEMOIR message is not as long as its header says.");
    } else if (schema != Schema::depth) {
      message.reject(fmt::format("a message of schema {} is among those of MEMOIR Depth.",
                                 static_cast<unsigned>(*schema)));
    } else {
      message.reject(fmt::format("a MEMOIR message of template {} has {} of its {} bytes.",
                                 static_cast<unsigned>(template_of(bytes)), bytes.size(),
                                 size_of(template_of(bytes))));
    }
  }

  FeedStream stream_;
  Directory directory_;
  // Only for the sides of executions, since the books keep their own orders. Those that a clear
  // takes from a book stay here until the session ends.
  OrderTable orders_;
  TimeAndSales sales_;
  std::optional<Depth> depth_;
};

std::unique_ptr<FeedDecoder> make_decoder(FeedStream stream) {
  return std::make_unique<MemoirDecoder>(stream);
}

bool is_close(std::string_view message) {
  return is_whole(message) && template_of(message) == Template::session_status &&
         message[time_end] == '4';
}

}  // namespace
}  // namespace memx

const Protocol memoir_depth{.feed = "memoir",
                            .transport = &memx_udp,
                            .knows = memx::is_whole,
                            .make_decoder = memx::make_decoder,
                            .name = "MEMOIR Depth",
                            .snapshots = &memx_snapshots,
                            .make_cutter = memx::make_cutter,
                            .is_close = memx::is_close};

}  // namespace tapeline::feeds
