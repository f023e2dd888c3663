// One corrupt header, if believed, would make the rest of the day look old. So a packet that leaps
// ahead, or leaves the numbering other than at 1, waits until a second packet agrees with it.

#include <algorithm>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {
namespace {

using Doubt = Placement::Doubt;

std::string_view fault_for(Doubt doubt) {
  switch (doubt) {
    case Doubt::far_ahead:
      return "its sequence number is far ahead of the packets around it";
    case Doubt::other_session:
      return "its session is not that of the packets around it";
    default:
      return "its sequence number had been used for other messages";
  }
}

bool has_same_numbers(const Frame& a, const Frame& b) {
  return a.session == b.session && a.sequence == b.sequence && end_of(a) == end_of(b);
}

}  // namespace

// A stream's first packet has nothing before it to be doubted by, so the second may overrule it.
void LineArbiter::drop_false_start(const Frame& frame) {
  if (epochs_.all().size() != 1 || !epochs_.current().joined_midway ||
      held_.entries().size() != 1) {
    return;
  }
  const LinePacket start = held_.front().second.copy.view();
  const Frame& first = *start.frame;
  const bool in_session = frame.session == first.session;
  if (in_session ? !is_far_past(first.sequence, end_of(frame)) ||
                       (frame.sequence == 1 && !first.messages.empty()) ||
                       epochs_.current().end != end_of(first)
                 : frame.sequence < first.sequence || frame.sequence > end_of(first)) {
    return;
  }
  listener_->on_stray(start, fault_for(in_session ? Doubt::far_ahead : Doubt::other_session),
                      first.messages.empty());
  held_.pop_front();
  epochs_.clear();
  for (Line& line : lines_) {
    line.progress = {};
  }
}

void LineArbiter::believe_suspects_like(const LinePacket& packet, bool doubted) {
  const Frame& frame = *packet.frame;
  for (Line& line : lines_) {
    const Suspect& suspect = line.suspect;
    const Frame& earlier = suspect.copy.frame();
    if (suspect.doubt == Doubt::none || earlier.session != frame.session) {
      continue;
    }
    const bool same_line = &line == &lines_[packet.line];
    // A capture can hold every packet twice, a corrupt one too.
    const bool is_echo = same_line && has_same_numbers(earlier, frame) && now_ <= suspect.due;
    const bool follows_it = same_line && !suspect.overtaken && frame.sequence == end_of(earlier);
    if (!is_echo && (follows_it || (doubted && !is_far_past(earlier.sequence, end_of(frame))))) {
      believe(line);
      return;
    }
  }
}

// They were doubted only because they came before the packet that has now opened their epoch.
void LineArbiter::believe_placeable_suspects() {
  for (Line& line : lines_) {
    if (line.suspect.doubt != Doubt::none) {
      const Placement placement = place(line.suspect.copy.view());
      if (placement.is_plain()) {
        believe(line);
      }
    }
  }
}

void LineArbiter::believe(Line& line) {
  line.suspect.doubt = Doubt::none;
  --suspects_;
  const LinePacket packet = line.suspect.copy.view();
  admit(packet, place(packet));
}

void LineArbiter::suspect(const LinePacket& packet, Doubt doubt) {
  const Frame& frame = *packet.frame;
  Line& line = lines_[packet.line];
  Suspect& suspect = line.suspect;
  if (suspect.doubt != Doubt::none) {
    if (has_same_numbers(suspect.copy.frame(), frame)) {
      line.counts.duplicates += frame.messages.size();
      return;
    }
    dismiss(line, suspect.skipped);
  }
  ++suspects_;
  suspect.doubt = doubt;
  suspect.due = after(now_, options_.gap_wait.count());
  suspect.overtaken = suspect.skipped = suspect.stranded = false;
  suspect.copy.assign(packet, frame.sequence, end_of(frame));
}

// Until it is due, the packet that passes it may only have been reordered.
void LineArbiter::overtake_suspect(Line& line, const Frame& frame, const Epoch& epoch) {
  Suspect& suspect = line.suspect;
  if (!suspect.overtaken) {
    suspect.overtaken = true;
    suspect.stranded = line.progress.epoch != 0 && line.progress.epoch != epoch.id &&
                       !suspect.copy.frame().messages.empty();
    suspect.skipped = frame.sequence >= line.progress.end &&
                      frame.sequence - line.progress.end >= suspect.copy.frame().messages.size();
  }
  if (now_ > suspect.due) {
    dismiss(line, suspect.skipped || suspect.doubt != Doubt::steps_back);
  }
}

void LineArbiter::dismiss(Line& line, bool accounted_for) {
  const std::string_view fault = fault_for(line.suspect.doubt);
  line.suspect.doubt = Doubt::none;
  --suspects_;
  listener_->on_stray(line.suspect.copy.view(), fault, accounted_for && !line.suspect.stranded);
}

// No second packet will come, so it is believed unless something speaks against it.
void LineArbiter::decide_last_suspect(Line& line) {
  const Suspect& suspect = line.suspect;
  const Frame& frame = suspect.copy.frame();
  const bool is_garbled_copy = suspect.doubt == Doubt::other_session && frame.sequence > 1 &&
                               placer().compare(frame, epochs_.current()) == Agreement::same;
  if (is_garbled_copy || suspect.overtaken) {
    dismiss(line, is_garbled_copy || suspect.skipped || suspect.doubt == Doubt::far_ahead);
    return;
  }
  const auto went_on = [&](const Line& other) {
    return &other != &line && other.heard > suspect.due;
  };
  if (std::ranges::any_of(lines_, went_on)) {
    dismiss(line, frame.messages.empty() || suspect.doubt == Doubt::far_ahead);
    return;
  }
  const Placement placement = place(suspect.copy.view());
  if (placement.kind == Placement::Kind::resumption) {
    line.suspect.doubt = Doubt::none;
    --suspects_;
    admit(suspect.copy.view(), {.epoch = placement.epoch});
  } else {
    believe(line);
  }
}

}  // namespace tapeline::feeds
