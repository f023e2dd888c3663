#include "feeds/venues/itch/file_framing.hpp"

#include <algorithm>

#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/itch/day.hpp"
#include "feeds/venues/itch/night_messages.hpp"

namespace tapeline::feeds::itch {
namespace {

using nasdaq::itch_lengths;

constexpr std::size_t header_size = prefix_size + 1;
/// Twenty times the longest that has been defined.
constexpr std::size_t longest_message = 1024;
/// Any more zeros could be a message that was wiped.
constexpr std::size_t most_zeros = 10;

/// The bytes at which a message may begin.
class Link {
 public:
  explicit Link(std::string_view bytes) noexcept : bytes_(bytes) {}

  [[nodiscard]] bool has_header() const noexcept { return bytes_.size() >= header_size; }
  // These need the header.
  [[nodiscard]] std::size_t prefix() const noexcept { return wire::big<std::uint16_t>(bytes_, 0); }
  [[nodiscard]] char type() const noexcept { return bytes_[prefix_size]; }
  [[nodiscard]] std::size_t length() const noexcept {
    return prefix() != 0 ? prefix() : itch_lengths[type()];
  }
  [[nodiscard]] bool could_be_message() const noexcept {
    return type() > ' ' && type() <= '~' && length() != 0 && length() <= longest_message;
  }
  [[nodiscard]] bool is_exact() const noexcept {
    return length() != 0 && length() == itch_lengths[type()];
  }
  [[nodiscard]] std::size_t size() const noexcept { return prefix_size + length(); }
  [[nodiscard]] bool is_whole() const noexcept { return bytes_.size() >= size(); }
  // These need a whole message, and an exact one for its time.
  [[nodiscard]] std::uint64_t time() const noexcept { return time_of(bytes_.substr(prefix_size)); }
  [[nodiscard]] std::string_view rest() const noexcept { return bytes_.substr(size()); }

