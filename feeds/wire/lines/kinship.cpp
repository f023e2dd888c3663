#include "feeds/wire/lines/kinship.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "feeds/wire/lines/placement.hpp"

namespace tapeline::feeds {
namespace {

// A live channel sends at least a heartbeat in this time.
constexpr std::int64_t rotation_pause = std::chrono::nanoseconds(std::chrono::minutes(1)).count();

/// Counts of the numbers that two parties have both been seen to use.
struct Overlap {
  std::size_t equal = 0;
  std::size_t distinctive = 0;  // Of the equal.
  std::size_t different = 0;
  bool adjoins = false;  // One has a number that follows one of the other's.

  // After a restart, a number may stand for two messages, and each party may have seen only one.
  [[nodiscard]] bool is_proof() const noexcept { return distinctive > 0 && equal >= different; }
  // One corrupt packet makes a few differ.
  [[nodiscard]] bool is_disproof() const noexcept { return different > equal + 64; }
};

using Sightings = std::span<const Sighting>;

auto number_of(const Sighting& sighting) { return std::pair(sighting.session, sighting.sequence); }

Sightings take_number(Sightings& rest) {
  const auto is_other = [&](const Sighting& one) { return number_of(one) != number_of(rest[0]); };
  const Sightings run(rest.begin(), std::ranges::find_if(rest, is_other));
  rest = rest.subspan(run.size());
  return run;
}

void count_number(Sightings a, Sightings b, Overlap& overlap) {
  for (const Sighting& ours : a) {
    if (const auto theirs = std::ranges::find(b, ours.print, &Sighting::print); theirs != b.end()) {
      ++overlap.equal;
      overlap.distinctive += ours.distinctive || theirs->distinctive ? 1U : 0U;
      return;
    }
  }
  ++overlap.different;
}

Overlap compare(Sightings a, Sightings b) {
  constexpr std::size_t plainly_different = 256;
  Overlap overlap;
  while (!a.empty() && !b.empty() && (overlap.equal > 0 || overlap.different < plainly_different)) {
    if (number_of(b[0]) < number_of(a[0])) {
      std::swap(a, b);
    }
    if (number_of(a[0]) == number_of(b[0])) {
      count_number(take_number(a), take_number(b), overlap);
      continue;
    }
    const auto caught_up = std::ranges::lower_bound(a, number_of(b[0]), {}, number_of);
    overlap.adjoins |=
        number_of(*std::prev(caught_up)) == std::pair(b[0].session, b[0].sequence - 1);
    a = Sightings(caught_up, a.end());
  }
  return overlap;
}

template <class Value>
bool clash(const std::optional<Value>& a, const std::optional<Value>& b) {
  return a && b && *a != *b;
}

bool may_be_kin(const Line& a, const Line& b) {
  const FeedOptions& ours = a.input->options;
  const FeedOptions& theirs = b.input->options;
  // A cut has its prologue and its blanks under numbers that any other line has other messages for.
  if (is_cut(a.provenance) || is_cut(b.provenance)) {
    return false;
  }
  return a.transport == b.transport && a.splitter.channel() == b.splitter.channel() &&
         !clash(ours.venue, theirs.venue) && !clash(ours.feed, theirs.feed) &&
         (a.numbered == b.numbered || !a.has_messages || !b.has_messages);
}

template <class Relation>
bool any_pair(std::span<Line* const> a, std::span<Line* const> b, Relation holds) {
  return std::ranges::any_of(a, [&](const Line* ours) {
    return std::ranges::any_of(b, [&](const Line* theirs) { return holds(*ours, *theirs); });
  });
}

bool may_be_kin(std::span<Line* const> a, std::span<Line* const> b) {
  return !any_pair(a, b, [](const Line& x, const Line& y) { return !may_be_kin(x, y); });
}

bool are_declared_kin(const Line& a, const Line& b) {
  return (a.is_in(b.input) && b.input->options.line_b) ||
         (b.is_in(a.input) && a.input->options.line_b);
}

bool is_scrubbed(const Address& address) {
  return address.is_ipv4() && address.low == Address::ipv4_prefix;
}

/// Whether `later` is the next file of a rotated capture, or a second tap on the same line.
bool carries_on(const Line& earlier, const Line& later) {
  if (earlier.address != later.address || !earlier.first || !later.first ||
      earlier.last.session != later.first->session ||
      (is_scrubbed(later.address) && !later.numbered)) {
    return false;
  }
  if (earlier.last.now <= later.first->now) {
    return is_named(later.first->session) || later.first->now <= after(earlier.last.now, overnight);
  }
  return later.numbered && earlier.first->now <= later.last.now &&
         !is_far_past(later.first->sequence, earlier.last.sequence) &&
         !is_far_past(earlier.first->sequence, later.last.sequence);
}

/// Whether it is so plainly the next file that a reset must explain any numbers that were reused.
bool takes_over(const Line& earlier, const Line& later) {
  if (!carries_on(earlier, later) || !later.numbered || earlier.last.now > later.first->now) {
    return false;
  }
  const Line::Mark& start = *later.first;
  const bool is_prompt = start.now <= after(earlier.last.now, rotation_pause);
  const bool may_reset = !is_named(start.session) && !is_scrubbed(later.address);
  return start.sequence >= earlier.last.sequence ||
         (is_prompt && may_reset && (start.sequence > 1 || start.resets));
}

bool overlap_at_one_address(const Line& a, const Line& b) {
  return a.address == b.address && a.first && b.first && a.first->now <= b.last.now &&
         b.first->now <= a.last.now;
}

bool share_a_session(const Line& a, const Line& b) {
  return a.first && b.first && a.last.session == b.last.session;
}

// Two venues may give their channels the same numbers, but not the same ports too.
bool share_a_named_session(const Line& a, const Line& b) {
  return share_a_session(a, b) && (is_named(a.last.session) ||
                                   (a.splitter.channel() != 0 && a.address.port == b.address.port));
}

// Whether most of a sample of the smaller party's distinctive messages are the other's too.
bool share_messages(const Party& a, const Party& b) {
  constexpr std::size_t sample_size = 64;
  const Party* const small = a.sightings.size() < b.sightings.size() ? &a : &b;
  const Party* const large = small == &a ? &b : &a;
  std::set<std::uint64_t> sample;
  for (const Sighting& sighting : small->sightings) {
    if (sighting.distinctive && sample.size() < sample_size) {
      sample.insert(sighting.print);
    }
  }
  const std::size_t size = sample.size();
  for (const Sighting& sighting : large->sightings) {
    sample.erase(sighting.print);
  }
  return 2 * sample.size() < size;
}

// One of them has false numbers. Something else must show that they are one channel, since two
// feeds of a venue may send the same messages: a session's name, a port, or a true number.
bool are_misnumbered_twins(const Party& a, const Party& b) {
  const auto look_paired = [](const Line& x, const Line& y) {
    return share_a_named_session(x, y) ||
           (share_a_session(x, y) && x.address.port == y.address.port);
  };
  return (any_pair(a.lines, b.lines, look_paired) ||
          compare(a.sightings, b.sightings).distinctive > 0) &&
         share_messages(a, b);
}

class Families {
 public:
  explicit Families(std::span<const Party> parties) : parties_(parties), head_(parties.size()) {
    std::iota(head_.begin(), head_.end(), 0);
    for (const Party& party : parties) {
      lines_.push_back(party.lines);
    }
  }

