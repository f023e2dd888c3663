#include "feeds/venues/cboe/image.hpp"

#include <array>

namespace tapeline::feeds::cboe {
namespace {

constexpr std::size_t add_size = 41;
constexpr std::size_t add_price_at = 27;

}  // namespace

void Image::add(std::string_view bytes) {
  if (bytes.size() < 2) {
    return;
  }
  const Message message(bytes);
  if (!message.is_sound()) {
    gaps_ += message.is_about_an_order() ? 1U : 0U;
  } else if (message.is_about_an_order()) {
    apply_to_order(message);
  } else if (message.action() == Action::set_second) {
    second_ = bytes;
  } else if (message.action() == Action::status && message.has_known_status()) {
    statuses_[message.symbol()] = bytes;
  } else if (message.action() == Action::clear) {
    orders_.clear();
  }
}

void Image::apply_to_order(Message message) {
  const Action action = message.action();
  if (action == Action::add) {
    put(message, message.side(), message.shares(), message.symbol(), message.price());
  } else if (action == Action::reduce || action == Action::execute) {
    orders_.reduce(message.order(), message.shares());
  } else if (action == Action::remove ||
             (action == Action::execute_at_price && message.shares_left() == 0)) {
    orders_.erase(message.order());
  } else if (const std::string_view stored = orders_.find(message.order()); !stored.empty()) {
    const Message old(stored);
    const bool modifies = action == Action::modify;
    put(message, old.side(), modifies ? message.shares() : message.shares_left(), old.symbol(),
        modifies ? message.price() : sure_price_in(stored));
  }
}

void Image::put(Message cause, Side side, std::uint32_t shares, Symbol symbol,
                std::uint64_t price) {
  std::array<char, add_size + sizeof(gaps_)> stored{add_size,
                                                    static_cast<char>(Type::add_expanded)};
  char* at = wire::put_little(wire::put_little(&stored[2], cause.offset()), cause.order());
  at = wire::put_little(at, std::string_view(" BS")[static_cast<std::size_t>(side)]);
  at = wire::put_little(wire::put_little(wire::put_little(at, shares), symbol), price);
  constexpr std::string_view flags_and_no_firm = "\1     ";
  wire::put_little(at + flags_and_no_firm.copy(at, flags_and_no_firm.size()), gaps_);
  orders_.put(cause.order(), {stored.data(), stored.size()});
}

void Image::prefetch(std::span<const std::string_view> messages) const noexcept {
  for (const std::string_view bytes : messages) {
    if (bytes.size() >= 14) {
      orders_.prefetch(Message(bytes).order());
    }
  }
}

std::vector<std::string> Image::messages() const {
  std::vector<std::string> all;
  if (!second_.empty()) {
    all.push_back(second_);
  }
  for (const auto& [symbol, status] : statuses_) {
    all.push_back(status);
  }
  const std::size_t first_order = all.size();
  orders_.append_to(all);
  for (std::string& stored : std::span(all).subspan(first_order)) {
    wire::put_little(&stored[add_price_at], sure_price_in(stored));
    stored.resize(add_size);
  }
  return all;
}

void Image::on_gap() noexcept {
  second_.clear();
  ++gaps_;
}

std::optional<Symbol> Image::symbol_of(std::uint64_t order) const noexcept {
  const std::string_view stored = orders_.find(order);
  return stored.empty() ? std::nullopt : std::optional(Message(stored).symbol());
}

std::uint64_t Image::price_of(std::uint64_t order) const noexcept {
  const std::string_view stored = orders_.find(order);
  return stored.empty() ? 0 : sure_price_in(stored);
}

std::uint64_t Image::sure_price_in(std::string_view stored) const noexcept {
  return Message(stored).u32(add_size) == gaps_ ? Message(stored).price() : 0;
}

}  // namespace tapeline::feeds::cboe
