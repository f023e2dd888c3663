#include "feeds/venues/memx/image.hpp"

#include <algorithm>

namespace tapeline::feeds::memx {

void Image::add(std::string_view message) {
  if (!is_whole(message)) {
    return;
  }
  if (names_security(template_of(message))) {
    securities_.resize(std::max(securities_.size(), std::size_t{security_of(message)} + 1));
    add_to(securities_[security_of(message)], message);
  } else if (template_of(message) == Template::session_status) {
    session_status_ = message;
  }
}

void Image::prefetch(std::span<const std::string_view> messages) const noexcept {
  for (const std::string_view message : messages) {
    if (message.size() >= order_id_end && security_of(message) < securities_.size()) {
      securities_[security_of(message)].orders.prefetch(order_id_of(message));
    }
  }
}

std::vector<std::string> Image::messages() const {
  std::vector<std::string> all;
  for (std::size_t state = 0; state < std::tuple_size_v<decltype(Security::states)>; ++state) {
    for (const Security& security : securities_) {
      if (!security.states[state].empty()) {
        all.push_back(security.states[state]);
      }
    }
  }
  if (!session_status_.empty()) {
    all.push_back(session_status_);
  }
  for (const Security& security : securities_) {
    security.orders.append_to(all);
  }
  return all;
}

void Image::add_to(Security& security, std::string_view message) {
  switch (const Template type = template_of(message)) {
    case Template::directory:
    case Template::reg_sho:
    case Template::trading_status:
      security.states[static_cast<std::size_t>(type) - 1] = message;
      break;
    case Template::order_added: {
      // A later version's order may be longer than what is kept, and its header must stay true.
      const std::span<char> kept = security.orders.put(order_id_of(message), message);
      wire::put_big(kept.data(), static_cast<std::uint16_t>(kept.size() - sbe_header_size));
      break;
    }
    case Template::order_deleted:
      security.orders.erase(order_id_of(message));
      break;
    case Template::order_reduced:
    case Template::order_executed:
      security.orders.reduce(order_id_of(message), shares_taken_by(message));
      break;
    case Template::clear_book:
      security.orders.clear();
      break;
    default:
      break;
  }
}

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::memx