  template <class Relation>
  void unite_where(Relation holds) {
    for (std::size_t a = 0; a < parties_.size(); ++a) {
      // The latest stream comes first, as it is the likeliest to be carried on.
      for (std::size_t b = parties_.size(); parties_[a].stream == nullptr && b-- > 0;) {
        if (can_unite(head_[a], head_[b]) && holds(parties_[a], parties_[b]) &&
            may_be_kin(lines_[head_[a]], lines_[head_[b]])) {
          unite(head_[a], head_[b]);
        }
      }
    }
  }

  /// Whether any party in the family of one has sent other messages than any in the other's.
  [[nodiscard]] bool contradict(const Party& a, const Party& b) const {
    for (const Party& ours : parties_) {
      const auto differs = [&](const Party& theirs) {
        return head_of(theirs) == head_of(b) &&
               compare(ours.sightings, theirs.sightings).different > 0;
      };
      if (head_of(ours) == head_of(a) && std::ranges::any_of(parties_, differs)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] Kinship result(std::span<Line* const> bystanders) const {
    Kinship kinship;
    for (std::size_t head = 0; head < parties_.size(); ++head) {
      if (head_[head] != head) {
        continue;
      }
      std::vector<std::size_t>& family = kinship.families.emplace_back(1, head);
      for (std::size_t party = 0; party < parties_.size(); ++party) {
        if (party != head && head_[party] == head) {
          family.push_back(party);
        }
      }
      kinship.open |= !has_stream(head) && family.size() == 1 && has_rival(head, bystanders);
    }
    return kinship;
  }

 private:
  [[nodiscard]] std::size_t head_of(const Party& party) const {
    return head_[static_cast<std::size_t>(&party - parties_.data())];
  }
  [[nodiscard]] bool has_stream(std::size_t head) const { return parties_[head].stream != nullptr; }
  [[nodiscard]] bool can_unite(std::size_t a, std::size_t b) const {
    return a != b && !(has_stream(a) && has_stream(b));
  }

  void unite(std::size_t head, std::size_t other) {
    if (has_stream(other) || (!has_stream(head) && other < head)) {
      std::swap(head, other);
    }
    std::ranges::replace(head_, other, head);
    lines_[head].insert(lines_[head].end(), lines_[other].begin(), lines_[other].end());
  }

  [[nodiscard]] bool has_rival(std::size_t lone, std::span<Line* const> bystanders) const {
    const Party& ours = parties_[lone];
    // A capture whose clock is fast may start in a session that another has yet to reach.
    const auto may_match = [](const Line& a, const Line& b) {
      return may_be_kin(a, b) &&
             (share_a_session(a, b) || (a.input != b.input && a.first && a.first->sequence > 1));
    };
    const auto may_be_misnumbered_twin = [&](const Party& theirs) {
      return &theirs != &ours && may_be_kin(ours.lines, theirs.lines) &&
             are_misnumbered_twins(ours, theirs);
    };
    return any_pair(ours.lines, bystanders, may_match) ||
           std::ranges::any_of(parties_, may_be_misnumbered_twin) ||
           std::ranges::any_of(parties_, [&](const Party& theirs) {
             return &theirs != &ours && any_pair(ours.lines, theirs.lines, may_match) &&
                    !compare(ours.sightings, theirs.sightings).is_disproof();
           });
  }

  std::span<const Party> parties_;
  std::vector<std::size_t> head_;          // Of each party's family.
  std::vector<std::vector<Line*>> lines_;  // Of the family that a party heads.
};

}  // namespace

void Party::see(const Frame& frame) {
  const std::size_t known = sightings.size();
  append_sightings(frame, *lines.front()->transport, sightings);
  if (frame.sequence == 0) {
    for (Sighting& sighting : std::span(sightings).subspan(known)) {
      sighting.sequence = sighting.print;
    }
  }
}

void Party::sort_sightings() {
  const auto identity = [](const Sighting& one) { return std::pair(number_of(one), one.print); };
  const auto order = [&](const Sighting& one) {
    return std::pair(identity(one), !one.distinctive);
  };
  // They come in a few ascending runs, so neighbouring runs are merged until one is left.
  const auto end = sightings.end();
  for (std::size_t runs = 2; runs > 1;) {
    runs = 0;
    for (auto first = sightings.begin(); first != end; ++runs) {
      const auto second = std::ranges::is_sorted_until(first, end, {}, order);
      first = std::ranges::inplace_merge(
          first, second, std::ranges::is_sorted_until(second, end, {}, order), {}, order);
    }
  }
  sightings.erase(std::ranges::unique(sightings, {}, identity).begin(), sightings.end());
}

bool goes_straight_on(const Line& earlier, const Line& later) {
  return later.first && !later.first->resets && earlier.numbered && may_be_kin(earlier, later) &&
         takes_over(earlier, later) && later.first->sequence >= earlier.last.sequence &&
         !is_far_past(later.first->sequence, earlier.last.sequence);
}

bool are_twins(const Party& a, const Party& b) {
  return compare(a.sightings, b.sightings).is_proof() && may_be_kin(a.lines, b.lines);
}

bool disagree(const Party& a, const Party& b) {
  const Overlap overlap = compare(a.sightings, b.sightings);
  return overlap.different > overlap.equal || !may_be_kin(a.lines, b.lines);
}

bool may_revive(std::span<Line* const> retired, std::span<Line* const> later) {
  return any_pair(retired, later, takes_over) || any_pair(retired, later, are_declared_kin);
}

Kinship find_kin(std::span<const Party> parties, std::span<Line* const> bystanders,
                 Evidence evidence) {
  Families families(parties);
  families.unite_where(
      [](const Party& a, const Party& b) { return any_pair(a.lines, b.lines, are_declared_kin); });
  families.unite_where(are_twins);
  // After a reset, most numbers have also stood for other messages, which then outvote the few
  // that two files of one line share.
  families.unite_where([](const Party& a, const Party& b) {
    return any_pair(a.lines, b.lines, overlap_at_one_address) &&
           compare(a.sightings, b.sightings).distinctive > 0;
  });
  families.unite_where([](const Party& a, const Party& b) {
    return any_pair(b.lines, a.lines, carries_on) &&
           compare(a.sightings, b.sightings).different == 0;
  });
  families.unite_where(
      [](const Party& a, const Party& b) { return any_pair(b.lines, a.lines, takes_over); });
  if (evidence != Evidence::distinctive) {
    families.unite_where(are_misnumbered_twins);
    families.unite_where([&](const Party& a, const Party& b) {
      const Overlap overlap = compare(a.sightings, b.sightings);
      if (overlap.different > 0 || !any_pair(a.lines, b.lines, share_a_session)) {
        return false;
      }
      const bool fits = overlap.equal > 0
                            ? evidence == Evidence::alike
                            : overlap.adjoins && any_pair(a.lines, b.lines, share_a_named_session);
      return fits && !families.contradict(a, b);
    });
  }
  return families.result(bystanders);
}

}  // namespace tapeline::feeds