 private:
  std::string_view bytes_;
};

/// The size of the zero lengths at the front that have no type after them.
std::size_t session_ends_in(std::string_view bytes) noexcept {
  const std::string_view front = bytes.substr(0, most_zeros + 1);
  const std::size_t zeros = std::min(front.find_first_not_of('\0'), front.size());
  // The last zeros before any other byte are part of the next prefix.
  const std::size_t spare = zeros == bytes.size() || zeros == 0 ? zeros : zeros - 1;
  return spare - (spare % prefix_size);
}

/// Whether `count` messages follow, or as many as there are before the end.
Likeness chain_follows(std::string_view bytes, int count, bool ended) noexcept {
  for (; count > 0; --count) {
    const Link link(bytes.substr(session_ends_in(bytes)));
    if (link.has_header() && !link.could_be_message()) {
      return Likeness::no;
    }
    if (!link.has_header() || (count > 1 && !link.is_whole())) {
      return ended ? Likeness::yes : Likeness::needs_more;
    }
    bytes = count > 1 ? link.rest() : bytes;
  }
  return Likeness::yes;
}

Piece piece_if(Likeness likeness, Piece piece) noexcept {
  if (likeness == Likeness::yes) {
    return piece;
  }
  return {likeness == Likeness::no ? Piece::Kind::damage : Piece::Kind::needs_more};
}

/// For a length that its type does not vouch for. If it is wrong, it may swallow whole messages
/// and still end where another begins.
Piece examine_unusual(std::string_view bytes, const Link& link, bool ended) noexcept {
  for (std::size_t at = 1; at < std::min(link.size(), bytes.size()); ++at) {
    if (const Likeness inside = resumes_at(bytes.substr(at), ended); inside != Likeness::no) {
      return {inside == Likeness::yes ? Piece::Kind::damage : Piece::Kind::needs_more};
    }
  }
  if (!link.is_whole()) {
    return {ended ? Piece::Kind::cut_off : Piece::Kind::needs_more};
  }
  return piece_if(chain_follows(link.rest(), 1, ended), {Piece::Kind::message, link.size()});
}

}  // namespace

Piece examine(std::string_view bytes, bool ended) noexcept {
  if (const std::size_t zeros = session_ends_in(bytes); zeros > 0) {
    return piece_if(chain_follows(bytes, 2, ended), {Piece::Kind::end_of_session, zeros});
  }
  const Link link(bytes);
  if (link.has_header() && !link.could_be_message()) {
    return {Piece::Kind::damage};
  }
  if (link.has_header() && !link.is_exact()) {
    return examine_unusual(bytes, link, ended);
  }
  if (!link.has_header() || !link.is_whole()) {
    return {ended ? Piece::Kind::cut_off : Piece::Kind::needs_more};
  }
  // Two zeros and a letter are common inside messages, so they are not believed on their own.
  return piece_if(chain_follows(link.rest(), link.prefix() == 0 ? 2 : 0, ended),
                  {Piece::Kind::message, link.size()});
}

Likeness resumes_at(std::string_view bytes, bool ended) noexcept {
  const Likeness too_few = ended ? Likeness::no : Likeness::needs_more;
  const Link first(bytes);
  if (first.has_header() && !first.is_exact()) {
    return Likeness::no;
  }
  if (!first.has_header() || !first.is_whole()) {
    return too_few;
  }
  if (!is_time_of_day(first.time())) {
    return Likeness::no;
  }
  const Likeness chain = chain_follows(first.rest(), 2, ended);
  if (chain != Likeness::yes || first.prefix() != 0) {
    return chain;
  }
  // With no length to agree with its type, it must be like the next message, and close in time.
  const Link second(first.rest().substr(session_ends_in(first.rest())));
  if (!second.has_header() || !second.is_whole()) {
    return Likeness::yes;
  }
  const bool is_alike = second.prefix() == 0 && second.time() - first.time() < one_hour;
  return is_alike ? Likeness::yes : Likeness::no;
}

Likeness recognise_night_file(std::string_view head, bool ended) noexcept {
  const Link first(head);
  if (!first.has_header() || !is_session_byte(Version::plus, first.type()) || first.prefix() == 0) {
    return Likeness::no;
  }
  if (!first.is_whole()) {
    return ended ? Likeness::no : Likeness::needs_more;
  }
  return is_of_night_feed(head.substr(prefix_size, first.length())) ? Likeness::yes : Likeness::no;
}

Likeness recognise_day_file(std::string_view head, bool ended) noexcept {
  if (!head.empty() && head[0] != '\0') {
    return Likeness::no;
  }
  const bool is_all = ended || head.size() >= FileFormat::longest_head;
  const Likeness too_few = is_all ? Likeness::no : Likeness::needs_more;
  if (ended && head == std::string_view("\0\0", prefix_size)) {
    return Likeness::yes;  // A session with no messages.
  }
  if (const Likeness night = recognise_night_file(head, is_all); night != Likeness::no) {
    return night;
  }
  const std::string_view bytes = head.substr(session_ends_in(head));
  const Link first(bytes);
  if (!first.has_header()) {
    return too_few;
  }
  // A day begins with a system event, whose locate is 0 however long it may become.
  const bool may_be_event = first.type() == 'S' && first.length() > itch_lengths['S'] &&
                            likeness_to({"\0\0", 2}, bytes.substr(header_size)) != Likeness::no;
  if (!first.is_exact() && !may_be_event) {
    return Likeness::no;
  }
  if (!first.is_whole()) {
    return too_few;
  }
  if (!is_time_of_day(first.time())) {
    return Likeness::no;
  }
  // A digit or a comma before a Chinese character can pass for one message in UTF-16 or UTF-32,
  // but not for several.
  const bool is_vouched_for = first.prefix() != 0 || first.rest().size() >= header_size ||
                              session_ends_in(first.rest()) == first.rest().size();
  return is_vouched_for ? chain_follows(first.rest(), 3, is_all) : too_few;
}

}  // namespace tapeline::feeds::itch
