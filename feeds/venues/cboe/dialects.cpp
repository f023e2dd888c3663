// Cboe's options, futures and European feeds share the header and most type codes of its US
// equities feeds. Lengths tell them apart, and those of executions and trades always differ.

#include "feeds/venues/cboe/dialects.hpp"

#include <algorithm>
#include <span>

#include "feeds/venues/cboe/messages.hpp"
#include "feeds/venues/cboe/venue.hpp"

namespace tapeline::feeds {
namespace cboe {
namespace {

struct Shape {
  std::uint8_t type;
  std::uint8_t size = 0;  ///< 0 for any.
};

constexpr auto of_every_feed = std::to_array<Shape>({{0x20, 6},
                                                     {0x20, 10},
                                                     {0x25, 18},
                                                     {0x26, 16},
                                                     {0x29, 14},
                                                     {0x2c, 14},
                                                     {0x2d, 6},
                                                     {0x97, 6},
                                                     {0xb1, 18}});
constexpr auto of_options = std::to_array<Shape>(
    {{0x21, 34}, {0x22, 26}, {0x23, 27}, {0x24, 39}, {0x27, 27}, {0x28, 19}, {0x2a, 42},
     {0x2b, 34}, {0x2e},     {0x2f},     {0x30, 44}, {0x31, 18}, {0x95, 47}, {0x96, 27},
     {0xad},     {0xae},     {0xaf},     {0xbc},     {0xbd},     {0xd1},     {0xd2}});
constexpr auto of_futures = std::to_array<Shape>({{0x21, 33},
                                                  {0x22, 25},
                                                  {0x23, 27},
                                                  {0x27, 26},
                                                  {0x28, 18},
                                                  {0x2a, 42},
                                                  {0x2b, 34},
                                                  {0x31, 18},
                                                  {0xb9},
                                                  {0xba},
                                                  {0xbb},
                                                  {0xbc},
                                                  {0xbd},
                                                  {0xbe},
                                                  {0xd3}});
constexpr auto of_europe = std::to_array<Shape>({{0x22, 25},
                                                 {0x23, 30},
                                                 {0x24, 42},
                                                 {0x27, 26},
                                                 {0x28, 18},
                                                 {0x2b, 38},
                                                 {0x2f, 40},
                                                 {0x31, 21},
                                                 {0x32},
                                                 {0x34},
                                                 {0x40},
                                                 {0x41},
                                                 {0x96, 27},
                                                 {0xac},
                                                 {0xbc},
                                                 {0xbd}});

bool is_among(std::span<const Shape> shapes, std::string_view message) {
  return message.size() >= 2 && std::ranges::any_of(shapes, [message](Shape shape) {
           return shape.type == static_cast<std::uint8_t>(message[1]) &&
                  (shape.size == 0 || shape.size == message.size());
         });
}

template <const auto& Shapes>
bool is_of(std::string_view message) {
  return is_among(of_every_feed, message) || is_among(Shapes, message);
}

}  // namespace

bool is_of_equities(std::string_view message) {
  if (message.size() < 2 || is_among(of_every_feed, message)) {
    return message.size() >= 2;
  }
  const Message view(message);
  const bool has_retail_flag = view.type() == Type::add_expanded && message.size() == 41;
  if (message.size() != view.usual_size() && !has_retail_flag) {
    return false;
  }
  // An option's adds are as long as a share's, but it goes by a code that begins with a digit.
  const auto initial = static_cast<char>(view.has_symbol() ? view.symbol() : blank_symbol);
  return initial < '0' || initial > '9';
}

constexpr std::string_view only_equities =
    "Of Cboe's feeds, only PITCH for US equities can be read.";

}  // namespace cboe

const LookAlike cboe_options{"Cboe's options PITCH", &pitch_transport,
                             cboe::is_of<cboe::of_options>, cboe::only_equities};
const LookAlike cboe_futures{"Cboe's futures PITCH", &pitch_transport,
                             cboe::is_of<cboe::of_futures>, cboe::only_equities};
const LookAlike cboe_europe{"Cboe Europe's PITCH", &pitch_transport, cboe::is_of<cboe::of_europe>,
                            cboe::only_equities};

}  // namespace tapeline::feeds
