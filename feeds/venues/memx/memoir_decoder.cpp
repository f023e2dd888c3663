// MEMOIR Depth, of MEMX, LTSE and 24X. A gap changes nothing that a trade depends on, since an
// order keeps its side for as long as its id. Each session numbers its orders and securities anew.

#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/memx/cutter.hpp"
#include "feeds/venues/memx/depth.hpp"
#include "feeds/venues/memx/orders.hpp"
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

  void decode_packet(const FeedPacket& packet) override { packet.give_to(*this); }

  [[gnu::always_inline]] void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (!is_whole(bytes)) [[unlikely]] {
      if (is_malformed(bytes)) {
        reject(message);
        lose(message);
      }
      return;
    }
    const RestingOrder before = follow(message);
    if (bears_trade(template_of(bytes))) {
      sales_.print(message, before.side);
    }
    if (depth_) {
      depth_->apply(message, before);
    }
    if (const std::int64_t time = time_of(bytes); time >= 0) [[likely]] {
      message.advance(time);
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    for (const std::string_view message : messages) {
      if (message.size() >= order_id_end) [[likely]] {
        orders_.prefetch(message);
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

  void restore(const FeedMessage& message) override {
    if (is_whole(message.bytes())) {
      const RestingOrder before = follow(message);
      if (depth_) {
        depth_->apply(message, before);
      }
    } else if (is_malformed(message.bytes())) {
      lose(message);
    }
  }

  void on_session_start() override { on_session_end(); }
  void on_session_end() override {
    directory_ = Directory(stream_);
    forget_orders();
  }
  void on_input_end() override { sales_.finish(); }

 private:
  /// Keeps the orders, the directory and the halts. Returns the message's order as it was before.
  [[gnu::always_inline]] RestingOrder follow(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const Template type = template_of(bytes);
    if (type == Template::order_added) {
      return orders_.add(bytes);
    }
    if (type == Template::order_deleted) {
      return orders_.remove(bytes);
    }
    if (type == Template::order_reduced || type == Template::order_executed) {
      return orders_.reduce(bytes);
    }
    follow_security(message);
    return {};
  }

  [[gnu::noinline]] void follow_security(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const Template type = template_of(bytes);
    if (type == Template::directory) {
      directory_.learn(bytes);
    } else if (type == Template::clear_book) {
      orders_.clear(security_of(bytes));
    } else if (type == Template::trading_status) {
      const std::uint16_t security = security_of(bytes);
      const std::string_view reason = wire::text(bytes, security_end + 1, 1);
      message.set_halted(directory_.lasting_key_of(security), is_halt(bytes),
                         reason == "X" ? "" : reason,
                         [&] { return directory_.instrument_of(security); });
    }
  }

  void forget_orders() {
    orders_ = Orders(stream_.memory());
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
  Orders orders_;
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
