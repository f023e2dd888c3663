#include "feeds/outputs/nats/streams.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

namespace tapeline::feeds::nats {
namespace {

std::string name_for(const Place& place) {
  std::string name = "TAPELINE_" + place.subject + (place.partitions > 0 ? "_PARTS" : "");
  std::ranges::replace(name, '.', '_');
  return place.stream.empty() ? name : place.stream;
}

void check_fit(Broker& broker, const Place& place, const StreamFacts& stream) {
  if (!stream.takes_messages) {
    throw error_at(place, fmt::format("the stream {} is sealed or gives no acknowledgements, so "
                                      "nothing is known to be stored. Use another.",
                                      stream.name));
  }
  for (std::size_t part = 0; part < place.parts(); ++part) {
    if (broker.stream_of(place.subject_of(part)) != stream.name) {
      throw error_at(place, fmt::format("the stream {} does not hold {}. Add {} to its subjects, "
                                        "or name another with stream=.",
                                        stream.name, place.subject_of(part), place.all_subjects()));
    }
  }
}

void warn_of_risks(const SenderOptions& options, const StreamFacts& stream, const Say& say) {
  const auto warn = [&](bool applies, std::string_view sentences) {
    if (applies) {
      say(fmt::format("{}: the stream {} {}", options.place.url, stream.name, sentences));
    }
  };
  warn(stream.is_in_memory, "is in memory, so a restart can lose it. Give it file storage.");
  warn(stream.is_clustered && stream.replicas == 1 && options.replicas != 1U,
       "has one replica, so losing that server loses it. Give it three.");
  warn(stream.discards_old && !options.max_age,
       "discards old messages, so a late reader can miss trades. It will count them.");
  warn(options.replicas.value_or(stream.replicas) != stream.replicas,
       "exists, so replicas= has no effect. Change it with nats stream edit.");
}

}  // namespace

std::optional<StreamFacts> find_stream(Broker& broker, const Place& place) {
  // A mirror has no subjects, and can be found only by its name.
  const std::optional<std::string> name =
      place.stream.empty() ? broker.stream_of(place.subject_of(0)) : place.stream;
  std::optional<StreamFacts> stream = name ? broker.facts_of(*name) : std::nullopt;
  if (stream && stream->deletes_when_read) {
    throw error_at(place, fmt::format("the stream {} deletes messages that have been read, or that "
                                      "nobody waits for. Use one whose retention is 'limits'.",
                                      stream->name));
  }
  return stream;
}

StreamFacts stream_to_send_to(Broker& broker, const SenderOptions& options, const Say& say) {
  const Place& place = options.place;
  std::optional<StreamFacts> stream;
  persist(place, [&] {
    stream = find_stream(broker, place);
    if (!stream) {
      broker.make_stream(name_for(place), options);
      stream = find_stream(broker, place);
    }
    if (!stream) {
      throw Outage("the new stream has not appeared");
    }
    check_fit(broker, place, *stream);
  });
  warn_of_risks(options, stream.value(), say);
  return *stream;
}

bool allows_slots(Broker& broker, const StreamFacts& stream) {
  // Another's message could fill the slot of one that is missing, and let its successor in.
  // The condition also stays with a message, and a stream that copies it may test it again.
  return !stream.is_shared && !stream.republishes && !broker.may_be_a_source(stream.name);
}

void persist(const Place& place, const std::function<void()>& action) {
  for (const Clock::time_point start = Clock::now();;) {
    try {
      return action();
    } catch (const Outage& outage) {
      if (Clock::now() - start >= place.timeout) {
        throw error_at(place, fmt::format("gave up after {}: {}. Check that most of the cluster's "
                                          "servers are up, or raise timeout=.",
                                          in_seconds(place.timeout), outage.what()));
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

std::string in_seconds(std::chrono::nanoseconds time) {
  return fmt::format("{:g}s", std::chrono::duration<double>(time).count());
}

}  // namespace tapeline::feeds::nats
