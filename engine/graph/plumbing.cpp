#include "engine/graph/plumbing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/core/operators/sort_between_marks.hpp>
#include <tapeline/core/operators/union.hpp>

namespace tapeline::engine {
namespace {

using feeds::Row;

struct BarRowPlace {
  std::pair<std::int64_t, std::string_view> operator()(const Row& bar) const noexcept {
    return {bar.key, bar.long_key()};
  }
};

}  // namespace

std::string Plumbing::name_of(const Stage& stage, std::size_t channel) const {
  return stage.region ? fmt::format("{}[{}]", stage.spec->name, wiring_->label_of(stage, channel))
                      : stage.spec->name;
}

std::string Plumbing::helper_name(const Stage& stage, std::string_view role) {
  return fmt::format("{}[:{} {}]", stage.spec->name, role, ++helpers_);
}

std::string Plumbing::role_name(const Stage& stage, std::string_view role) {
  if (!wiring_->job().is_chain()) {
    return helper_name(stage, role);
  }
  std::string name(role);
  for (int number = 2;
       std::ranges::count(wiring_->job().operators, name, &OperatorSpec::name) > 0 ||
       !roles_.insert(name).second;
       ++number) {
    name = fmt::format("{}_{}", role, number);
  }
  return name;
}

std::size_t Plumbing::outside_readers(std::size_t stage, bool errors) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      wiring_->readers_of(stage, errors),
      [this](std::size_t reader) { return !Wiring::is_in_channel((*wiring_)[reader]); }));
}

void Plumbing::offer(std::size_t stage, bool errors, std::size_t channel, const AnyStream& stream) {
  const std::size_t readers = channel == no_channel
                                  ? outside_readers(stage, errors)
                                  : wiring_->readers_of(stage, errors, channel).size();
  std::vector<AnyStream>& offers = offers_[{stage, errors, channel}];
  if (readers == 1) {
    offers = {stream};
    return;
  }
  const Content content = wiring_->content_of({stage, errors});
  const std::string name = helper_name((*wiring_)[stage], "copy");
  with_type(content, [&]<class T>() {
    for (const Stream<T> copy :
         graph_->copy(name, stream.as<T>(), readers, {.part_of = stream.home})) {
      offers.push_back(AnyStream::of(copy, stream.home));
    }
  });
  if (content != Content::rejects) {
    names_->copiers.push_back(name);
  }
}

AnyStream Plumbing::take(const Link& link, std::size_t channel) {
  std::vector<AnyStream>& offers = offers_.at({link.from, link.errors, channel});
  AnyStream stream = std::move(offers.at(offers.size() - 1));
  offers.pop_back();
  return stream;
}

std::vector<AnyStream> Plumbing::take_inputs(const Stage& reader, std::size_t channel) {
  std::vector<AnyStream> streams;
  for (const std::vector<Link>& links : wiring_->inputs_of(reader, channel)) {
    streams.push_back(take_input(reader, channel, links));
  }
  return streams;
}

AnyStream Plumbing::take_input(const Stage& reader, std::size_t channel,
                               const std::vector<Link>& links) {
  if (Wiring::is_in_channel(reader)) {
    return take(links.front(), channel);
  }
  return (*wiring_)[links.front().from].region ? rejoin(reader, links) : take(links.front(), 0);
}

AnyStream Plumbing::rejoin(const Stage& reader, const std::vector<Link>& links) {
  const Stage& first = (*wiring_)[links.front().from];
  // A sink that may block must not hold up what publishes or drops in front of it.
  const bool must_not_block =
      reader.is(OperatorKind::sink) &&
      std::ranges::any_of(reader.spec->settings.outputs, [](const std::string& to) {
        return to.starts_with("shm://") || to.starts_with("nats://") ||
               to.find(",on_full=drop") != std::string::npos;
      });
  const std::string home =
      reader.is_lane || must_not_block ? homes_.at(first.split) : reader.spec->name;
  const NodeOptions helper{.part_of = home};
  AnyStream stream = with_type(wiring_->content_of(links.front()), [&]<class T>() {
    std::vector<Stream<T>> channels;
    for (std::size_t channel = 0; channel < wiring_->channels_of(first); ++channel) {
      for (const Link& link : links) {
        if ((*wiring_)[link.from].runs_in(channel)) {
          channels.push_back(take(link, channel).as<T>());
        }
      }
    }
    return AnyStream::of(graph_->rejoin(helper_name(first, "rejoin"), channels, helper), home);
  });

  std::vector<Stream<Row>> with_undispatched{stream.as<Row>()};
  for (const Link& link : links) {
    if (offers_.contains({link.from, link.errors, no_channel})) {
      with_undispatched.push_back(take(link, no_channel).as<Row>());
    }
  }
  if (with_undispatched.size() > 1) {
    return AnyStream::of(graph_->add(helper_name(first, "union"),
                                     std::make_unique<Union<Row>>(with_undispatched.size()),
                                     with_undispatched, helper),
                         home);
  }
  if (std::ranges::any_of(links, [this](const Link& link) {
        return !link.errors && aggregates((*wiring_)[link.from]);
      })) {
    return AnyStream::of(graph_->add(helper_name(first, "sort"),
                                     std::make_unique<SortBetweenMarks<Row, BarRowPlace>>(),
                                     stream.as<Row>(), helper),
                         home);
  }
  return stream;
}

// Whether its bars were made within its region.
bool Plumbing::aggregates(const Stage& stage) const {
  return stage.content == Content::bars && !stage.is_lane &&
         (stage.is(OperatorKind::bars) ||
          std::ranges::any_of(
              stage.links, [this](const Link& link) { return aggregates((*wiring_)[link.from]); }));
}

}  // namespace tapeline::engine
